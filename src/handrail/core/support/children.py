"""How Handrail starts other processes, and who hears Ctrl+C."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

PYTHON = (sys.executable, *(["-I"] if sys.flags.isolated else ["-E", "-P"]), "-X", "utf8")
"""No workspace reaches its import path. It sees the user's own packages if we do, since Handrail may be among them."""

APART: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
"""Options for `Popen`: Ctrl+C is for Handrail, and no console window opens."""

CAN_EXEC = os.name != "nt"


def overhear_interrupts() -> None:
    """Leave Ctrl+C and Ctrl+Break to another process on this console. Ignoring them outright would be inherited."""
    for number in {signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGINT)}:
        signal.signal(number, lambda *_: None)


def hand_over(argv: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Become that program or, on Windows, wait for it. Interrupted, `subprocess.call` would kill it as it cleans up."""
    if CAN_EXEC:
        os.execve(argv[0], list(argv), env)
    overhear_interrupts()
    sys.exit(subprocess.call(argv, env=env))
