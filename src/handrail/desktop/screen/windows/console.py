"""Which program draws a process's console. Windows Terminal is often no ancestor of the programs in its tabs."""

import subprocess
import sys

from handrail.core.support.children import APART, PYTHON
from handrail.desktop.screen.windows.api import kernel32, user32
from handrail.desktop.screen.windows.windows import describe

_ROOT_OWNER = 3


def owner_of(pid: int) -> int | None:
    """Only a process that shares the console can ask, and joining one means leaving its own, so a child does it."""
    command = [*PYTHON, "-m", __name__, str(pid)]
    said = subprocess.run(command, input=b"", capture_output=True, check=False, **APART).stdout.strip()
    return int(said) if said.isdigit() else None


def _tell(pid: int) -> None:
    kernel32.FreeConsole()
    # Under Windows Terminal the console's window is a hidden stand-in, which the real one owns.
    if kernel32.AttachConsole(pid) and (
        window := describe(user32.GetAncestor(kernel32.GetConsoleWindow(), _ROOT_OWNER))
    ):
        print(window.pid)


if __name__ == "__main__":
    _tell(int(sys.argv[1]))
