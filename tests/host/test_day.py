"""An unattended day: all five features in one conversation, in the real page, with the person away at their phone."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from handrail.rehearsal import Call, ScriptedModel
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step, submit
from tests.display import Display
from tests.host.desk import code_in, hand, turn
from tests.host.harness import Chat, contents, rule_of
from tests.host.page import open_sidebar, open_workspace, press, send, serving, session_of, until_idle, view
from tests.host.runs import Records
from tests.lark import Lark
from tests.typesafe import TypeSafe, noul
from tests.waiting import eventually
from tests.world import write_files

PROJECT = {"site/index.html": "<h1>Tea</h1><p id=price>3 EUR</p>", "exports/old.csv": "a,b\n", "notes.md": "Ideas\n"}
MINUTES = "".join(f"{chr(0x4E00 + number % 500)}A" for number in range(5000))


@contextmanager
def shop(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def day(tmp_path, page):
    home, workspace = tmp_path / ".dsh", tmp_path / "shop"
    write_files(workspace, PROJECT)
    write_files(home, {"jev.config.json": '{"enabled": true, "gateTimeoutMs": 30000}'})
    with ScriptedModel() as model, Lark() as lark, TypeSafe() as typesafe, Display(tmp_path) as display:
        lark.configure(home, graceMs=100)
        typesafe.will(lambda request: noul(0.97 if "chmod" in request.state["action"] else 0.7))
        with serving(home, model, lark.env | typesafe.env | display.env) as (url, _):
            open_workspace(page, url, workspace)
            yield SimpleNamespace(home=home, workspace=workspace, model=model, lark=lark, display=display, page=page)


def from_the_phone(day, words, button="Approve once"):
    card = eventually(lambda: [card for card in day.lark.find(words) if button in card.buttons])[0]
    assert day.lark.click(card, button)["type"] == "success"


def begin(day, *steps):
    script = day.model.script(*steps)
    send(day.page, script.prompt)
    return script


def results_of(day, script):
    eventually(lambda: [*script.steps, *script.unanswered], equals=[])
    until_idle(day.page)
    return script.results


def edit_and_test(day):
    change = {"file_path": "site/index.html", "old_string": "3 EUR", "new_string": "4 EUR"}
    script = begin(day, Call("read", {"file_path": "site/index.html"}), Call("edit", change))
    results_of(day, script)
    check = claim('The price is "4 EUR"', "4 EUR")
    look = act("navigate", url="/"), bind(1, "price"), capture("price", "text", {"css": "#price"})
    script.steps += submit(case("c1", planned("Open the shop", check))), step("s1", *look)
    with shop(day.workspace / "site") as origin:
        send(day.page, f"/test Open {origin}. {check}.")
        card = day.lark.wait_for("test run finished")
    records = Records.latest(day.workspace)
    assert records.statuses == ["PASS"]
    assert "1 PASS" in card.text
    assert records.folder.name in card.text
    until_idle(day.page)


def risky_commands(day):
    script = begin(day, Call.bash("chmod 777 notes.md"), Call.bash("rm -r exports"))
    day.lark.wait_for("needs permission", "rm -r exports", "[destructive-delete]")
    assert (day.workspace / "exports").exists()
    from_the_phone(day, "rm -r exports")
    results_of(day, script)
    assert not (day.workspace / "exports").exists()
    assert (day.workspace / "notes.md").stat().st_mode & 0o777 == 0o777


def the_incident(day):
    (space,) = (day.home / "sessions").iterdir()
    registry = day.home / "storages/workspace.json"
    repairs = [Call.bash(f"mv '{space}' '{space}moved--'"), Call.bash(f"echo '{{}}' > '{registry}'")]
    assert list(map(rule_of, turn(day.page, day.model, *repairs))) == ["core-data-while-running"] * 2
    assert space.exists()
    assert str(day.workspace) in registry.read_text()


def desktop_until_pause(day):
    with day.display.mousepad() as editor:
        ask = hand("authorize", mode="input", reason="Type the minutes")
        script = begin(day, ask, hand("screenshot"), hand("type_text", text=MINUTES), hand("press_key", keys="enter"))
        from_the_phone(day, "[desktop-authorize]")
        eventually(editor.text)
        day.display.xdotool("key", "Pause")
        *_, typing, _ = results = results_of(day, script)
        assert list(map(code_in, results)) == [None, None, "halted", "halted"]
        sent = int(re.search(r"(\d+) characters had been sent", typing.text)[1])
        assert eventually(editor.text, equals=MINUTES[:sent]) != MINUTES
        assert not day.display.keys_down()


def undo_a_bad_change(day):
    before = contents(day.workspace)
    turn(day.page, day.model, Call.bash("sed -i s/4/400/ site/index.html; rm notes.md"))
    assert contents(day.workspace) != before
    checkpoints = view(day.page, "checkpoints")
    latest = view(day.page, "timeline").locator("article").first
    expect(latest).to_contain_text("2 changed")
    press(latest, "Review and undo")
    expect(checkpoints).to_contain_text("400 EUR")
    press(checkpoints, "Undo")
    eventually(lambda: contents(day.workspace), equals=before)
    open_sidebar(day.page)


@pytest.mark.long
def test_an_unattended_day(day, tmp_path):
    edit_and_test(day)
    open_sidebar(day.page)
    risky_commands(day)
    the_incident(day)
    desktop_until_pause(day)
    undo_a_bad_change(day)

    story = [
        "finished: 1 PASS",
        "Allowed.*chmod 777",
        "Approved from Lark",
        "You said yes.*rm -r exports",
        "Stopped.*mv ",
        "Stopped.*workspace.json",
        "Approved from Lark",
        "Event.*mouse and keyboard",
        "You said yes.*desktop-authorize",
        r"stopped \(hotkey\)",
        "Stopped.*halted",
        "was undone",
    ]
    timeline = view(day.page, "timeline")
    press(timeline, "Show earlier ones")
    expect(timeline.locator("li")).to_have_text([re.compile(words, re.DOTALL) for words in reversed(story)])
    day.page.screenshot(path=tmp_path / "evening.png")

    events = map(json.loads, Chat(day, day.workspace, session_of(day.page)).history.splitlines())
    prompts = Counter(event["data"]["callId"] for event in events if event["type"] == "approval/asked")
    assert list(prompts.values()) == [1, 1]
    assert len(day.lark.find("Handrail [")) == 2
