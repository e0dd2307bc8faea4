"""Each notice, caused by the real event in the real host; and each silence, with its reason."""

import json
import os
import random
import re
import signal
import threading
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from handrail.dsh.patches import BRIDGE, PATCH_FILE, bridge_row
from handrail.dsh.rpc import RpcError
from handrail.rehearsal import Call, ScriptedModel
from handrail.rehearsal.testing import bind, case, claim, planned, request, step, submit
from tests.host.harness import handrail, has_ended, running
from tests.host.notifying import configure
from tests.host.page import Held
from tests.host.runs import start
from tests.lark import APP_SECRET, HOOK, Lark, Refusal
from tests.waiting import TIMEOUT, eventually

HOOKS = [{"insert": [{"id": "hooks", "name": str(Path(__file__).with_name("hooks.mjs"))}]}]
SOON = {"complete": {"idleGraceMs": 200}}
NOT_YET = {"complete": {"idleGraceMs": 3_600_000}}
"""Holds the notice of a turn's end back, until the test sets a shorter time."""
CHECK = claim("The status is 200", 200)
ESCALATED = {"sandbox_permissions": "danger-full-access", "justification": "It needs the network."}


class Provider(ThreadingHTTPServer):
    """Before the scripted model. `moods[session]` holds what its next requests meet: a status or `max_tokens`.

    A function is called for one, so that it can hold the request back.
    """

    def __init__(self):
        self.moods, self.model_url, self.client = defaultdict(deque), "", httpx.Client(trust_env=False, timeout=None)
        super().__init__(("127.0.0.1", 0), self.Handler)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A stopped turn hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            moods = self.server.moods[self.headers["x-deepseek-harness-session-id"]]
            mood = moods.popleft() if moods and json.loads(body).get("tools") else ""
            mood = mood() if callable(mood) else mood
            if isinstance(mood, int):
                data = json.dumps({"error": {"type": "api_error", "message": f"bad luck {len(moods)}"}}).encode()
            else:
                data = self.server.client.post(self.server.model_url + self.path, content=body).content
                data = data.replace(b"end_turn", mood.encode() or b"end_turn")
            self.send_response(mood if isinstance(mood, int) else 200)
            self.send_header("content-type", "application/json" if isinstance(mood, int) else "text/event-stream")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass


def load_handrail(home, patience):
    """From the profile's patch, which the host follows while it runs."""
    row = bridge_row(str(BRIDGE / "index.js"), None)
    row["insert"][0]["config"]["patienceSeconds"] = patience
    (home / "profiles/web").mkdir(parents=True, exist_ok=True)
    (home / "profiles/web" / PATCH_FILE).write_text(json.dumps([row]))


@pytest.fixture(scope="module")
def lark():
    with Lark() as fake:
        yield fake


@pytest.fixture(scope="module")
def dsh(tmp_path_factory, lark):
    def before(dsh):
        provider.model_url = dsh.model.env["DEEPSEEK_BASE_URL"]
        load_handrail(dsh.home, TIMEOUT)

    with Provider() as provider:
        env = {**lark.env, "DEEPSEEK_BASE_URL": f"http://127.0.0.1:{provider.server_port}"}
        with running(tmp_path_factory.mktemp("host"), env=env, before=before, rows=HOOKS, with_bridge=False) as host:
            host.moods = provider.moods
            yield host
        provider.shutdown()
    assert "Traceback" not in host.log
    assert APP_SECRET not in host.log
    assert "t1cket" not in host.log


@pytest.fixture
def chat(dsh, lark):
    chat = dsh.chat()
    configure(chat, lark, categories=SOON)
    chat.titles = lambda: [message.title for message in lark.find(chat.session)]
    with ThreadPoolExecutor() as pool:
        chat.later = pool.submit
        yield chat
        with suppress(RpcError):
            dsh.wait(dsh.driver.stop(chat.session))


def get_item(status):
    plan = submit(case("c1", planned("Get the item", CHECK)))
    return plan, step("s1", bind(1, "r.status"), request("r", "/item" if status == 200 else "/nothing"))


