import json
import os
import subprocess
import sys

import pytest

from tests.host.harness import contents, handrail


def test_it_explains_and_neither_runs_nor_stores_anything(own_world):
    before = contents(own_world.home)
    done = handrail("check", "--tool", "pwsh", "--cwd", own_world.project / "src", "rm -r ../docs", env=own_world.env)
    assert done.stdout.splitlines()[:3] == [
        "Effects:",
        f"  delete (recursive) {own_world.project / 'docs'}",
        "Decision: ask [destructive-delete]",
    ]
    assert contents(own_world.home) == before


def test_each_line_is_answered_at_once_and_a_bad_one_loses_nothing(world):
    command = [sys.executable, "-m", "handrail", "check", "--jsonl", "--cwd", world.project]
    lines = [
        b'\xef\xbb\xbf{"id": 1, "tool": "bash", "args": {"command": "ls"}}\r\n',
        b'\n{"id": "bad", "tool": "bash"}\n',
        '{"id": "项", "tool": "write", "args": {"file_path": "../.dsh/.env"}}\n'.encode(),
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | world.env, bufsize=0, **pipes) as process:
        answers = [process.stdin.write(line) and json.loads(process.stdout.readline()) for line in lines]
        _, errors = process.communicate()
    assert [(answer["id"], answer["decision"]) for answer in answers] == [(1, "pass"), ("bad", "deny"), ("项", "deny")]
    assert answers[2].keys() == {"id", "decision", "rule", "reason"}
    assert (process.returncode, b"line 3" in errors) == (2, True)


@pytest.mark.parametrize(
    "args",
    [
        ["check"],
        ["check", "--tool", "fish", "ls"],
        ["check", "--cwd", "/no/such/folder", "ls"],
        ["inspect", "--scope", "everything"],
        ["inspect", "--workspace", "/unknown"],
        ["undo", "12345"],
        ["doctor", "teleport"],
        ["run", " "],
    ],
)
def test_bad_usage_exits_2_with_no_traceback(world, args):
    done = handrail(*args, env=world.env, cwd=world.project)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr
    assert "Traceback" not in done.stderr


def test_an_ascii_locale_can_still_name_chinese_paths(world):
    env = {**world.env, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "/srv/数据" in handrail("check", "rm -r /srv/数据", env=env).stdout


def test_inspect_exits_1_where_there_is_nothing_to_conclude(tmp_path):
    assert handrail("inspect", "--dsh-home", tmp_path / "none").returncode == 1
    assert not (tmp_path / "none").exists()
