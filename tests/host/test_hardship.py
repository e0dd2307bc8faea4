"""A full disk, a read-only home, a clock that jumps and `kill -9`, with every feature on."""

import random
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from handrail.core.support.files import write_atomically
from handrail.dsh.launch import LAUNCHED_ID
from handrail.dsh.rpc import RpcError
from handrail.rehearsal import Call
from tests.host.desk import code_in, hand, restart_sidecar
from tests.host.harness import code_of, rule_of
from tests.host.whole import (
    RULES,
    descendants,
    do_work,
    logs,
    require_ended,
    require_gated,
    require_sound,
    stored,
    surroundings,
    work,
    worker,
)
from tests.mounts import hanging, mount, passed_with_its_own_mounts, waiting_for_a_mount
from tests.site import HOME, Reply
from tests.waiting import eventually
from tests.world import World

HOUR, YEAR = 3600, 365 * 86_400


@pytest.fixture
def around(tmp_path_factory):
    """In a folder with a short name, since Chromium's socket lies below it."""
    with surroundings(tmp_path_factory.mktemp("hard")) as around:
        yield around


@contextmanager
def full(home):
    mount("-o", "remount,size=8m", home)
    with suppress(OSError), (home / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**20))
    yield
    (home / "filler").unlink()
    mount("-o", "remount,size=256m", home)


@contextmanager
def read_only(home):
    """It is made ready at another place, since a mount on which a file is being written cannot become read-only."""
    (aside := home.with_name("read-only")).mkdir(exist_ok=True)
    mount("--rbind", home, aside)
    mount("-o", "remount,bind,ro", aside)
    mount("--move", aside, home)
    yield
    subprocess.run(["umount", "--lazy", home], check=True)


def attempt(chat, *steps):
    """The results of a turn that the host may not finish."""
    script = chat.dsh.model.script(*steps)
    with suppress(RpcError):
        chat.say(script.prompt)
    return script.results


def test_a_full_disk_and_a_read_only_home(request, tmp_path):
    if passed_with_its_own_mounts(request, tmp_path):
        return
    (home := tmp_path / "用户 home/.dsh").mkdir(parents=True)
    mount("-t", "tmpfs", "-o", "size=256m", "tmpfs", home)
    with surroundings(tmp_path) as around, around.host() as dsh:
        # The host ends a turn that it cannot log, so the trouble starts while the model is answering.
        for trouble in (full, read_only):
            do_work(chat := worker(dsh), "before")
            with ExitStack() as stack:
                attempt(chat, lambda trouble=trouble: stack.enter_context(trouble(home)) or work("during"))
                done = dsh.cli("run", "Hello", cwd=chat.workspace)
                assert (done.returncode > 0, "Traceback" in done.stderr) == (True, False), done.stderr
            require_gated(home, chat)

        # With its logs on another disk it goes on, and only Handrail is in trouble.
        mount("--bind", shutil.copytree(home / "sessions", tmp_path / "sessions"), home / "sessions")
        around.configure("agent-guard", snapshotMinIntervalMs=0, keepRecent=3)
        for trouble in (full, read_only):
            do_work(chat := worker(dsh), "before")
            earlier = logs(home)
            with trouble(home):
                for number in range(4):
                    results = chat.turn(work(number)).results
                assert list(map(rule_of, results[:6])) == [*RULES[:5], "journal-unwritable"]
                assert not (chat.workspace / "3.desk").exists()
                around.lark.wait_for("cannot write to its disk", "disk is full")
                eventually(lambda chat=chat: "undo may not take back all of the latest turn" in chat.history)
                assert "CANNOT BE WRITTEN" in chat.command("/guard status")
                restart_sidecar(dsh)
                assert "Requests cannot be stored" in chat.call("rm -r kept").text
                assert (chat.workspace / "kept").exists()
            do_work(after := worker(dsh), "after")
            around.lark.wait_for("task complete", after.session)
            after.command("/guard undo --yes")
            assert [file.name for file in after.workspace.iterdir()] == ["kept"]
            assert len(stored(home, "hashes.sha256")) == len(list(home.glob("agent-guard/snapshots/*"))) >= 3
            require_gated(home, chat)
            require_sound(home, earlier)
        assert "Traceback" not in dsh.log


def test_a_mount_that_hangs_stalls_only_the_calls_that_touch_it(request, tmp_path):
    if passed_with_its_own_mounts(request, tmp_path):
        return
    with surroundings(tmp_path) as around, around.host() as dsh, ThreadPoolExecutor(16) as pool:
        share = dsh.user_home / "share"
        (share / "project").mkdir(parents=True)
        do_work(resident := worker(dsh, share / "project"), "before")
        World(dsh.user_home, tmp_path).register(resident.workspace)
        calls = [
            Call.bash("rm -r ~/share/old"),
            Call.bash("rm -r ~/share/*.tmp"),
            hand("read_file", file_path=str(share / "notes.txt")),
            hand("write_file", file_path=str(share / "notes.txt"), content=""),
        ] * 2
        visitors, chat, sidecar = [worker(dsh) for _ in calls], worker(dsh), dsh.sidecar
        with hanging(share):
            stalled = [pool.submit(attempt, *pair) for pair in zip(visitors, calls, strict=True)]
            eventually(lambda: waiting_for_a_mount(sidecar), lambda count: count >= len(calls))
            stalled.append(pool.submit(attempt, resident, Call.bash("ls")))
            do_work(chat, "meanwhile")
            assert not any(turn.done() for turn in stalled)
        wait(stalled)
        assert dsh.sidecar == sidecar
        require_gated(dsh.home, chat)


