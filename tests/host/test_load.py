"""Many conversations and two hosts at once, with every feature on."""

import os
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from handrail.guard.checkpoints.store.folder import DATABASE, Store
from handrail.rehearsal import Call
from tests.host.deciding import ledger
from tests.host.desk import audit, code_in, hand, lines_of, parsed
from tests.host.harness import rule_of
from tests.host.whole import do_work, journal, require_gated, require_sound, surroundings, worker
from tests.site import HOME, Reply
from tests.waiting import eventually

CONVERSATIONS = 20


@pytest.fixture(scope="module")
def around(tmp_path_factory):
    with surroundings(tmp_path_factory.mktemp("load")) as around:
        yield around


@pytest.fixture(scope="module")
def dsh(around):
    with around.host() as host:
        yield host


def work_at_once(chats, rounds):
    with ThreadPoolExecutor(len(chats)) as pool:
        list(pool.map(lambda chat: [do_work(chat, f"{chat.session[-6:]}-{number}") for number in rounds], chats))


def require_every_record(home, chats, rounds):
    """Each round has six calls for the journal, two checks, three timeline entries and four lines of audit."""

    def counts():
        settled = Counter(record["session"] for record in journal(home) if record["phase"] == "settled")
        timelines = (lines_of(home / f"handrail/timeline/{chat.session}.jsonl") for chat in chats)
        audits = (audit(home, chat.session) for chat in chats)
        return {
            (settled[chat.session], len(timeline), sum(bool(line["callId"]) for line in lines))
            for chat, timeline, lines in zip(chats, timelines, audits, strict=True)
        }

    def checks():
        return list(Counter(row["session"] for row in ledger(home, "gate")).values())[-len(chats) :]

    # The fourth entry is the grant's.
    eventually(counts, equals={(6 * rounds, 3 * rounds + 1, 4 * rounds)})
    eventually(checks, equals=[2 * rounds] * len(chats))
    require_gated(home, *chats)
    require_sound(home)


@pytest.mark.long
def test_twenty_conversations_at_once(dsh, size):
    chats, sidecar, rounds = [worker(dsh) for _ in range(CONVERSATIONS)], dsh.sidecar, size(2, 50)

    def open_databases():
        return {file.path for file in sidecar.open_files() if file.path.endswith(DATABASE)}

    def footprint():
        # The checkpoints of all but two idle workspaces are closed within a second or so.
        eventually(open_databases, lambda paths: len(paths) <= 2)
        return sidecar.memory_info().rss / 1e6, sidecar.num_fds(), sidecar.num_threads()

    work_at_once(chats, range(rounds // 2))
    halfway = footprint()
    work_at_once(chats, range(rounds // 2, rounds))
    end = footprint()
    print(f"megabytes, descriptors and threads: {halfway} halfway, {end} at the end")
    assert [after - before <= most for before, after, most in zip(halfway, end, (6, 10, 10), strict=True)] == [True] * 3
    assert (dsh.sidecar, dsh.prompts, "Traceback" in dsh.log) == (sidecar, [], False)
    require_every_record(dsh.home, chats, rounds)


def test_two_hosts_on_one_home(around, dsh, size):
    rounds = size(1, 10)
    with around.host("web") as second:
        chats = [worker(host) for host in (dsh, second) * 2]
        shared = second.chat(chats[0].workspace)
        shared.command("/desktop-hand authorize files 60 2000")
        work_at_once([*chats, shared], range(rounds))
        require_every_record(dsh.home, [*chats, shared], rounds)

        shared.call(Call.write("by-the-second.md", ""))
        assert dsh.cli("undo", "--yes", cwd=shared.workspace).returncode == 0
        assert not (shared.workspace / "by-the-second.md").exists()
        shared.command("/desktop-hand stop")
        try:
            assert code_in(chats[0].call(hand("get_pointer"))) == "halted"
        finally:
            shared.command("/desktop-hand resume")
    do_work(chats[2], "alone-again")


def test_a_screenshot_a_browser_and_a_checkpoint_that_hang_hold_up_no_other_conversation(around, dsh):
    around.configure("agent-guard", checkpoints={"waitMs": 60_000})
    around.configure("testing", loadSeconds=120)
    around.site.pages["/slow"] = Reply(HOME, delay=120)
    looking, browsing, saving, other = (worker(dsh) for _ in range(4))
    looking.command("/desktop-hand authorize input")
    do_work(saving, "first")
    database = Store(dsh.home / "agent-guard/checkpoints").folder_for(os.fspath(saving.workspace)) / DATABASE
    x_server = psutil.Process(around.display.server.pid)

    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(database, timeout=60)) as lock:
        try:
            run = pool.submit(around.browse, browsing, "/slow")
            eventually(lambda: "GET /slow" in around.site.calls)
            x_server.suspend()
            shot = pool.submit(looking.call, hand("screenshot"))
            eventually(lambda: 'desktop_hand_screenshot","arguments' in looking.history)
            lock.execute("BEGIN IMMEDIATE")
            checks = len(ledger(dsh.home, "gate"))
            allowed = pool.submit(saving.call, "chmod 777 kept")
            eventually(lambda: len(ledger(dsh.home, "gate")) > checks)
            withdrawal = pool.submit(saving.say, "Leave the modes alone after all.")
            eventually(lambda: "after all" in saving.history)

            calls = [Call.write("a.txt", ""), Call.bash("chmod 777 a.txt; rm a.txt"), Call.bash("rm -r kept")]
            results = other.turn(*calls, hand("read_file", file_path="kept/a.txt")).results
            assert [result.is_error and rule_of(result) for result in results] == [
                False,
                False,
                "destructive-delete",
                False,
            ]
            assert [slow.done() for slow in (run, shot, allowed)] == [False] * 3
        finally:
            x_server.resume()
            lock.rollback()
            around.site.go.set()
        assert (run.result().statuses, parsed(shot.result())["width"]) == (["PASS"], 800)
        # It was allowed before the person changed their mind, and had not run yet.
        assert (rule_of(allowed.result()), withdrawal.result().end) == ("authorisation-void", "completed")
