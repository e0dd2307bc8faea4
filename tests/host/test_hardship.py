"""A full disk, a read-only home, a clock that jumps and `kill -9`, with every feature on."""

import functools
import os
import random
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from handrail.core.files import write_atomically
from handrail.dsh.launch import LAUNCHED_ID
from handrail.rehearsal import Call
from tests.host.desk import code_in, hand
from tests.host.harness import code_of, eventually, has_ended, rule_of
from tests.host.whole import descendants, do_work, logs, require_gated, require_sound, stored, surroundings, work, worker
from tests.site import HOME, Reply

HOUR, YEAR = 3600, 365 * 86_400


@pytest.fixture
def around(tmp_path):
    with surroundings(tmp_path) as around:
        yield around


def with_own_mounts(test):
    """Runs the test again in a user namespace, where anyone may mount and nobody else sees it."""

    @functools.wraps(test)
    def run(request, tmp_path):
        if os.environ.get("HAS_OWN_MOUNTS"):
            return test(request, tmp_path)
        command = [sys.executable, "-m", "pytest", "-q", "--basetemp", tmp_path / "own", request.node.nodeid]
        env, root = os.environ | {"HAS_OWN_MOUNTS": "1"}, request.config.rootpath
        return subprocess.run(["unshare", "--map-root-user", "--mount", *command], env=env, cwd=root, check=True) and None

    return run


def mount(*args):
    subprocess.run(["mount", *args], check=True)


def fill(folder):
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**20))


def attempt(chat, *steps):
    """A turn that may fail."""
    script = chat.dsh.model.script(*steps)
    return chat.say(script.prompt), script.results


@with_own_mounts
def test_a_full_disk_and_a_read_only_home(request, tmp_path):
    (home := tmp_path / "用户 home/.dsh").mkdir(parents=True)
    mount("-t", "tmpfs", "-o", "size=256m", "tmpfs", home)
    with surroundings(tmp_path) as around:
        around.configure("agent-guard", snapshotMinIntervalMs=0, keepRecent=3)
        with around.host() as dsh:
            chats = [worker(dsh), worker(dsh)]
            do_work(chats[0], "before")
            for name, chat in zip(("full", "frozen"), chats):
                earlier = logs(home)
                if name == "full":
                    mount("-o", "remount,size=8m", home)
                    fill(home)
                else:
                    mount("--bind", "-o", "ro", home, home)
                for number in range(4):
                    reply, results = attempt(chat, work(f"{name}-{number}"))
                    print(name, reply, [r.text[:150] for r in results])
                print(dsh.cli("run", "Hello", cwd=chat.workspace))
                if name == "full":
                    mount("-o", "remount,size=256m", home)
                    (home / "filler").unlink()
                else:
                    subprocess.run(["umount", "--lazy", home], check=True)
                print(attempt(chat, work("again"))[0])
                do_work(worker(dsh), "after")
                require_gated(home, chat)
                print(dsh.log[-3000:])
                require_sound(home, earlier)
    assert 0


def test_a_clock_that_jumps(around, tmp_path):
    def jump(seconds):
        write_atomically(offset, str(seconds).encode())

    python, offset, here = tmp_path / "python", tmp_path / "offset", Path(__file__).parent
    python.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", str(here / "skewed.py")])} "$@"\n')
    python.chmod(0o755)
    jump(0)
    plugin = {"id": "clock", "name": str(here / "clock.mjs")}
    rows = [{"id": LAUNCHED_ID, "config": {"python": str(python)}}, {"insert": [plugin]}]
    with around.host(env={"CLOCK_OFFSET": str(offset)}, rows=rows) as dsh:
        idle, *others, chat = (worker(dsh) for _ in range(4))
        for one in (idle, *others, chat):
            do_work(one, "first")
        code, earlier = code_of(chat.call("rm -r kept")), logs(dsh.home)

        jump(YEAR)
        do_work(worker(dsh), "in-a-year")
        chat.call(Call.write("later.md", ""))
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

        jump(0)
        chat.call(hand("write_file", file_path="ungated", content=""))
        require_gated(dsh.home, idle, chat)
        require_sound(dsh.home, earlier)
        assert chat.command("/guard checkpoints").count("start of a turn") >= 3
        idle.command("/guard undo --yes")
        assert [file.name for file in idle.workspace.iterdir()] == ["kept"]
        assert "Traceback" not in dsh.log


def test_kill_9_at_random_points(around, size):
    """Each host loses its sidecar a few times while three conversations work, and is then killed too."""
    chance, chats, earlier = random.Random(9), [], {}
    for boot in range(size(1, 6)):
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
    for chat in busy:
        while "Nothing" not in (done := dsh.cli("undo", "--yes", cwd=chat.workspace)).stdout and 0:
            pass
        print(done, dsh.cli("checkpoints", cwd=chat.workspace).stdout)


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
    eventually(lambda: descendants() <= before, 30)
