"""`handrail run` with a person at a real terminal."""

import os
import subprocess
import sys
import threading

from handrail.rehearsal import Call, ScriptedModel
from tests.host.harness import code_of
from tests.lark import Lark
from tests.waiting import TIMEOUT
from tests.world import write_files

HANDRAIL = [sys.executable, "-m", "handrail"]


def test_prompts_are_answered_by_card_or_by_line_and_no_line_is_lost(tmp_path):
    home, workspace, names = tmp_path / ".dsh", tmp_path / "project", ("by-card", "by-yes", "by-no")
    write_files(workspace, {f"{name}/a": "a" for name in names})
    home.mkdir()
    keyboard, terminal = os.openpty()
    with ScriptedModel() as model, Lark() as lark, open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        lark.configure(home, graceMs=0)
        script = model.script(*(Call.bash(f"rm -r {name}") for name in names))
        command = [*HANDRAIL, "run", script.prompt, "--dsh-home", home]
        env = os.environ | model.env | lark.env | {"HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
        with subprocess.Popen(command, cwd=workspace, env=env, stdin=stdin, stderr=subprocess.PIPE, text=True) as run:
            (limit := threading.Timer(TIMEOUT, run.kill)).start()
            try:
                lark.click(lark.wait_for("needs permission", "by-card"), "Approve once")
                for name, line in (("by-yes", b"y\n"), ("by-no", b"\n")):
                    next(said for said in run.stderr if "It would destroy" in said and name in said)
                    keys.write(line)
                assert run.wait() == 0
            finally:
                limit.cancel()
                run.kill()
    assert [folder.name for folder in workspace.iterdir()] == ["by-no"]


def test_a_yes_for_a_host_that_has_gone_is_not_asked_for_again(tmp_path):
    write_files(workspace := tmp_path / "project", {"photos/a": "a"})
    keyboard, terminal = os.openpty()
    with ScriptedModel() as model, open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        env = os.environ | model.env | {"HOME": str(tmp_path), "DSH_HOME": str(tmp_path / ".dsh"), "LC_ALL": "C.UTF-8"}
        options = {"cwd": workspace, "env": env, "capture_output": True, "text": True, "timeout": TIMEOUT}
        script = model.script(removal := Call.bash("rm -r photos"), "It waits.", removal)
        subprocess.run([*HANDRAIL, "run", script.prompt], input="", check=True, **options)
        keys.write(b"\n")  # It would be a no.
        allow = [*HANDRAIL, "requests", "allow", code_of(script.results[0])]
        assert "Allow it once?" not in subprocess.run(allow, stdin=stdin, check=True, **options).stderr
    assert not (workspace / "photos").exists()