def suppressed(chat, category, reason, session=None):
    line = rf"{category} {session or chat.session} — .*{reason}"
    eventually(lambda: chat.command("/lark-notify status"), re.compile(line).search)


def test_with_nothing_configured_nothing_is_loaded_written_or_said(dsh, lark):
    chat = dsh.chat()
    script = chat.turn(Call.bash("true"))
    assert "lark" not in json.dumps(script.last_request).lower()
    assert not (dsh.home / "lark-notify").exists()
    assert "websockets" not in "".join(mapping.path for mapping in dsh.sidecar.memory_maps())
    assert "notice" not in dsh.log.lower()
    assert "Notices are off" in chat.command("/lark-notify")


def test_a_webhook_address_is_the_whole_set_up(dsh, lark):
    chat, file = dsh.chat(), dsh.home / "lark-notify.config.json"
    file.write_text(json.dumps({"webhookUrl": lark.webhook_url, "categories": NOT_YET}))
    chat.turn("第一步完成。", prompt="请整理文件")
    chat.turn(f"都整理好了，见 {lark.webhook_url}", prompt="还有一件事")
    suppressed(chat, "complete", "继续工作")
    file.write_text(json.dumps({"webhookUrl": lark.webhook_url}))
    card = lark.wait_for(
        "DSH 任务完成", f"工作区：{chat.workspace.name}", "第 2 轮，用时 0:00:", "都整理好了", chat.session
    )
    assert (card.to, card.buttons) == ("webhook", {})
    assert HOOK not in card.text
    assert re.search(r"在电脑上打开：http://127\.0\.0\.1:[1-9]\d+", card.text)
    assert lark.find(chat.session) == [card]


def test_a_new_message_from_the_person_resets_the_limit_on_complete(chat, dsh, lark):
    configure(chat, lark, categories=SOON, debounceMs=0, webUrl="https://dsh.example.test")
    for answer in ("First.", "Second."):
        chat.turn(answer)
        card = lark.wait_for("task complete", f"Rehearsal ({chat.session})", answer)
    assert card.buttons["Open DSH"]["behaviors"] == [{"type": "open_url", "default_url": "https://dsh.example.test"}]


def test_an_instant_answer_and_a_users_stop_are_silent(chat, dsh, lark):
    configure(chat, lark, categories=SOON, graceMs=TIMEOUT * 1000)
    dsh.answer, dsh.reply, held = True, "Blue.", Held()
    question = Call("ask_user_question", {"questions": [{"id": "q", "question": "Which colour?"}]})
    script = dsh.model.script(Call("bash", Call.bash("true").args | ESCALATED), question, held.then("Late."))
    turn = chat.later(chat.say, script.prompt)
    eventually(lambda: script.requests, equals=3)
    dsh.wait(dsh.driver.stop(chat.session))
    held.release()
    assert turn.result(TIMEOUT).end == "aborted"
    suppressed(chat, "permission", "answered at once")
    suppressed(chat, "question", "answered at once")
    suppressed(chat, "stop:aborted", "the user stopped it")
    assert chat.titles() == []


def test_complete_waits_for_a_background_subagent_which_has_no_notice(chat, dsh, lark):
    held = Held()
    child = dsh.model.script(held.then("The child is done."))
    turn = chat.later(chat.turn, Call.subagent(child), "Started it.", "All of it is done.")
    other = dsh.chat()
    eventually(lambda: child.requests)
    eventually(lambda: chat.history, lambda history: "Started it." in history)
    other.turn("This ends later than the parent's first turn.")
    lark.wait_for(other.session)
    assert chat.titles() == []
    configure(other, lark, categories=NOT_YET)
    held.release()
    turn.result(TIMEOUT)
    eventually(lambda: chat.history, lambda history: "All of it is done." in history)
    configure(other, lark, categories=SOON)
    lark.wait_for(chat.session, "All of it is done.")
    suppressed(chat, "complete", "a subagent finished", session=r"\S+")
    assert len(chat.titles()) == 1
    assert not lark.find("The child is done.")


