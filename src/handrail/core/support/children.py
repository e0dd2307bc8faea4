"""How Handrail starts a Python of its own."""

import subprocess
import sys
from typing import Any

PYTHON = (sys.executable, *(["-I"] if sys.flags.isolated else ["-E", "-P"]), "-X", "utf8")
"""No workspace reaches its import path. It sees the user's own packages if we do, since Handrail may be among them."""

APART: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
"""Options for `Popen`: Ctrl+C is for Handrail, and no console window opens."""
