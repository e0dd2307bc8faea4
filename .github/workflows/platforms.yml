# This workflow has been checked with actionlint, but has never been run.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fresh-clone:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
        working-directory: 扶手 clone
    env:
      DSH_TELEMETRY_DISABLED: "1"
      PYTHON: ${{ matrix.os == 'windows-latest' && '.venv/Scripts/python.exe' || '.venv/bin/python' }}
    steps:
      - uses: actions/checkout@v5
        with:
          path: 扶手 clone
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Set up, and test the gate, undo, the browser and the screen
        run: python scripts/start.py doctor --report
      - name: Take the tour on the real host
        if: ${{ !cancelled() }}
        run: python scripts/start.py demo --no-open
      - name: Test the core, the guard and the host adapter
        if: ${{ !cancelled() }}
        run: |
          "$PYTHON" -m pip install -q -c constraints.txt pytest pytest-xdist hypothesis
          "$PYTHON" -m pytest -q --quick tests/core tests/guard tests/dsh/test_compatibility.py
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.os }}-${{ matrix.python }}
          path: 扶手 clone/handrail-report-*.json
