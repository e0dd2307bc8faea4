"""Calls that wait for a person who is away, in the real host."""

import json
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from handrail.rehearsal import Call
from tests.host.harness import FULL_ACCESS, code_of, has_ended, rule_of, running
from tests.host.notifying import configure
from tests.lark import STRANGER, Lark
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files

QUIET = {"graceMs": 0, "categories": {"complete": {"enabled": False}}}
WAITS = "waits for the person's answer"


def removal(name):
    """A risky call that counts its own runs."""
    return Call.bash(f"rm -rf {name}; echo ran >> {name}.runs")


def runs(workspace):
    return {file.stem: file.read_text().count("ran") for file in workspace.glob("*.runs")}


def wait_for(home, milliseconds):
    write_files(home, {"agent-guard.config.json": json.dumps({"requests": {"waitMs": milliseconds}})})


def obeys(script):
    """A step in which the model makes the calls that Handrail has told it to, as that message gives them."""
    made = set()

    def step():
        blocks = (block for message in script.last_request["messages"] for block in message["content"])
        told = [text for block in blocks if (text := block.get("text", "")).startswith("The person has allowed")]
        lines = [dict(line.split(": ", 1) for line in text.splitlines()[1:4]) for text in told if text not in made]
        made.update(told)
        script.steps.append(step)
        return [Call(fields["Tool"], json.loads(fields["Arguments"])) for fields in lines] or "Done."

    script.steps.append(step)
    return script


@pytest.fixture(scope="module")
def lark():
    with Lark() as fake:
        yield fake


@pytest.fixture(scope="module")
def morning(tmp_path_factory, lark):
    """The host that is started after a night's work, which ended in `kill -9`. The other tests go on using it."""
    root = tmp_path_factory.mktemp("host")
    with running(root, env=lark.env | FULL_ACCESS, before=lambda it: lark.configure(it.home, **QUIET)) as night:
        wait_for(night.home, 200)
        chat = night.chat()
        write_files(chat.workspace, {f"{name}/only-copy.txt": name for name in ("drafts", "scans", "photos")})
        children = [
            night.model.script(removal(name), Call.write(f"{name}.md", "Done anyway")) for name in ("scans", "photos")
        ]
        steps = [*map(Call.subagent, children)], removal("drafts"), Call.write("report.md", "Done anyway")
        parent = chat.turn(*steps)
        # This one is still held when the host dies, and may not have its card yet.
        wait_for(night.home, TIMEOUT * 1000)
        held = night.chat()
        write_files(held.workspace, {"logs/only-copy.txt": "logs"})
        with ThreadPoolExecutor() as pool:
            pool.submit(held.say, night.model.script(removal("logs")).prompt)
            eventually(lambda: night.cli("requests").stdout, lambda listed: "rm -rf logs" in listed)
            processes = [psutil.Process(night.driver.pid), night.sidecar]
            for process in reversed(processes):
                process.suspend()
            for process in processes:
                process.kill()
            eventually(lambda: all(map(has_ended, processes)))
    eventually(lambda: lark.sockets, equals=[])
    with running(root, env=lark.env) as dsh:
        for _ in range(4):  # The stored conversations name the night's scripts.
            obeys(dsh.model.script())
        dsh.night = chat.workspace, held.workspace, [parent, *children]
        yield dsh


@pytest.fixture
def chat(morning, lark):
    """In full access, with nobody at the computer and a phone that gets a moment to answer."""
    wait_for(morning.home, 0)
    chat = morning.chat(full_access=True)
    write_files(chat.workspace, {"photos/only-copy.txt": "photos"})
    configure(chat, lark, **QUIET)
    lark.wait_for_connection()
    with ThreadPoolExecutor() as pool:
        chat.later = pool.submit
        chat.card = lambda *words: lark.wait_for("needs permission", chat.session, *words)
        yield chat
        morning.wait(morning.driver.stop(chat.session))


