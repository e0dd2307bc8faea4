"""A small process that lets go of whatever was held when its parent died.

A key or button that was injected stays down after its sender is killed, and no `finally` runs then.
"""

import json
import subprocess
import sys
from collections import deque
from importlib import import_module
from typing import Any

from handrail.core.support.children import APART, PYTHON
from handrail.desktop.screen.model import Environment
from handrail.desktop.screen.provider import Held, Provider

_PROGRAM = "from {here} import release_at_exit; release_at_exit({module!r}, {name!r})"


class KeyRelease:
    def __init__(self, provider: type[Provider], env: Environment | None = None) -> None:
        """The process opens a provider of this class if it has anything to release."""
        self._code = _PROGRAM.format(here=__name__, module=provider.__module__, name=provider.__name__)
        self._provider, self._env = provider, env
        self._held: Held = {}
        self._process: subprocess.Popen[bytes] | None = None

    def another(self) -> "KeyRelease":
        """A second one for the same desktop, which stays open when this one is closed."""
        return KeyRelease(self._provider, self._env)

    def record(self, **held: list[Any]) -> None:
        """Call this before a key goes down, and again with an empty list once it is up."""
        self._held |= held
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [*PYTHON, "-c", self._code],
                env=self._env,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                **APART,
            )
        assert self._process.stdin
        self._process.stdin.write(json.dumps(self._held).encode() + b"\n")

    def close(self) -> None:
        if self._process:
            if not any(self._held.values()):
                self._process.kill()
            self._process.communicate()


def release_at_exit(module: str, name: str) -> None:
    """Its input ends when the parent does. The provider is imported only then, since it is seldom needed."""
    for last in deque(sys.stdin.buffer, maxlen=1):
        if any((held := json.loads(last)).values()):
            getattr(import_module(module), name)().release(held)
