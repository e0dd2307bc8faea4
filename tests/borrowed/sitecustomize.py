"""Wine has neither git nor a shell, so `subprocess.run` borrows the Linux ones. `git.exe` is only there to be found.

Wine can start a Linux program but not wait for it, so a script passes everything through files.
"""

import _winapi
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

_real_run = subprocess.run


def _linux(word):
    word = os.fspath(word)
    if word[1:3] in (":\\", ":/"):
        return f"{os.environ['WINEPREFIX']}/dosdevices/{word[:2].lower()}{word[2:]}".replace("\\", "/")
    return "/dev/null" if word == os.devnull else word


def _run(command, **options):
    program = Path(command[0]).stem
    if program not in ("git", "sh"):
        return _real_run(command, **options)
    env = [f"{name}={_linux(value)}" for name, value in options.get("env", {}).items() if name.startswith("GIT_")]
    line = shlex.join(["env", "-C", _linux(options.get("cwd") or Path.cwd()), *env, program, *map(_linux, command[1:])])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "in").write_bytes(options.get("input") or b"")
        script = f"PATH=/usr/bin:/bin; cd {shlex.quote(_linux(folder))}; {line} <in >out 2>err; echo $? >s; mv s status"
        (folder / "script").write_bytes(os.fsencode(script))
        start = subprocess.list2cmdline(["/bin/sh", _linux(folder / "script")])
        _winapi.CreateProcess("Z:\\bin\\sh", start, None, None, False, 0, None, None, subprocess.STARTUPINFO())
        while not (folder / "status").exists():
            time.sleep(0.002)
        status, *said = ((folder / part).read_bytes() for part in ("status", "out", "err"))
    done = subprocess.CompletedProcess(command, int(status), *map(os.fsdecode if options.get("text") else bytes, said))
    if options.get("check"):
        done.check_returncode()
    return done


subprocess.run = _run
