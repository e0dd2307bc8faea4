"""`handrail doctor --report`, with the real host, browser and screen."""

import json
import platform

import pytest

from handrail.rehearsal import ScriptedModel
from tests.display import Display
from tests.host.harness import contents, handrail
from tests.lark import APP_ID, APP_SECRET, Lark
from tests.world import write_files


def report_in(folder):
    (file,) = folder.glob("handrail-report-*.json")
    report = json.loads(text := file.read_text(encoding="utf-8"))
    return text, {step["name"]: step for step in report["steps"] if step["feature"] == "self-test"}


def test_the_self_tests_pass_touch_nothing_and_the_file_names_nobody(tmp_path, tmp_path_factory):
    person, temp = tmp_path / "王小明 Wang", tmp_path_factory.mktemp("t")  # Short, for Chromium's socket.
    write_files(person, {"客户 acme/mine.txt": "mine", ".dsh/sessions/--a--/kept": "kept"})
    with ScriptedModel() as model, Lark() as lark, Display(tmp_path) as display:
        lark.configure(person / ".dsh")
        env = model.env | lark.env | display.env | {"HOME": str(person), "TMPDIR": str(temp), "DSH_HOME": ""}
        before = contents(person / ".dsh/sessions")
        done = handrail("doctor", "--report", env=env, cwd=person / "客户 acme")
    text, tests = report_in(person / "客户 acme")
    assert done.returncode == 0, done.stdout
    assert [name for name, step in tests.items() if step["ok"]] == ["gate", "undo", "browser", "screen"], tests
    assert "Test bot" in done.stdout
    for private in ("王小明", "Wang", "acme", str(tmp_path.parent), "Test bot", APP_ID, APP_SECRET, platform.node()):
        assert private not in text
    assert "the settings in <dsh-home> are valid" in text
    assert (contents(person / ".dsh/sessions"), list(temp.glob("handrail-*"))) == (before, [])


@pytest.mark.long
def test_a_host_whose_shell_does_not_work_fails_the_test_of_undo(tmp_path):
    env = {"PATH": str(tmp_path), "DISPLAY": ""}
    done = handrail("doctor", "guard", "--report", "--dsh-home", tmp_path / "home", env=env, cwd=tmp_path)
    _, tests = report_in(tmp_path)
    assert (done.returncode, [step["ok"] for step in tests.values()]) == (1, [True, False, False, False])
    assert "sandbox" in tests["undo"]["detail"]
