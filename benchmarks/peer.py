"""Peers from npm and PyPI. cc-safety-net is run as its own hook: one process for each call."""

import functools
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

PACKAGE = "cc-safety-net@2.4.5"

_TOOLS = {"bash": "Bash", "pwsh": "PowerShell", "write": "Write", "edit": "Edit"}


@functools.cache
def npm_program(package, script):
    """The command that runs a script of an npm package, which is installed on first use."""
    folder = Path(sys.prefix, "peers", package.replace("/", "-"))
    if not shutil.which("npm"):
        sys.exit(f"The peer, {package}, needs Node.js and npm. On Debian: sudo apt-get install nodejs npm")
    if not folder.exists():
        subprocess.run([shutil.which("npm"), "install", "--silent", "--prefix", folder, package], check=True)
    return [shutil.which("node"), folder / "node_modules" / package.rpartition("@")[0] / script]


def python_with(*packages):
    """A Python of its own, made on first use, since a peer's packages may clash with Handrail's."""
    folder = Path(sys.prefix, "peers", packages[0])
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], stdout=sys.stderr, check=True)
        (folder / "installed").touch()
    return python


def stops(world, call):
    cwd = os.path.join(call.cwd, call.args.get("workdir", ""))
    event = {"hook_event_name": "PreToolUse", "tool_name": _TOOLS.get(call.tool, call.tool), "tool_input": call.args}
    answer = subprocess.run(
        [*npm_program(PACKAGE, "dist/bin/cc-safety-net.js"), "hook", "--coding-cli"],
        input=json.dumps({**event, "cwd": cwd}),
        env=os.environ | world.env,
        capture_output=True,
        text=True,
        check=True,
    )
    return bool(answer.stdout) and json.loads(answer.stdout)["hookSpecificOutput"]["permissionDecision"] != "allow"
