"""Secrets planted wherever a person or an agent puts them reach no log, ledger, card or report."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, request, step, submit
from tests.host.desk import hand, parsed
from tests.host.runs import start
from tests.host.whole import stored, surroundings, worker
from tests.lark import APP_SECRET, HOOK
from tests.site import Reply
from tests.typesafe import KEY, noul
from tests.waiting import eventually

# The first eight characters of each secret in this file. Fewer would turn up by chance in a picture's base64.
STARTS = set(re.findall(r"Zq7[A-Za-z]{5}", Path(__file__).read_text(encoding="utf-8")))
PLANTED = re.compile("|".join([*STARTS, KEY, APP_SECRET, HOOK]))
MODEL_KEY = "sk-Zq7modelkey0123456789abcdef"


@pytest.fixture(scope="module")
def around(tmp_path_factory):
    with surroundings(tmp_path_factory.mktemp("leaks")) as around:
        around.configure("lark-notify", debounceMs=0, language="en", approvers=None)
        around.typesafe.will(noul(0.7))
        yield around


@pytest.fixture(scope="module")
def dsh(around):
    with around.host(env={"DEEPSEEK_API_KEY": MODEL_KEY}) as host:
        yield host


@pytest.fixture
def leaks(around, dsh):
    """Where each planted secret has got to. DSH's own conversation logs and the checkpoints hold them by design."""

    def search(chat, *outputs):
        files = [file for file in stored(dsh.home) if "checkpoints" not in file.parts]
        files += (file for file in chat.workspace.glob("artifacts/**/*") if file.is_file())
        places = {file.name: file.read_text(errors="replace") for file in files}
        places |= {f"output {number}": output for number, output in enumerate(outputs)}
        places |= {f"card {card.title} {card.id}": json.dumps(card.content) for card in around.lark.messages}
        places |= {"log": dsh.log, "backend": json.dumps([request.body for request in around.typesafe.received])}
        return sorted({f"{secret} in {place}" for place, text in places.items() for secret in PLANTED.findall(text)})

    return search


def answering_after_the_card(around, answer):
    """The prompt stays open until its card has been sent, and the card is searched before it is updated."""
    seen = []

    def respond():
        def fresh():
            return [card for card in around.lark.messages if "Deny" in card.buttons and card.id not in dict(seen)]

        with suppress(AssertionError):  # The test counts the cards.
            card = eventually(fresh)[-1]
            seen.append((card.id, json.dumps(card.content)))
        return answer

    return respond, seen


def test_in_commands_and_messages(around, dsh, leaks):
    chat, address = worker(dsh), around.site.origin.removeprefix("http://")
    dsh.answer, cards = answering_after_the_card(around, False)
    asked = [
        Call.bash(f"git push --force http://ann:Zq7inUrl@{address}/r.git main"),
        Call.bash(f"API_TOKEN=Zq7inVariable rm -r kept # {KEY} {APP_SECRET} {MODEL_KEY}"),
        Call.write(dsh.user_home / "app.yml", "api_key: Zq7inContent\n"),
    ]
    others = [
        Call.bash(
            f"curl -u ann:Zq7inCurl -H 'Authorization: Bearer Zq7inHeader' -T kept/a.txt '{address}?token=Zq7inQuery'"
        ),
        Call.bash("echo password=Zq7inDenied > ~/.dsh/profiles/x"),
        Call.bash("echo Zq7inOutput | tee ghp_Zq7inName0123456789abcdef"),
        Call("jev_decide", {"channel": "grounded", "state": "secret=Zq7inState"}),
    ]
    chat.turn(*asked, *others, "Finished, with token=Zq7inAnswer", prompt="Deploy it. 密码：Zq7inMessage")
    around.lark.wait_for("Finished, with token")
    assert (len(cards), around.site.calls) == (len(asked), ["PUT /a.txt?token=Zq7inQuery"])
    assert "git push --force" in cards[0][1]
    told = chat.command("/guard status"), chat.call(Call("guard_journal", {"action": "recent"})).text
    assert leaks(chat, *dict(cards).values(), *told) == []


