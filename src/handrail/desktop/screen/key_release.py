"""A small process that lets go of whatever was held when its parent died.

A key or button that was injected stays down after its sender is killed, and no `finally` runs then.
"""

import json
import subprocess
import sys
from collections import deque
from typing import Any

from handrail.core.support.children import APART, PYTHON

Debts = dict[str, list[Any]]
"""What has to be undone, by kind. Only the provider knows what the kinds and values mean."""


class Minder:
    def __init__(self) -> None:
        self._debts: Debts = {}
        self._process: subprocess.Popen[bytes] | None = None

    def owe(self, **debts: list[Any]) -> None:
        """Say so before the deed, and give an empty list once it is undone."""
        self._debts |= debts
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [*PYTHON, "-c", f"from {__name__} import mind; mind()"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                **APART,
            )
        assert self._process.stdin
        self._process.stdin.write(json.dumps(self._debts).encode() + b"\n")

    def close(self) -> None:
        if self._process:
            if not any(self._debts.values()):
                self._process.kill()
            self._process.communicate()


def mind() -> None:
    from handrail.desktop.screen.opening import open_provider

    for last in deque(sys.stdin.buffer, maxlen=1):
        if any((debts := json.loads(last)).values()):
            open_provider().repay(debts)