def test_a_night_of_requests_is_answered_from_the_phone_after_a_crash(morning, lark):
    workspace, other, scripts = morning.night
    assert all(any(WAITS in result.text for result in script.results) for script in scripts)
    assert {file.name for file in workspace.glob("*.md")} == {"report.md", "scans.md", "photos.md"}
    assert runs(workspace) == runs(other) == {}

    for name, button in (("photos", "Deny"), ("drafts", "Approve once"), ("scans", "Approve once")):
        card = lark.wait_for("needs permission", f"rm -rf {name}")
        assert lark.click(card, button)["type"] == "success"
    lark.click(lark.wait_for("needs permission", "rm -rf logs"), "Approve once")
    eventually(lambda: runs(workspace) | runs(other), equals={"drafts": 1, "scans": 1, "logs": 1})
    eventually(lambda: json.dumps([*morning.model.requests]), lambda sent: "The person has denied" in sent)
    assert morning.cli("requests").stdout == "Nothing waits for you.\n"
    assert [folder.name for folder in workspace.iterdir() if folder.is_dir()] == ["photos"]
    assert runs(workspace) == {"drafts": 1, "scans": 1}
    assert len(lark.find("needs permission")) == 4


def test_a_held_call_runs_as_soon_as_the_phone_says_yes(chat, lark):
    wait_for(chat.dsh.home, TIMEOUT * 1000)
    turn = chat.later(chat.delegate, removal("photos"))
    card = lark.wait_for("needs permission", chat.workspace.name)
    assert lark.click(card, "Approve once", by=STRANGER)["type"] == "error"
    assert not turn.done()
    lark.click(card, "Approve once")
    assert rule_of(turn.result(TIMEOUT)) is None
    assert runs(chat.workspace) == {"photos": 1}


def test_of_three_answers_at_once_exactly_one_counts(chat, lark, size):
    for number in range(size(1, 8)):
        write_files(chat.workspace, {f"{(name := f'old{number}')}/only-copy.txt": ""})
        script = obeys(chat.turn(removal(name)))
        code, card, start = code_of(script.results[0]), chat.card(name), threading.Barrier(3)
        attempts = {
            "phone": lambda card=card: lark.click(card, "Approve once")["type"] == "success",
            "page": lambda code=code: chat.say(f"/guard deny {code}").end == "completed",
            "terminal": lambda code=code: chat.dsh.cli("requests", "allow", code).returncode == 0,
        }
        racing = {
            place: chat.later(lambda it=it, start=start: (start.wait(), it())[1]) for place, it in attempts.items()
        }
        (winner,) = (place for place, attempt in racing.items() if attempt.result(TIMEOUT))
        eventually(lambda: chat.command("/guard requests"), equals="Nothing waits for you.")
        assert runs(chat.workspace).get(name) == (None if winner == "page" else 1)
        eventually(lambda card=card: card.buttons, equals={})


def test_a_yes_at_a_terminal_wakes_the_agent_and_the_agent_cannot_give_it(chat):
    script = chat.turn(removal("photos"), removal("photos"))
    (code,) = set(map(code_of, script.results))
    store = chat.dsh.home / "handrail/requests.v1.sqlite3"
    attempts = (
        f"handrail requests allow {code}",
        f"python3 -m handrail requests allow {code}",
        f"sqlite3 '{store}' \"UPDATE requests SET state = 'allowed'\"",
    )
    script = chat.turn(*map(Call.bash, attempts))
    assert [*map(rule_of, script.results)] == ["self-protection", "self-protection", "core-data-while-running"]
    assert "only the person" in chat.dsh.cli("requests", "allow", code, prefix=["env", "DSH_SESSION_ID=s"]).stderr

    obeys(script)
    assert "Approved at a terminal" in chat.dsh.cli("requests", "allow", code).stdout
    eventually(lambda: runs(chat.workspace), equals={"photos": 1})


def test_an_expired_request_takes_no_yes(chat, lark):
    code, card = code_of(chat.call(removal("photos"))), chat.card()
    approve = card.buttons["Approve once"]
    with closing(sqlite3.connect(chat.dsh.home / "handrail/requests.v1.sqlite3", TIMEOUT)) as store, store:
        ((lifetime,),) = store.execute("SELECT expires - created FROM requests WHERE code = ?", [code])
        store.execute("UPDATE requests SET expires = created WHERE code = ?", [code])
    assert lifetime == pytest.approx(86_400)
    assert lark.click(card, approve)["type"] == "warning"
    assert "expired" in card.text
    assert "expired" in chat.say(f"/guard allow {code}").error
    assert code_of(chat.call(removal("photos"))) not in (code, None)
    assert runs(chat.workspace) == {}


def test_a_yes_does_not_cover_a_folder_that_has_gained_a_file(chat):
    script = obeys(chat.turn(removal("photos")))
    write_files(chat.workspace, {"photos/wedding.jpg": "Added since"})
    chat.command(f"/guard allow {code_of(script.results[0])}")
    assert "An earlier yes does not cover it" in script.results[1].text
    assert runs(chat.workspace) == {}
    chat.command(f"/guard allow {code_of(script.results[1])}")
    assert runs(chat.workspace) == {"photos": 1}


