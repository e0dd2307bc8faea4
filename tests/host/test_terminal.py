"""`handrail run` with a person at a real terminal."""

import os
import subprocess
import sys
import threading

from handrail.rehearsal import Call, ScriptedModel
from tests.lark import Lark
from tests.waiting import TIMEOUT
from tests.world import write_files


def test_prompts_are_answered_by_card_or_by_line_and_no_line_is_lost(tmp_path):
    home, workspace, names = tmp_path / ".dsh", tmp_path / "project", ("by-card", "by-yes", "by-no")
    write_files(workspace, {f"{name}/a": "a" for name in names})
    home.mkdir()
    keyboard, terminal = os.openpty()
    with ScriptedModel() as model, Lark() as lark, open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        lark.configure(home, graceMs=0)
        script = model.script(*(Call.bash(f"rm -r {name}") for name in names))
        command = [sys.executable, "-m", "handrail", "run", script.prompt, "--dsh-home", home]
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
