"""Approvals and questions answered from cards, in the real host."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.rehearsal import Call
from tests.host.harness import has_ended, running
from tests.host.notifying import configure
from tests.lark import APP_SECRET, OWNER, STRANGER, Lark
from tests.waiting import TIMEOUT, eventually

QUICK = {"graceMs": 100, "categories": {"complete": {"enabled": False}}}
ASK_ABOUT_TEE = {
    "rules": [
        {"id": "no-tee", "command": "tee", "decision": "ask", "reason": "Why tee?", "examples": {"match": ["tee a"]}}
    ]
}


@pytest.fixture(scope="module")
def lark():
    with Lark() as fake:
        yield fake


@pytest.fixture(scope="module")
def dsh(tmp_path_factory, lark):
    with running(tmp_path_factory.mktemp("host"), env=lark.env, before=lambda it: lark.configure(it.home)) as host:
        yield host


@pytest.fixture
def chat(dsh, lark):
    """Nobody is at the computer."""
    chat = dsh.chat()
    configure(chat, lark, **QUICK)
    lark.wait_for_connection()
    dsh.answer = None
    with ThreadPoolExecutor() as pool:
        chat.later = pool.submit
        yield chat
        dsh.wait(dsh.driver.stop(chat.session))


def escalated(command):
    return Call(
        "bash", {**Call.bash(command).args, "sandbox_permissions": "danger-full-access", "justification": "why"}
    )


def ask(*questions):
    return Call(
        "ask_user_question", {"questions": [{"id": f"q{n}", **question} for n, question in enumerate(questions)]}
    )


def options(*labels):
    return [{"label": label, "description": f"about {label}"} for label in labels]


def answers(turn):
    return [(answer["selected"], answer.get("custom")) for answer in json.loads(turn.result(TIMEOUT).text)["answers"]]


def test_only_the_approvers_first_click_runs_the_call(chat, dsh, lark):
    (dsh.home / "agent-guard.config.json").write_text(json.dumps(ASK_ABOUT_TEE))
    command = f"echo ran | tee -a runs.txt; : --token hunter2hunter2 {APP_SECRET}"
    turn = chat.later(chat.call, command)
    card = lark.wait_for("needs permission", chat.session)
    approve, runs = card.buttons["Approve once"], chat.workspace / "runs.txt"
    assert "\necho ran | tee -a runs.txt; : --token *** ***\n" in card.text
    assert "Handrail [no-tee] " in card.text
    assert "hunter2" not in json.dumps(card.content)

    assert lark.click(card, approve, by=STRANGER)["type"] == "error"
    assert not turn.done()
    assert not runs.exists()

    assert lark.click(card, approve)["type"] == "success"
    assert "ran" in turn.result(TIMEOUT).text
    assert "Approved from Lark" in card.text
    assert not card.buttons

    # The same command again is another request, which the old button must not answer.
    again = chat.later(chat.call, command)
    second = eventually(lambda: lark.find("needs permission", chat.session)[1:])[0]
    assert lark.click(card, approve)["type"] == "warning"
    assert lark.click(second, "Deny")["type"] == "success"
    assert "said no" in again.result(TIMEOUT).text
    assert runs.read_text() == "ran\n"
    timeline = (dsh.home / f"handrail/timeline/{chat.session}.jsonl").read_text()
    assert f"Approved from Lark. bash ({OWNER})" in timeline


def test_an_answer_at_the_computer_wins_and_a_late_click_does_nothing(chat, dsh, lark):
    seen = threading.Event()
    dsh.answer = lambda: seen.wait(TIMEOUT) and False
    turn = chat.later(chat.call, escalated("touch ran"))
    card = lark.wait_for("needs permission", "touch ran", chat.session)
    approve = card.buttons["Approve once"]
    seen.set()
    assert turn.result(TIMEOUT).is_error
    eventually(lambda: card.text, lambda text: "Denied in DSH" in text)
    assert not card.buttons
    assert lark.click(card, approve)["type"] == "warning"
    assert not (chat.workspace / "ran").exists()


def test_a_second_approval_within_the_debounce_is_announced(chat, lark):
    turn = chat.later(chat.turn, [escalated("touch one"), escalated("touch two")])
    lark.click(lark.wait_for("touch one", chat.session), "Approve once", frame_type="card")
    lark.click(lark.wait_for("touch two", chat.session), "Approve once", parts=3)
    turn.result(TIMEOUT)
    assert {file.name for file in chat.workspace.iterdir()} == {"one", "two"}


def test_stop_ends_the_turn(chat, dsh, lark):
    turn = chat.later(chat.say, dsh.model.script(escalated("touch ran"), Call.bash("touch next")).prompt)
    card = lark.wait_for("needs permission", chat.session)
    assert lark.click(card, "Stop the agent")["type"] == "success"
    assert turn.result(TIMEOUT).end == "aborted"
    assert "Stopped from Lark" in card.text
    assert not list(chat.workspace.iterdir())


def test_an_empty_list_of_approvers_means_nobody(chat, dsh, lark):
    turn = chat.later(chat.call, escalated("touch ran"))
    card = lark.wait_for("needs permission", chat.session)
    lark.configure(dsh.home, **QUICK, approvers=[])
    assert lark.click(card, "Approve once")["type"] == "error"
    lark.configure(dsh.home, **QUICK, approvers=[STRANGER])
    assert lark.click(card, "Approve once")["type"] == "error"
    assert not turn.done()
    assert lark.click(card, "Approve once", by=STRANGER)["type"] == "success"
    assert not turn.result(TIMEOUT).is_error


def test_a_card_outlives_the_sidecar(chat, dsh, lark):
    turn = chat.later(chat.call, ask({"question": "Go on?", "options": options("Yes")}))
    card = lark.wait_for("Go on?", chat.session)
    sidecar, connects = dsh.sidecar, lark.connects
    sidecar.kill()
    eventually(lambda: has_ended(sidecar))
    eventually(lambda: lark.connects, equals=connects + 1)
    assert lark.click(card, "Yes")["type"] == "success"
    assert answers(turn) == [(["Yes"], None)]
    assert lark.find("Go on?", chat.session) == [card]


def test_questions_that_reuse_an_id_both_arrive_with_their_braces(chat, lark):
    turn = chat.later(chat.call, ask({"question": "Is it /users/{id}?", "options": options("Yes", "No")}))
    card = lark.wait_for("Question\nIs it /users/{id}?", "· Yes — about Yes\n· No — about No", chat.session)
    assert lark.click(card, "Send", form={"words1": " "})["type"] == "warning"
    lark.click(card, "No")
    assert answers(turn) == [(["No"], None)]

    turn = chat.later(chat.call, ask({"question": "Which then?"}))
    second = lark.wait_for("Which then?", chat.session)
    lark.click(second, "Send", form={"words1": "/用户/{name}"})
    assert answers(turn) == [([], "/用户/{name}")]
    assert second.uuid != card.uuid


def test_several_questions_make_one_form(chat, lark):
    questions = (
        {"question": "Which database?", "header": "Store", "options": options("", "SQLite", "Postgres")},
        {"question": " "},
        {"question": "Which platforms?", "options": options("Linux", "macOS", "Windows"), "multi_select": True},
    )
    turn = chat.later(chat.call, ask(*questions))
    card = lark.wait_for("1. Store\nWhich database?", "2. Question\nWhich platforms?", chat.session)
    lark.click(card, "Send", form={"choice1": "1", "choice2": ["0", "2"], "words2": "and BSD"})
    assert answers(turn) == [(["Postgres"], None), ([], None), (["Linux", "Windows"], "and BSD")]


def test_a_plan_is_shown_and_approved(chat, lark):
    chat.command("/plan")
    turn = chat.later(chat.call, Call("exit_plan_mode", {"plan": "# Move house\n\n1. Pack the books"}))
    lark.click(lark.wait_for("1. Pack the books", chat.session), "Approve")
    assert "approved" in turn.result(TIMEOUT).text.lower()


def test_a_click_reaches_a_second_host_in_the_home(chat, dsh, lark):
    connects = lark.connects
    with running(dsh.root, env=lark.env) as other, ThreadPoolExecutor() as pool:
        theirs = other.chat()
        other.answer = None
        turn = pool.submit(theirs.call, escalated("touch ran"))
        assert lark.click(lark.wait_for("needs permission", theirs.session), "Approve once")["type"] == "success"
        turn.result(TIMEOUT)
    assert (theirs.workspace / "ran").exists()
    assert (lark.connects, len(lark.sockets)) == (connects, 1)


def test_pairing_needs_the_code(chat, dsh, lark):
    def saved():
        return json.loads((dsh.home / "lark-notify.config.json").read_text())

    lark.configure(dsh.home, **QUICK, chatId="", userId="")
    assert "lark-notify setup" in chat.say("/lark-notify test").error
    code = code_in(chat.command("/lark-notify setup"))
    assert "already listening" in chat.command("/lark-notify setup")
    lark.write("hello", by=STRANGER, chat="oc_theirs")
    lark.write(f"{(int(code) + 1) % 10**8:08}", by=STRANGER, chat="oc_theirs")
    lark.write(code, by=STRANGER, chat="oc_theirs", age=3600)
    assert saved()["chatId"] == ""

    lark.write(f"@_user_1 {code}", chat="oc_mine")
    lark.write(code, by=STRANGER, chat="oc_theirs")
    assert (saved()["chatId"], saved()["userId"]) == ("oc_mine", OWNER)
    assert lark.wait_for("notices will come here").to == "oc_mine"
    assert "setup: success" in chat.command("/lark-notify")

    for bound in ("oc_first", "oc_project"):
        lark.write(code_in(chat.command("/lark-notify route")), chat=bound)
    assert [(route["path"], route["chatId"]) for route in saved()["routes"]] == [(str(chat.workspace), "oc_project")]
    assert chat.command("/lark-notify test 你好") == "Sent."
    assert lark.wait_for("你好").to == "oc_mine"
    chat.later(chat.call, ask({"question": "Where does this go?"}))
    assert lark.wait_for("Where does this go?").to == "oc_project"


def test_pairing_says_what_is_wrong(chat, dsh, lark):
    lark.configure(dsh.home, appId="cli_other")
    assert "check `appId` and the app secret" in chat.say("/lark-notify setup").error
    # A change of app ends the connection. A message sent on it meanwhile would get no acknowledgement.
    eventually(lambda: lark.sockets, equals=[])
    lark.configure(dsh.home, setupTimeoutMs=100, chatId="")
    code = code_in(chat.command("/lark-notify setup"))
    eventually(lambda: chat.command("/lark-notify status"), lambda status: "im.message.receive_v1" in status)
    lark.write(code, chat="oc_late")
    assert "oc_late" not in (dsh.home / "lark-notify.config.json").read_text()
    assert "/lark-notify route:" in chat.command("/lark-notify what")


def code_in(reply):
    return re.search(r"\b\d{8}\b", reply)[0]