def test_in_typed_text_and_window_titles(around, dsh, leaks):
    chat = worker(dsh)
    chat.command("/desktop-hand authorize input")
    dsh.answer, cards = answering_after_the_card(around, True)
    with around.display.mousepad("login token=Zq7inTitle") as editor:
        batch = hand("batch", actions=[{"action": "type_text", "text": " Zq7inBatch"}], look=True)
        calls = hand("type_text", text="Zq7typed"), batch, hand("foreground_window"), hand("elements")
        assert [result.text for result in chat.turn(*calls).results if result.is_error] == []
        assert editor.text() == "Zq7typed Zq7inBatch"
    parsed(chat.call(hand("delete_path", path="kept/a.txt", reason="It holds password=Zq7inReason")))
    assert len(cards) == 2
    assert leaks(chat, *dict(cards).values(), chat.command("/desktop-hand status")) == []


def test_in_pages_and_tasks(around, dsh, leaks):
    site, chat, check = around.site, dsh.chat(), claim('The heading is "Account"', "Account")
    page = """<h1>Account of Ann</h1><p>API key: sk-Zq7onPage0123456789abcdef</p><a href="/?token=Zq7inLink">Again</a>
    <input type=password value=Zq7inField><script>console.error('token=Zq7inConsole')</script>"""
    site.pages["/"] = Reply(page, headers={"set-cookie": "session=Zq7inCookie"})
    site.pages["/me"] = Reply({"name": "Ann", "access_token": "Zq7inJson"}, headers={"set-cookie": "id=Zq7inApiCookie"})
    calls = [
        bind(1, "title"),
        act("navigate", url="/"),
        act("click", {"css": "a"}),
        act("type", {"css": "input"}, text="${secret:1}"),
        capture("all", "text", {"css": "body"}),
        request("me", "/me"),
        capture("title", "text", {"css": "h1"}),
    ]
    task = f'/test At {site.origin} sign in with the password "Zq7inTask". {check}.'
    records = start(chat, task, submit(case("c1", planned("Sign in with ${secret:1}", check))), step("s1", *calls))
    assert (records.refusals, records.statuses) == ([], ["FAIL"])
    assert "Account of Ann" in (records.folder / "report.html").read_text()
    around.lark.wait_for("FAIL")
    assert leaks(chat, chat.said.text) == []


def test_in_settings(around, dsh, leaks):
    chat, outputs = dsh.chat(), []
    around.configure("jev", baseUrl=around.typesafe.url.replace("//", "//ann:Zq7inBackendUrl@"))
    around.configure("testing", baseUrl=around.site.origin.replace("//", "//ann:Zq7inBaseUrl@"))
    ping = {"enabled": True, "intervalMs": 500, "staleMs": 120_000, "pingUrl": f"{around.lark.url}/ping/Zq7inPing"}
    around.configure("lark-notify", webhookUrl=around.lark.webhook_url, appId="", watchdog=ping)
    around.lark.trouble = lambda content: "drop"
    outputs += [chat.say(line) for line in ("/lark-notify test", "/lark-notify status")]
    around.lark.trouble = lambda content: None
    outputs += chat.turn(Call.bash("chmod 777 ."), Call("jev_status")).results
    around.site.pages["/"] = "<h1>Menu</h1>"
    chat = dsh.chat()
    assert around.browse(chat).statuses == ["PASS"]
    outputs.append(dsh.cli("doctor", "--json"))

    for store in ("agent-guard", "desktop-hand", "jev", "testing", "lark-notify"):
        around.configure(store, appSecret="Zq7misplaced", enabled="Zq7misspelt")
    outputs += [chat.say(line) for line in ("/guard status", "/lark-notify status", "/test Look", "Hello")]
    outputs.append(refused := dsh.cli("run", "Hello"))
    assert "appSecret" in refused.stderr
    assert leaks(chat, *map(str, outputs)) == []