@pytest.mark.long
def test_a_clock_that_jumps(around, tmp_path):
    def jump(seconds):
        write_atomically(offset, str(seconds).encode())

    python, offset, here = tmp_path / "python", tmp_path / "offset", Path(__file__).parent
    python.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", str(here / "skewed.py")])} "$@"\n')
    python.chmod(0o755)
    jump(0)
    around.configure("lark-notify", debounceMs=1)
    plugin = {"id": "clock", "name": str(here / "clock.mjs")}
    rows = [{"id": LAUNCHED_ID, "config": {"python": str(python)}}, {"insert": [plugin]}]
    with around.host(env={"CLOCK_OFFSET": str(offset)}, rows=rows) as dsh:
        idle, *others, chat = (worker(dsh) for _ in range(4))
        for conversation in (idle, *others, chat):
            do_work(conversation, "first")
        code, earlier = code_of(chat.call("rm -r kept")), logs(dsh.home)

        jump(YEAR)
        do_work(worker(dsh), "in-a-year")
        chat.turn(Call.write("later.md", ""), "Said in a year.")
        around.lark.wait_for("Said in a year.")
        assert chat.say(f"/guard allow {code}").end == "refused"
        assert code_in(chat.call(hand("write_file", file_path="ungated", content=""))) == "grant-expired"

        permission = chat.turn(prompt="You may delete the folder.")
        withdrawal = chat.turn(Call.write("a.md", ""), lambda: jump(-YEAR) or Call.write("b.md", ""), prompt="Wait.")
        chat.command("/guard undo --yes")
        assert sorted(file.name for file in chat.workspace.glob("*.md")) == ["later.md"]
        last = chat.turn(Call.bash("rm -r kept"), prompt="Keep the folder.")
        assert around.typesafe.received[-1].said[-3:] == [permission.prompt, withdrawal.prompt, last.prompt]
        assert chat.say(f"/guard allow {code}").end == "refused"
        do_work(worker(dsh), "a-year-ago")
        chat.turn("Said a year ago.")
        around.lark.wait_for("Said a year ago.")

        jump(0)
        assert code_in(chat.call(hand("write_file", file_path="revived", content=""))) == "grant-expired"
        require_gated(dsh.home, idle, chat)
        require_sound(dsh.home, earlier)
        assert chat.command("/guard checkpoints").count("start of a turn") >= 3
        idle.command("/guard undo --yes")
        assert [file.name for file in idle.workspace.iterdir()] == ["kept"]
        assert "Traceback" not in dsh.log


@pytest.mark.long
def test_kill_9_at_random_points(around, size):
    """Each host loses its sidecar a few times while three conversations work, and is then killed too."""
    chance, chats, earlier = random.Random(9), [], {}
    for _ in range(size(1, 4)):
        with around.host() as dsh, ThreadPoolExecutor() as pool:
            chats += (busy := [worker(dsh) for _ in range(3)])
            do_work(busy[0], "first")
            for kill in range(kills := size(3, 6)):
                eventually(lambda: busy[0].say("/guard status").text)
                victim = psutil.Process(dsh.driver.pid) if kill == kills - 1 else dsh.sidecar
                turns = [pool.submit(attempt, chat, work(f"a{kill}"), work(f"b{kill}")) for chat in busy]
                time.sleep(chance.uniform(0, 0.8))
                earlier = logs(dsh.home)
                victim.kill()
                wait(turns)
        require_gated(around.home, *chats)
        require_sound(around.home, earlier)
    first = dsh.cli("checkpoints", cwd=busy[0].workspace).stdout.splitlines()[-2].split()[0]
    assert dsh.cli("undo", first, "--yes", cwd=busy[0].workspace).returncode == 0
    assert list(busy[0].workspace.glob("first.*")) == []


def test_a_killed_host_leaves_no_browser_or_command_behind(around):
    around.site.pages["/slow"] = Reply(HOME, delay=120)
    before = descendants()
    with around.host() as dsh, ThreadPoolExecutor() as pool:
        chat = dsh.chat()
        pool.submit(around.browse, dsh.chat(), "/slow")
        eventually(lambda: around.site.calls)
        pool.submit(chat.call, "touch started; sleep 120")
        eventually((chat.workspace / "started").exists)
        assert len(descendants() - before) > 5
        psutil.Process(dsh.driver.pid).kill()
    require_ended(before)