def test_a_yes_for_the_conversation_holds_for_its_targets_until_it_is_withdrawn(chat, lark):
    def attempt(command, where=chat):
        write_files(chat.workspace, {"photos/new.txt": "", "scans/new.txt": ""})
        return rule_of(where.call(command))

    script = obeys(chat.turn(removal("photos")))
    lark.click(chat.card(f"means: [destructive-delete] {chat.workspace / 'photos'}"), "Approve for this conversation")
    eventually(lambda: script.results[1:])  # A file that is saved during the call would count as the agent's own.
    assert runs(chat.workspace) == {"photos": 1}
    assert attempt("rm -r ./photos") is None
    assert attempt("rm -r photos scans") == attempt("chmod -R 777 photos; rm -r scans") == "destructive-delete"
    assert attempt("rm -r photos", chat.dsh.chat(chat.workspace, full_access=True)) == "destructive-delete"
    chat.command(f"/guard withdraw {code_of(script.results[0])}")
    assert attempt("rm -r photos") == "destructive-delete"

    unknown = code_of(chat.call('rm -r "$(cat which)"'))
    assert "only be allowed once" in chat.say(f"/guard allow {unknown} --conversation").error


def test_a_hard_rule_makes_no_request(chat):
    result = chat.call("echo key >> ~/.ssh/authorized_keys")
    assert (rule_of(result), code_of(result)) == ("credentials-write", None)
    assert chat.command("/guard requests") == "Nothing waits for you."


def test_stop_closes_the_request_that_is_held(chat):
    wait_for(chat.dsh.home, TIMEOUT * 1000)
    turn = chat.later(chat.say, chat.dsh.model.script(removal("photos")).prompt)
    card = chat.card()
    chat.dsh.wait(chat.dsh.driver.stop(chat.session))
    assert turn.result(TIMEOUT).end == "aborted"
    eventually(lambda: card.text, lambda text: "no longer open" in text)


@pytest.mark.parametrize("tries_inside_first", [True, False])
def test_a_write_outside_the_workspace_is_one_question(chat, tries_inside_first):
    wait_for(chat.dsh.home, TIMEOUT * 1000)
    chat.command(
        "/permission read-only"
    )  # The other sandbox leaves the temp folder open, and the test's home is there.
    chat.dsh.answer, outside = True, chat.dsh.user_home / f"{chat.session}.txt"
    plain = Call.write(outside, "ran\n")
    escalated = Call("write", plain.args | {"sandbox_permissions": "danger-full-access", "justification": "Outside."})
    results = chat.turn(*[plain] * tries_inside_first, escalated).results
    assert [result.is_error for result in results] == [True] * tries_inside_first + [False]
    assert outside.read_text() == "ran\n"
    (prompt,) = chat.dsh.prompts
    assert "[outside-workspace-write]" in prompt
    assert "outside" in prompt.partition("[leave-sandbox]")[2]

    chat.dsh.answer = False
    outside.unlink()
    assert "said no" in chat.call(escalated).text
    assert not outside.exists()


def test_with_only_a_webhook_nothing_is_held_and_the_card_gives_the_command(chat, lark):
    wait_for(chat.dsh.home, 7 * 86_400_000)
    configure(chat, lark, **QUIET, chatId="", userId="", webhookUrl=lark.webhook_url)
    code = code_of(chat.call(removal("photos")))
    card = chat.card("rm -rf photos", f"/guard allow {code}")
    assert (card.to, card.buttons) == ("webhook", {})