def test_blocked_gives_the_goals_reason_once(chat, dsh, lark):
    def block():
        goal = json.loads(script.results[0].text)["goal"]
        reason = {"action": "blocked", "blocked_reason": "The VPN is down."}
        return Call("update_goal", {"goal_id": goal["id"], "revision": goal["revision"], **reason})

    configure(chat, lark, categories={**SOON, "stop:blocked": {"repeatMs": 0}}, debounceMs=0)
    script = dsh.model.script(Call("create_goal", {"objective": "Deploy"}), block)
    assert chat.say(script.prompt).end == "completed"
    assert not script.results[1].is_error
    lark.wait_for("task complete", chat.session)
    for reason in ("The VPN is down.", "a hook or policy refused"):
        assert chat.say("Go on [refuse]").end == "blocked"
        lark.wait_for("🚫", f"Reason: {reason}", chat.session)
    assert len(chat.titles()) == 3


def test_max_tokens_and_a_hooks_abort(chat, dsh, lark):
    dsh.moods[chat.session].append("max_tokens")
    assert chat.say(dsh.model.script("Half a sent").prompt).end == "max-tokens"
    lark.wait_for("✂️", "Turn 1", chat.session)
    assert chat.say(dsh.model.script(Call("bash", {"command": "true", "description": "halt"})).prompt).end == "aborted"
    lark.wait_for("🛑", "hook: over the budget", chat.session)
    assert len(chat.titles()) == 2


def test_the_second_retry_and_the_error_are_each_told_once(chat, dsh, lark):
    configure(chat, lark, categories=SOON, debounceMs=0)
    held = Held()  # The notice of a retry is dropped once its turn is over.
    dsh.moods[chat.session].extend([500, 500, held.then(400), 400])
    turn = chat.later(chat.say, "Try.")
    lark.wait_for("🔁", "Retry 2/5 in ", "[SERVER, HTTP 500]", chat.session)
    held.release()
    assert turn.result(TIMEOUT).end == "error"
    lark.wait_for("stopped with an error", "[INVALID_REQUEST, HTTP 400]", "bad luck 1", chat.session)
    assert chat.say("Again.").end == "error"
    suppressed(chat, "retry", "below the retry threshold")
    suppressed(chat, "error", "repeat limit")
    assert len(chat.titles()) == 2


def test_a_stall_can_be_stopped_and_a_wait_for_the_person_is_no_stall(chat, dsh, lark):
    waiting, held = dsh.chat(), Held()
    dsh.answer, script = None, dsh.model.script(held.then("Late."))
    asking = chat.later(waiting.call, Call("bash", Call.bash("touch ran").args | ESCALATED))
    turn = chat.later(chat.say, script.prompt)
    first = lark.wait_for("needs permission", "It needs the network.", waiting.session)
    eventually(lambda: script.requests)

    # The limit is short only while both stand still, so that no slow step counts as a stall.
    lark.configure(dsh.home, categories={**SOON, "stall": {"stallMs": 100}})
    stall = lark.wait_for("no progress", "Silent for 0 min", chat.session)
    reminder = lark.wait_for("still waiting for you", "touch ran", waiting.session)
    lark.configure(dsh.home, categories=SOON)
    lark.click(stall, "Stop the agent")
    assert turn.result(TIMEOUT).end == "aborted"
    held.release()

    lark.click(reminder, "Approve once")
    asking.result(TIMEOUT)
    assert (waiting.workspace / "ran").exists()
    assert not lark.find("no progress", waiting.session)
    eventually(lambda: first.buttons, equals={})


def test_a_test_run_arrives_as_one_card_with_its_totals(chat, lark, site, run_settings):
    records = start(chat, f"/test Get {site.origin}/item. {CHECK}.", *get_item(200))
    card = lark.wait_for("test run finished", "Result: 1 PASS", records.folder.name, chat.session)
    assert card.content["header"]["template"] == "green"
    suppressed(chat, "complete", "a test run has a notice of its own")
    assert lark.find(chat.session) == [card]


