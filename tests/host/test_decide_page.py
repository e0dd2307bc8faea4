"""Decision mode in the host's page: the picker, the key card, the settings and the timeline."""

import json
import re

import pytest
from playwright.sync_api import expect

from handrail.rehearsal import Call, ScriptedModel
from tests.host.accessibility import assert_accessible
from tests.host.deciding import notices, save_settings
from tests.host.harness import sidecar_of
from tests.host.page import (
    double_click,
    open_settings,
    open_sidebar,
    open_workspace,
    press,
    send,
    serving,
    until_idle,
    view,
)
from tests.typesafe import KEY, TypeSafe, noul, score
from tests.waiting import eventually
from tests.world import write_files

FIRST_KEY = "ts-first-0b7e5d1c9a3f"


@pytest.mark.long
def test_a_person_sets_it_up_picks_the_preset_and_sees_what_it_did(tmp_path, page):
    home, workspace = tmp_path / ".dsh", tmp_path / "project"
    write_files(workspace, dict.fromkeys(["README.md", "drafts/a", "photos/a", "logs/a"], "Licence: MIT\n"))
    responses = []
    page.on("requestfinished", lambda request: "/handrail/" in request.url and responses.append(request.response()))

    with (
        ScriptedModel() as model,
        TypeSafe() as server,
        serving(home, model, server.env | {"TYPESAFE_API_KEY": ""}) as (url, host),
    ):
        open_workspace(page, url, workspace)
        open_settings(page, "Decision mode")
        checks, form, card = (view(page, name) for name in ("decide-checks", "decide-settings", "typesafe-api-key"))
        press(checks, "Check")
        expect(checks).to_contain_text("TYPESAFE_API_KEY is not set")
        form.get_by_role("combobox", name="With no answer").select_option("deny")
        expect(form).to_contain_text("Saved.")
        assert json.loads((home / "jev.config.json").read_bytes()) == {"onGateFailure": "deny"}
        save_settings(home, onGateFailure="deny")

        open_settings(page, "Models")
        field, store = card.get_by_label("TypeSafe"), home / ".credentials.yaml"
        expect(card).to_contain_text("Not set")
        field.fill(FIRST_KEY)
        save = card.get_by_role("button", name="Save")
        double_click(page, save, lambda: expect(card.locator(".tag")).to_have_text("Set"))
        saved = store.read_text()
        assert FIRST_KEY in saved
        press(card, "Remove")
        expect(card).to_contain_text("Not set")
        assert FIRST_KEY not in store.read_text()
        store.write_text(saved)
        eventually(lambda: press(card, "Refresh") or card.locator(".tag").inner_text(), equals="Set")
        open_settings(page, "Decision mode")
        press(checks, "Check")
        expect(checks).to_contain_text("does not accept the key")
        open_settings(page, "Models")
        field.fill(f" {KEY} ")
        press(card, "Replace")
        expect(card).to_contain_text("Saved.")
        expect(field).to_have_value("")
        assert_accessible(page, "typesafe-api-key")
        open_settings(page, "Decision mode")
        server.will(score(1.0, 0.0, 0.0, 0.0))
        press(checks, "Check")
        expect(checks).to_contain_text("typesafe answered a trial question")
        server.received.clear()
        page.keyboard.press("Escape")

        page.get_by_title("Choose the agent preset").click()
        page.get_by_role("menuitem", name="JEV 决策模式 / JEV decision mode").click()
        expect(page.get_by_title("Choose the agent preset")).to_contain_text("JEV")
        server.will(noul(0.97), noul(0.03), noul(0.7))
        deletes = [Call.bash(f"rm -r {name}") for name in ("drafts", "photos", "logs")]
        script = model.script(*deletes, "All done.", prompt="Tidy the drafts away, as the README says.")
        send(page, script.prompt)
        approval = page.locator("[data-approval-key]")
        expect(approval).to_contain_text("p = 0.7")
        open_sidebar(page)
        press(approval, "Allow once")
        expect(page.get_by_text("All done.")).to_be_visible()
        until_idle(page)
        story = [
            "You said yes.*rm -r logs",
            "Stopped.*photos.*did not ask",
            "Allowed by decision mode.*drafts.*p = 0.97",
            "read README.md",
        ]
        expect(view(page, "timeline").locator("li")).to_have_text([re.compile(line, re.DOTALL) for line in story])
        open_settings(page, "Decision mode")
        expect(view(page, "decide-usage").get_by_role("cell")).to_contain_text(["-", "3", "0", "360"])
        assert_accessible(page, "decide-key", "decide-checks", "decide-usage", "decide-settings")

        sidecar_of(host).kill()
        page.keyboard.press("Escape")
        # The probability was in no message, so only the rule's own words are left.
        expect(view(page, "timeline").locator("li").nth(2)).to_have_text(
            re.compile("rm -r drafts.*It would destroy …", re.DOTALL)
        )

        assert sorted(path.name for path in workspace.iterdir()) == ["README.md", "photos"]
        assert "Licence: MIT" in notices(script)[0]
        assert [(request.key, request.said) for request in server.received] == [(KEY, [script.prompt])] * 3
        shown = page.content() + "".join(response.text() for response in list(responses) if response.status == 200)
        assert "TYPESAFE_API_KEY" in shown
        assert not re.search(f"{KEY}|{FIRST_KEY}", shown)
