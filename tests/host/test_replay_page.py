"""A replay in the host's page, where no turn is running."""

import json
import re

import pytest
from playwright.sync_api import expect

from handrail.rehearsal import ScriptedModel
from tests.host.page import open_workspace, press, send, serving, view
from tests.host.runs import PATIENT, Records
from tests.lark import Lark
from tests.site import Reply
from tests.testing.replay.rig import squares


@pytest.mark.long
def test_a_replay_has_its_review_its_dock_its_stop_button_and_its_card(page, site, tmp_path):
    (folder := tmp_path / "project").mkdir()
    workspace, home, line = squares(folder, site), tmp_path / ".dsh", "/test-data cases.csv --file cases.txt"
    workspace.write_rows("n,square\n2,4\n2,4\n")
    site.pages["/square"] = Reply({"square": 4}, is_held=True)
    dock, card = view(page, "test-progress"), page.locator("[data-plan-review-key]")
    with ScriptedModel() as model, Lark() as lark, serving(home, model, lark.env) as (url, _):
        lark.configure(home)
        (home / "testing.config.json").write_text(json.dumps(PATIENT))
        open_workspace(page, url, folder)
        send(page, line)
        press(card, "Approve")
        expect(dock).to_contain_text(re.compile(r"Running.*case 1 / 2", re.DOTALL))
        page.screenshot(path=tmp_path / "running.png")
        press(dock, "Stop")
        expect(dock).to_contain_text("Stopping")
        site.go.set()
        assert Records.latest(folder).statuses == ["CANCELLED"] * 2
        expect(page.get_by_text("2 CANCELLED").first).to_be_visible()
        expect(page.get_by_role("treeitem", selected=True)).to_contain_text(line)

        site.go.clear()
        send(page, line)
        expect(card).to_be_visible()
        page.reload()
        press(card, "Approve")
        expect(dock).to_contain_text("Running")
        page.reload()
        expect(dock).to_contain_text("Running")
        site.go.set()
        expect(dock).to_contain_text(re.compile("Finished.*Passed 2", re.DOTALL))
        assert Records.latest(folder).statuses == ["PASS"] * 2
        expect(page.get_by_text("all 2 PASS").first).to_be_visible()
        page.screenshot(path=tmp_path / "finished.png")
        lark.wait_for("test run finished", "2 PASS")
        press(dock, "Details")
        expect(view(page, "runs").get_by_role("listitem")).to_have_count(3)  # With the one that was recorded.
        page.screenshot(path=tmp_path / "runs.png")
        assert not [request for request in model.requests if request.get("tools")]