def test_the_models_words_stay_words(chat, dsh, lark):
    words = '<at id=all></at> <at user_id="all">x</at> [pay](https://pay.example.test) **b** "}]} \\ {time} \u202e\0'
    questions = [{"id": "q", "question": words, "header": words, "options": [{"label": words}]}]
    turn = chat.later(chat.turn, Call("ask_user_question", {"questions": questions}), words + '"\\' * 50_000)
    card = lark.wait_for("has a question", "[pay](https://pay.example.test) **b**", "{time} \\u202e\\x00", chat.session)
    lark.click(card, next(iter(card.buttons)))
    assert json.loads(turn.result(TIMEOUT).results[0].text)["answers"][0]["selected"] == [words]
    for message in (card, lark.wait_for("task complete", "[✂]", chat.session)):
        assert message.markup == ""
        assert "<at" not in json.dumps(message.content)
        assert "open_url" not in json.dumps(message.content)


def test_a_reload_says_no_goodbye_and_loses_nothing(chat, dsh, lark):
    configure(chat, lark, categories=NOT_YET)
    chat.turn("Done before the reload.")
    sidecar = dsh.sidecar
    load_handrail(dsh.home, TIMEOUT + 1)
    eventually(lambda: has_ended(sidecar))
    lark.configure(dsh.home, categories=SOON)
    lark.wait_for("Done before the reload.")
    assert "goodbye — only the plugin was reloaded" in chat.command("/lark-notify status")
    assert not lark.find("👋")
    assert len(chat.titles()) == 1

    dsh.answer = None
    turn = chat.later(chat.call, Call("bash", Call.bash("true").args | ESCALATED))
    lark.click(lark.wait_for("needs permission", chat.session), "Approve once")
    assert not turn.result(TIMEOUT).is_error


def test_a_dead_lark_holds_up_no_turn_and_uses_up_no_limit(chat, dsh, lark):
    """The send hangs for as long as the turns take, since its time limit is longer than the test's."""
    configure(chat, lark, categories=SOON, timeoutMs=600_000)
    lark.awake.clear()
    dsh.moods[chat.session].append(400)
    chat.say("Fail.")
    eventually(lambda: lark.calls, lambda calls: "unanswered" in calls)
    assert not chat.call("echo fine").is_error
    assert chat.titles() == []
    lark.awake.set()
    lark.wait_for("stopped with an error", chat.session)


def test_notices_survive_outages_and_a_sidecar_restart(dsh, lark, size):
    chats, each, luck = [dsh.chat() for _ in range(size(10, 20))], size(5, 50), random.Random(1)
    routes = [{"path": str(chat.workspace), "chatId": f"oc_{number}"} for number, chat in enumerate(chats)]
    categories = {"error": {"repeatMs": 0}, "complete": {"enabled": False}}
    configure(chats[0], lark, routes=routes, debounceMs=0, categories=categories)
    mishaps = [Refusal(99991400, 429, {"x-ogw-ratelimit-reset": 1}), Refusal(None, 500), Refusal(230020), "expire"]
    mishaps += ["drop", "lose-reply"]
    lark.mishaps.extend(it for mishap in mishaps for it in (mishap, None))
    lark.trouble = lambda content: luck.choice(mishaps) if luck.random() < 0.08 else None

    def shown():
        return [message for message in list(lark.messages) if re.fullmatch(r"oc_\d+", message.to)]

    for turn in range(each):
        if turn == each // 2:
            dsh.sidecar.kill()
        for chat in chats:
            dsh.moods[chat.session].append(400)
        with ThreadPoolExecutor(4) as pool:
            assert {reply.end for reply in pool.map(lambda chat: chat.say("Fail."), chats)} == {"error"}
    eventually(shown, lambda messages: len(messages) >= each * len(chats))
    eventually(lambda: chats[0].command("/lark-notify"), lambda status: " 0 waiting" in status)
    lark.trouble = lambda content: None
    assert Counter(message.to for message in shown()) == {route["chatId"]: each for route in routes}


