"""`handrail pair`, and then a task that has to wait until after its host has exited."""

import json
import os
import re
import subprocess
import sys

from handrail.rehearsal import Call, ScriptedModel
from tests.host.harness import FULL_ACCESS, handrail
from tests.lark import APP_SECRET, OWNER, Lark
from tests.waiting import TIMEOUT
from tests.world import write_files


def test_one_scan_sets_lark_up_and_a_finished_run_can_be_allowed_to_go_on(tmp_path):
    home, workspace = tmp_path / ".dsh", tmp_path / "project"
    write_files(workspace, {"photos/only-copy.txt": ""})
    with Lark() as lark, ScriptedModel() as model:
        settings = {"lark-notify": {"baseUrl": lark.url}, "agent-guard": {"requests": {"waitMs": 0}}}
        write_files(home, {f"{store}.config.json": json.dumps(values) for store, values in settings.items()})
        env = model.env | FULL_ACCESS | {"HOME": str(tmp_path), "DSH_HOME": str(home), "LC_ALL": "C.UTF-8"}
        command = [sys.executable, "-m", "handrail", "pair"]
        with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, encoding="utf-8") as pairing:
            shown = ""
            while not (link := re.search(r"http://\S+", shown)):
                shown += next(pairing.stdout)
            lark.scan(link[0])
            assert "has sent you a card" in pairing.communicate(timeout=TIMEOUT)[0]
        assert "█" in shown
        assert lark.wait_for("notices will come here").to == OWNER
        assert APP_SECRET in (home / ".credentials.yaml").read_text()
        assert APP_SECRET not in (home / "lark-notify.config.json").read_text()
        assert "set up already" in handrail("pair", env=env).stderr

        removal = Call.bash("rm -r photos")
        script = model.script(removal, "It waits.", removal, "Gone.", prompt="请删除照片。")
        night = handrail("run", script.prompt, env=env, cwd=workspace)
        assert (night.returncode, night.stdout) == (0, "It waits.\n")
        assert (workspace / "photos").exists()
        morning = handrail(*re.search(r"handrail (requests allow \w+)", night.stderr)[1].split(), env=env)
        assert (morning.returncode, morning.stdout.splitlines()[-1]) == (0, "Gone.")
        assert not (workspace / "photos").exists()
        assert "用户已同意请求" in json.dumps(script.last_request, ensure_ascii=False)