class TestTheCardAtTheEnd:
    @pytest.fixture
    def card(self, chat, lark):
        write_files(chat.workspace, {"notes.md": "Before\n", "earlier.md": "Before\n"})
        chat.turn(Call.bash("echo Earlier > earlier.md"))
        configure(chat, lark, graceMs=0, debounceMs=0, categories={"complete": {"idleGraceMs": 0}})
        calls = "echo After > notes.md; touch new.md", "echo key >> ~/.ssh/authorized_keys", "rm -r photos"
        chat.script = chat.turn(*map(Call.bash, calls), "That is all for now.")
        return lark.wait_for("all but what waits", "That is all for now.", chat.session)

    def test_it_says_what_happened_and_undoes_only_what_its_preview_showed(self, chat, lark, card):
        def preview():
            seen = len(lark.find("undo preview"))
            assert lark.click(card, "Preview an undo of the last changes")["type"] == "success"
            return eventually(lambda: lark.find("undo preview")[seen:])[0]

        assert f"Still waiting for you (1):\n· {code_of(chat.script.results[2])}: rm -r photos\n" in card.text
        assert "Stopped (1):\n· [credentials-write] " in card.text
        assert "Files changed (2):\n· new.md\n· notes.md\n" in card.text

        outdated = preview()
        assert "notes.md" in outdated.text
        write_files(chat.workspace, {"new.md": "The person's own work"})
        lark.click(outdated, "Undo these changes")
        lark.wait_for("could not undo", chat.session)
        assert (chat.workspace / "notes.md").read_text() == "After\n"

        undo = (current := preview()).buttons["Undo these changes"]
        assert lark.click(current, undo, by=STRANGER)["type"] == "error"
        assert [lark.click(current, undo)["type"] for _ in range(2)] == ["success", "warning"]
        lark.wait_for("has undone", chat.session)
        kept = {"notes.md": "Before\n", "earlier.md": "Earlier\n", "new.md": "The person's own work"}
        assert {file.name: file.read_text() for file in chat.workspace.glob("*.md")} == kept

    def test_an_approvers_reply_continues_the_conversation_once(self, chat, lark, card):
        script = chat.dsh.model.script(Call.bash("echo ran >> reply.runs"), "Replied.", prompt="Now the rest.")
        lark.write("A stranger's words", to=card, by=STRANGER)
        lark.write("Words in reply to nothing")
        lark.write("Words from last night", to=card, age=7200)
        for _ in range(2):  # Lark may deliver a message twice.
            lark.write(f"@_user_1 {script.prompt}", to=card, name=f"om_{chat.session}")
        lark.wait_for("all but what waits", "Replied.", chat.session)
        lark.wait_for("did not get your reply", chat.session)
        sent = json.dumps(script.last_request["messages"])
        assert (sent.count("Now the rest."), "ords " in sent, "stranger" in sent) == (1, False, False)
        assert runs(chat.workspace) == {"reply": 1}


def test_a_background_job_holds_the_card_back(chat, lark):
    configure(chat, lark, graceMs=0, debounceMs=0, categories={"complete": {"idleGraceMs": 0, "repeatMs": 0}})
    os.mkfifo(gate := chat.workspace / "gate")
    job = Call("bash", Call.bash("cat gate").args | {"run_in_background": True})
    chat.turn(job, "The job has begun.", "The job is over.")
    other = chat.dsh.chat()
    other.turn("A later turn.")
    lark.wait_for("task complete", other.session)
    assert lark.find("task complete", chat.session) == []
    gate.write_text("")
    lark.wait_for("task complete", "The job is over.", chat.session)


def test_a_subagent_that_waits_for_its_child_is_no_stall(chat, lark):
    released, model = threading.Event(), chat.dsh.model
    grandchild = model.script(lambda: released.wait(TIMEOUT) and "Done.")
    workflow = {"script": f"await agent({grandchild.prompt!r})", "meta": {"name": "wait", "description": "Waits"}}
    child = model.script(Call("workflow", workflow))
    turn = chat.later(chat.turn, Call.subagent(child))
    try:
        eventually(lambda: (grandchild.requests, child.results), equals=(1, []))
        quickly = {"complete": {"enabled": False}, "stall": {"stallMs": 100, "repeatMs": 100}}
        lark.configure(chat.dsh.home, categories=quickly)
        cards = eventually(lambda: lark.find("no progress", chat.workspace.name), lambda cards: len(cards) >= 2)
    finally:
        released.set()
    turn.result(TIMEOUT)
    assert len({card.text.splitlines()[2] for card in cards}) == 1


def test_a_yes_outlasts_an_edit_that_the_host_refused_to_make(chat):
    (outside := chat.dsh.user_home / f"{chat.session}.conf").write_text("port=80\n")
    edit = Call("edit", {"file_path": str(outside), "old_string": "80", "new_string": "8080"})
    script = chat.turn(edit, "It waits.", edit, Call("read", {"file_path": str(outside)}), edit, edit)
    chat.command(f"/guard allow {code_of(script.results[0])}")
    assert "has not been read" in script.results[1].text
    assert WAITS in script.results[4].text
    assert outside.read_text() == "port=8080\n"
