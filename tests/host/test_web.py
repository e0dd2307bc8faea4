"""`handrail web` in a real browser."""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from handrail.dsh.compatibility import BUNDLED, LOSSES, sightings
from handrail.rehearsal import Call, ScriptedModel
from handrail.rehearsal.testing import bind, case, claim, planned, request, step, submit
from tests.host.harness import handrail, has_ended
from tests.host.page import open_workspace, send, serving
from tests.host.runs import Records
from tests.site import Reply
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files


def test_a_person_chats_is_asked_and_undoes(tmp_path, page):
    home, workspace = tmp_path / "我的 home" / ".dsh", tmp_path / "project"
    write_files(workspace, {"src/main.py": "print('mine')\n"})
    with ScriptedModel() as model, serving(home, model) as (url, host):
        (sidecar,) = host.children()
        open_workspace(page, url, workspace)

        script = model.script(Call.bash("rm -r src"), "The folder is gone.")
        send(page, script.prompt)
        card = page.locator("[data-approval-key]")
        expect(card).to_contain_text(f"Handrail [destructive-delete] It would destroy {workspace / 'src'}")
        assert "src.\n" in card.inner_text()
        assert (workspace / "src").exists()
        card.get_by_role("button", name="Allow once").click()
        expect(page.get_by_text("The folder is gone.")).to_be_visible()
        expect(page.locator("[data-chat-running]")).to_have_count(0)
        assert not (workspace / "src").exists()

        send(page, "/guard undo --yes")
        expect(page.locator("[data-chat-flow-kind=command]")).to_contain_text("recreate src/main.py")
        page.screenshot(path=tmp_path / "undone.png")
        assert (workspace / "src/main.py").read_text() == "print('mine')\n"
        expect(page.locator("#handrail-notice")).to_have_count(0)
        (seen,) = eventually(lambda: sightings(home), lambda hosts: "models" in hosts[0].seams)
        assert (seen.version, seen.seams) == (BUNDLED, dict.fromkeys(LOSSES, True))
        assert not {"dsh_session_log", "dsh_plugin_packages"} & script.last_request.keys()
    eventually(lambda: has_ended(sidecar))


def test_a_tester_reviews_a_plan_in_the_hosts_card_and_stops_a_run(tmp_path, page, site):
    workspace, check = tmp_path / "project", claim("The status is 200", 200)
    write_files(workspace, {"items.csv": "path\n/item\n/slow\n"})
    site.pages["/slow"] = Reply({}, delay=TIMEOUT)
    with ScriptedModel() as model, serving(tmp_path / ".dsh", model) as (url, _):
        open_workspace(page, url, workspace)
        plans = [submit(case("c1", planned(f"{verb} ${{path}}", check))) for verb in ("Get", "Fetch")]
        steps = [step("s1", bind(1, "r.status"), request("r", path)) for path in ("/item", "/slow")]
        model.untagged = model.script(*plans, *steps)
        send(page, f"/test-data items.csv GET {site.origin}${{path}}. {check}.")
        card = page.locator("[data-plan-review-key]")
        expect(card).to_contain_text("Cases: 1. Data rows: 2. Instances: 2.")
        expect(page.get_by_text("c1r2: Get /slow")).to_be_visible()
        page.screenshot(path=tmp_path / "review.png")
        card.get_by_role("button", name="Request changes").click()
        expect(page.locator("[data-chat-running]")).to_have_count(0)
        send(page, "Say fetch.")
        expect(card).to_contain_text("Test plan: Fetch")
        assert site.calls == []
        card.get_by_role("button", name="Approve").click()
        eventually(lambda: "GET /slow" in site.calls)
        page.get_by_role("button", name="Stop generating").click()
        result = page.locator("[data-chat-flow-kind=command]").last
        expect(result).to_contain_text("Test result: 1 PASS, 1 CANCELLED")
        assert Records.latest(workspace).statuses == ["PASS", "CANCELLED"]

        plan = submit(case("c1", planned("Get it", check)))
        model.untagged = model.script(plan, step("s1", bind(1, "r.status"), request("r", "/gone")), "It passed!")
        send(page, f"/test GET {site.origin}/gone. {check}.")
        expect(result).to_contain_text("Test result: 1 FAIL")
        expect(result).to_be_visible()
        result.click()
        page.screenshot(path=tmp_path / "result.png")


@pytest.mark.parametrize(
    "files",
    [
        {"sessions/--a--/s/session.v5.jsonl.zstd": ""},
        {"sessions/.segments/sessions.sqlite": ""},
        {"storages/workspace.json": json.dumps({"unit": {"version": 3}, "tables": {"workspaces": {}}})},
    ],
)
def test_it_does_not_open_a_newer_home_unasked(tmp_path, files):
    write_files(tmp_path, files)
    done = handrail("web", "--dsh-home", tmp_path)
    assert done.returncode == 2
    assert "A newer DSH has written to" in done.stderr
    assert not (tmp_path / "profiles").exists()


def test_it_does_not_open_a_home_that_another_dsh_is_using(tmp_path):
    write_files(tmp_path, {"bin/dsh": "input()"})
    env = {"DSH_HOME": str(tmp_path)}
    with subprocess.Popen([sys.executable, tmp_path / "bin/dsh"], env=env, stdin=subprocess.PIPE) as other:
        done = handrail("web", "--dsh-home", tmp_path)
        other.communicate(b"\n")
    assert done.returncode == 2
    assert f"Another DSH (process {other.pid})" in done.stderr


@pytest.mark.parametrize("command", [["web"], ["run", "hello"]])
def test_bad_settings_refuse_to_start(tmp_path, command):
    write_files(tmp_path, {"agent-guard.config.json": '{"maxBackupBytes": 5}'})
    done = handrail(*command, "--dsh-home", tmp_path)
    assert done.returncode == 2
    assert re.fullmatch(r"handrail: .*agent-guard.config.json is not valid: maxBackupBytes: .*1024\n", done.stderr)