def test_an_exit_tells_of_the_turns_that_it_cuts_off_and_says_goodbye(chat, dsh, lark):
    """This ends the module's host."""
    held, sidecar, other = Held(), dsh.sidecar, dsh.chat()
    scripts = [dsh.model.script(held.then("Late.")) for _ in range(2)]
    for speaker, script in zip((chat, other), scripts, strict=True):
        chat.later(speaker.say, script.prompt)
    eventually(lambda: [script.requests for script in scripts], all)
    os.kill(dsh.driver.pid, signal.SIGTERM)
    eventually(lambda: has_ended(sidecar))
    held.release()
    assert [message.title for message in lark.messages[-3:]] == [*["🛑 DSH turn aborted"] * 2, "👋 DSH exited normally"]
    assert lark.find("Cause: disposed", chat.session)


def test_a_turn_that_ends_while_notices_are_starting_is_told(tmp_path):
    with Lark() as lark, running(tmp_path, "headless", env=lark.env) as dsh:
        (chat := dsh.chat()).turn()
        lark.configure(dsh.home, categories=SOON)
        chat.turn("Over at once.")
        lark.wait_for("task complete", "Over at once.")


def test_handrail_test_sends_its_totals_and_leaves_a_clean_heartbeat(tmp_path, site):
    (home := tmp_path / ".dsh").mkdir()
    (tmp_path / "case.md").write_text(f"- Get {site.origin}/item. {CHECK}.\n")
    with Lark() as lark, ScriptedModel() as model:
        lark.configure(home, watchdog={"enabled": True})
        model.untagged = model.script(*get_item(404))
        env = {**model.env, **lark.env, "HOME": str(tmp_path)}
        done = handrail("test", "case.md", "--dsh-home", home, env=env, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (1, "")
        assert lark.messages == [lark.wait_for("test run finished", "Result: 1 FAIL", seconds=0)]
    assert json.loads((home / "lark-notify/heartbeat").read_bytes())["has_left"]


def test_a_fatal_error_is_no_normal_exit(tmp_path):
    def before(dsh):
        lark.configure(dsh.home, watchdog={"enabled": True})

    with Lark() as lark, running(tmp_path, "headless", env=lark.env, before=before, rows=HOOKS) as dsh:
        chat, sidecar, heartbeat = dsh.chat(), dsh.sidecar, dsh.home / "lark-notify/heartbeat"
        eventually(heartbeat.exists)
        with suppress(RpcError):
            chat.say(dsh.model.script(Call("bash", {"command": "sleep 30", "description": "crash"})).prompt)
        eventually(lambda: has_ended(sidecar))
        assert not lark.find("👋")
        assert not json.loads(heartbeat.read_bytes())["has_left"]


def test_a_crashed_turn_is_reported_at_the_next_start_and_a_single_task_has_one_card(tmp_path):
    def webhook(dsh):
        (dsh.home / "lark-notify.config.json").write_text(json.dumps({"webhookUrl": lark.webhook_url}))

    with Lark() as lark, ThreadPoolExecutor() as pool:
        with running(tmp_path, "headless", before=webhook) as dsh:
            chat, held = dsh.chat(), Held()
            chat.command("/lark-notify status")
            script, sidecar = dsh.model.script(held.then("Late.")), dsh.sidecar
            turn = pool.submit(chat.say, script.prompt)
            eventually(lambda: script.requests)
            os.kill(dsh.driver.pid, signal.SIGKILL)
            assert isinstance(turn.exception(TIMEOUT), RpcError)
            held.release()
            eventually(lambda: has_ended(sidecar))
            assert lark.messages == []

            done = dsh.cli("run", dsh.model.script("The report is ready.").prompt, cwd=chat.workspace)
        assert done.stdout == "The report is ready.\n", done.stderr
        crash, complete = lark.messages
        assert all(words in crash.text for words in ("interrupted by a crash", "Turn 1", chat.session))
        assert all(words in complete.text for words in ("task complete", "The report is ready.", "exited normally"))
