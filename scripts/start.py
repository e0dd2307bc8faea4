"""Sets everything up, then runs `handrail` with the arguments (default: web). It is the way in on every system."""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IS_WINDOWS = os.name == "nt"


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        print("Handrail needs Python 3.11 or later. 需要 Python 3.11 或更高版本。", file=sys.stderr)
        return 2
    # Ctrl+C reaches the child too, which ends in its own time.
    signal.signal(signal.SIGINT, lambda *_: None)
    # Outside Windows, pip would otherwise read the clone's path in the locale's encoding.
    env = os.environ if IS_WINDOWS else {**os.environ, "PYTHONUTF8": "1"}
    status = subprocess.call([sys.executable, ROOT / "scripts" / "prepare.py"], env=env)
    if status:
        return status if status > 0 else 128 - status
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")):
        arguments = ["web", *arguments]
    python = ROOT / ".venv" / ("Scripts/python.exe" if IS_WINDOWS else "bin/python")
    command = [str(python), "-I", "-X", "utf8", "-m", "handrail", *arguments]
    return subprocess.call(command) if IS_WINDOWS else os.execv(python, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
