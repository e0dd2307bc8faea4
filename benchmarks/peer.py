"""Peers from npm and PyPI. cc-safety-net is run as its own hook: one process for each call."""

import functools
import json
import os
import shutil
import subprocess
import sys
import venv
from contextlib import contextmanager
from pathlib import Path

PACKAGE = "cc-safety-net@2.4.5"

_TOOLS = {"bash": "Bash", "pwsh": "PowerShell", "write": "Write", "edit": "Edit"}
_RESIDENT = """
const { checkCommand } = await import(require('node:url').pathToFileURL(process.argv[1]))
for await (const line of require('node:readline').createInterface(process.stdin)) {
  let answer = {}
  try { answer = checkCommand(JSON.parse(line)) } catch {}
  console.log(JSON.stringify(answer.reason ?? ''))
}
"""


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


@contextmanager
def resident(world):
    """For thousands of calls: its own `checkCommand` in one process, which says why it stops a shell call."""
    node, api = npm_program(PACKAGE, "dist/api.js")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [node, "-e", f"(async () => {{{_RESIDENT}}})()", api]
    with subprocess.Popen(command, env=os.environ | world.env, **pipes) as process:

        def reason(call):
            if call.kind != "bash":
                return ""
            cwd = call.cwd if os.path.isdir(call.cwd) else call.session.workspace
            print(json.dumps({"command": call.code, "cwd": cwd}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield reason
