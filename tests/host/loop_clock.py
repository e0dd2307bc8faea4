"""A clock that a test moves, for the budgets and grace periods that the sidecar's event loop keeps.

Run as a script, this is the sidecar on that clock.
"""

import asyncio
import os
import runpy
import shlex
import sys
import threading
from pathlib import Path

_VARIABLE = "LOOP_CLOCK"
_TICK = 0.01


class LoopClock:
    def __init__(self, folder):
        self._request = folder / "advance"
        self.env = {_VARIABLE: str(self._request)}
        self.python = folder / "python"
        """The program that the host is to start the sidecar with."""
        self.python.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", __file__])} "$@"\n')
        self.python.chmod(0o755)

    def advance(self, seconds):
        """Returns once the timers that fell due have fired."""
        from handrail.core.support.files import write_atomically
        from tests.waiting import eventually

        write_atomically(self._request, str(seconds).encode())
        eventually(self._request.exists, equals=False)


class _Loop(asyncio.SelectorEventLoop):
    _ahead = 0

    def time(self):
        return super().time() + self._ahead

    def follow(self, request):
        if request.exists():
            self._ahead += float(request.read_text())
            self.call_later(_TICK, request.unlink)
        self.call_later(2 * _TICK, self.follow, request)


class _Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        if threading.current_thread() is not threading.main_thread():
            return super().new_event_loop()
        loop = _Loop()
        loop.call_soon(loop.follow, Path(os.environ[_VARIABLE]))
        return loop


if __name__ == "__main__":
    asyncio.set_event_loop_policy(_Policy())
    runpy.run_module("handrail.sidecar", run_name="__main__")
