"""Python for Windows under Wine, with Handrail and its packages, which `scripts/prepare.py --dev` installs.

The host does not start here: its JavaScript engine reserves memory in a way that Wine 8 lacks.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = Path(sys.prefix, "windows", "python", "python.exe")

# No installer asks for .NET or Gecko, and Python gets the C library that it was shipped with.
_LIBRARIES = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b"
# Wine looks the machine's name up and leaves services behind, so it gets its own network and process tree.
_SANDBOX = ["bwrap", "--dev-bind", "/", "/", "--proc", "/proc", "--unshare-net", "--unshare-pid", "--die-with-parent"]
_SESSION = """
test -d "$WINEPREFIX" || { DISPLAY= wineboot -i && DISPLAY= wine winecfg -v win10 && wineserver -k; wineserver -w; }
wine "$@"; status=$?
wineserver -k
exit $status
"""


class Wine:
    """A fresh Windows 10 in `folder`, whose programs appear on the `tests.display.Display`, if one is given."""

    def __init__(self, folder, display=None):
        assert PYTHON.exists(), "Python for Windows is missing: run scripts/prepare.py --dev"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all",
            "PYTHONIOENCODING": "utf-8",
            "WINEDLLOVERRIDES": _LIBRARIES,
            **dict.fromkeys(("PYTHONPATH", "WINEPATH"), f"Z:{ROOT}/tests/borrowed"),
            **(display.env if display else {}),
        }

    def python(self, *args, timeout=3600):
        """Runs in the project's folder, and returns the ended process with all its output in `stdout`."""
        return subprocess.run(
            [*_SANDBOX, "sh", "-c", _SESSION, "sh", PYTHON, *args],
            env=self.env,
            cwd=ROOT,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )

    def pytest(self, *args):
        """Fails unless every test passes. Paths are relative to the project. Returns the names of the tests."""
        options = ["-o", "addopts=--import-mode=importlib --tb=short", "-p", "no:cacheprovider", "-q", "-rp"]
        done = self.python("-m", "pytest", *options, *args)
        assert done.returncode == 0, done.stdout
        return re.findall(r"^PASSED .*::(\S+)", done.stdout, re.MULTILINE)
