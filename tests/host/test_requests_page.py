"""Requests and the QR code in the real page."""

import json

from playwright.sync_api import expect

from handrail.rehearsal import Call
from tests.host.accessibility import assert_accessible
from tests.host.page import open_settings, open_workspace, press, send, until_idle, view
from tests.lark import OWNER, Lark
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files


def test_what_waits_has_buttons_and_one_scan_sets_lark_up(app, page, tmp_path):
    def wait_for(milliseconds):
        write_files(home, {"agent-guard.config.json": json.dumps({"requests": {"waitMs": milliseconds}})})

    home, model, url, _ = app
    workspace, dock, sidebar = tmp_path / "shop", view(page, "requests-dock"), view(page, "requests")
    write_files(workspace, {f"{name}/only-copy.txt": "" for name in ("photos", "scans", "<b>drafts")})
    open_workspace(page, url, workspace)
    send(page, "/permission danger-full-access")
    expect(page.get_by_text("Full access").first).to_be_visible()

    wait_for(TIMEOUT * 1000)
    send(page, (held := model.script(Call.bash("rm -r photos"))).prompt)
    expect(dock).to_contain_text("The agent is waiting")
    press(dock, "Allow once")
    eventually(lambda: [result.is_error for result in held.results], equals=[False])
    assert not (workspace / "photos").exists()
    until_idle(page)

    wait_for(0)
    scans, drafts = Call.bash("rm -r scans"), Call.bash("rm -r '<b>drafts'")
    send(page, model.script(scans, drafts, "Both wait for you.", scans).prompt)
    expect(page.get_by_text("Both wait for you.")).to_be_visible()
    press(view(page, "requests-badge"), "2 waiting")
    expect(sidebar).to_contain_text("rm -r '<b>drafts'")
    assert_accessible(page, "requests-badge", "requests-dock", "requests")
    press(dock.locator("form", has_text="drafts"), "Deny")
    press(sidebar.locator("form", has_text="scans"), "Allow for this conversation")
    eventually(lambda: [folder.name for folder in workspace.iterdir()], equals=["<b>drafts"])
    press(sidebar, "Withdraw")
    expect(sidebar.locator("form")).to_have_count(0)
    write_files(workspace, {"scans/new.txt": ""})
    send(page, model.script(scans).prompt)
    expect(dock).to_contain_text("rm -r scans")

    with Lark() as lark:
        write_files(home, {"lark-notify.config.json": json.dumps({"baseUrl": lark.url})})
        open_settings(page, "Notifications")
        press(scan := view(page, "notify-scan"), "Show a QR code")
        expect(scan.get_by_role("img", name="QR code for Feishu or Lark")).to_be_visible()
        assert_accessible(page, "notify-scan")
        lark.scan(scan.get_by_role("link").get_attribute("href"))
        expect(scan).to_contain_text("has sent you a card")
        assert lark.wait_for("notices will come here").to == OWNER
        lark.wait_for_connection()
        (home / "lark-notify.config.json").unlink()
