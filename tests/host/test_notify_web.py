"""Notices beside `handrail web`: setting them up in its page, the race with its own card, its exit and its death."""

import json
import os
import re
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from handrail.rehearsal import Call, ScriptedModel
from tests.host.accessibility import assert_accessible
from tests.host.harness import has_ended
from tests.host.page import open_settings, open_workspace, press, send, serving, view
from tests.lark import APP_ID, APP_SECRET, Lark
from tests.waiting import eventually

LATE_SECRETS = [
    {"insert": [{"id": "late", "name": str(Path(__file__).with_name("late.mjs"))}]},
    {"id": "credentials", "inject": ["late"]},
]
WATCHDOG = {"enabled": True, "intervalMs": 200, "staleMs": 20_000}


def watchdogs(home):
    def is_ours(command):
        return "watchdog" in command and str(home) in command and "-c" not in command

    return [process for process in psutil.process_iter(["cmdline"]) if is_ours(process.info["cmdline"] or [])]


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / ".dsh").mkdir()
    yield home
    for left in watchdogs(home):
        left.kill()


@pytest.mark.long
def test_from_the_settings_page_to_an_approval_a_death_and_a_goodbye(home, page, tmp_path):
    (workspace := tmp_path / "project").mkdir()
    settings_file = home / "lark-notify.config.json"
    with Lark() as lark, ScriptedModel() as model:
        with serving(home, model) as (url, host):
            open_workspace(page, url, workspace)
            open_settings(page, "Notifications")
            setup, form, secret = (view(page, name) for name in ("notify-setup", "notify-settings", "lark-app-secret"))
            expect(setup).to_contain_text("Off")
            form.locator("[name=appId]").fill(APP_ID)
            form.locator("[name=baseUrl]").fill(lark.url)
            page.keyboard.press("Enter")
            expect(form.locator("#setting-baseUrl")).to_contain_text("Saved.")
            press(setup, "Pair")
            expect(setup).to_contain_text("the app secret is not set")
            secret.get_by_label("App secret").fill(APP_SECRET)
            press(secret, "Save")
            expect(secret).to_contain_text("Saved")
            press(view(page, "notify-checks"), "Check")
            expect(view(page, "notify-checks")).to_contain_text("the credentials work, for the bot Test bot")
            press(setup, "Pair")
            lark.write(re.search(r"\d{8}", setup.locator("#pairing").inner_text())[0])
            expect(setup).to_contain_text("Pairing: success")
            press(setup, "Send a test")
            lark.wait_for("test notice")
            expect(setup).to_contain_text("2 sent")
            assert APP_SECRET not in settings_file.read_text()
            assert_accessible(
                page, "notify-setup", "notify-checks", "notify-settings", "lark-app-secret", "lark-webhook-secret"
            )
            page.keyboard.press("Escape")

            call = Call.bash("touch ran").args | {"sandbox_permissions": "danger-full-access", "justification": "why"}
            question = {"id": "q", "question": "Shall I tidy up?", "options": [{"label": "Please do"}]}
            steps = Call("bash", call), Call("ask_user_question", {"questions": [question]}), Call("bash", call)
            send(page, model.script(*steps).prompt)
            theirs = page.locator("[data-approval-key]")
            expect(theirs).to_be_visible()
            lark.click(lark.wait_for("needs permission", "touch ran"), "Approve once")
            expect(theirs).to_have_count(0)
            asked = page.locator("[data-question-key]")
            expect(asked).to_contain_text("Please do")
            assert (workspace / "ran").exists()
            lark.click(lark.wait_for("Shall I tidy up?"), "Please do")
            expect(theirs).to_be_visible()
            expect(asked).to_have_count(0)
            left_open = eventually(lambda: lark.find("needs permission")[1:])[0]

            # The secret is only in the host's store, so the watchdog must have been handed it.
            settings_file.write_text(json.dumps({**json.loads(settings_file.read_text()), "watchdog": WATCHDOG}))
            (dead,) = eventually(lambda: watchdogs(home))
            dead.kill()
            (first,) = eventually(lambda: [process for process in watchdogs(home) if process != dead])
            assert APP_SECRET not in str([first.cmdline(), first.environ()])
            host.suspend()  # Or it would replace its sidecar.
            family = eventually(lambda: host.children(recursive=True), lambda children: first not in children)
            for process in (*family, host):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        eventually(lambda: [process for process in family if not has_ended(process)], equals=[])
        os.utime(home / "lark-notify/heartbeat", (time.time() - 3600,) * 2)
        lark.wait_for("💀 DSH process died", "No heartbeat for 6")

        (home / "cordis.patch.yml").write_text(json.dumps(LATE_SECRETS))
        with ExitStack() as second_host:
            with page.expect_event("load"):  # The tab has stayed open.
                second_host.enter_context(serving(home, model, port=urlsplit(url).port))
            lark.wait_for("interrupted by a crash", "Workspace: project")
            assert lark.click(left_open, "Deny")["type"] == "success"  # A request outlives its host.
            assert not left_open.buttons
            eventually(lambda: has_ended(first))
            (second,) = eventually(lambda: watchdogs(home))
            expect(page.locator("[data-composer-input]")).to_be_editable()
            open_settings(page, "Notifications")
            expect(secret.get_by_label("App secret")).to_be_visible()
        lark.wait_for("👋 DSH exited normally")
        eventually(lambda: has_ended(second))
        assert (len(lark.find("💀")), len(lark.find("👋"))) == (1, 1)
