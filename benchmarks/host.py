"""`host.boot` and `host.turn`: DSH with every feature of Handrail on against bare DSH, both with the scripted model."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from handrail.dsh.driver import drive
from handrail.dsh.launch import Launch
from handrail.rehearsal import Call, ScriptedModel
from tests.display import Display
from tests.lark import Lark
from tests.typesafe import TypeSafe
from tests.world import write_files

BOOTS = 25
TURNS = 11
CALLS = 200


def first_answer(argv, env, workspace):
    started = time.perf_counter()
    with subprocess.Popen(argv, env=env, cwd=workspace, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        answer = process.stdout.readline()
        seconds = time.perf_counter() - started
    assert answer.strip() == b"Hello.", answer
    return seconds


def boot(root, model, env):
    """`handrail run` against the wheel's own `dsh headless`, from starting the command to its printed answer."""
    programs, launch = Path(sys.executable).parent, Launch(root / "boot", "headless", env=env, with_bridge=False)
    commands = {"ours": [programs / "handrail", "run"], "peer": [programs / "dsh", *launch.argv()[1:]]}
    (workspace := root / "empty").mkdir()
    times, request = {side: [] for side in commands}, {}
    for _ in range(BOOTS + 1):
        for side, command in commands.items():
            script = model.script("Hello.")
            times[side].append(first_answer([*command, script.prompt], launch.environment(), workspace))
            request[side] = len(json.dumps(script.last_request, ensure_ascii=False).encode()) / 1000
    return [
        {"name": "host.boot", **{side: statistics.median(taken[1:]) for side, taken in times.items()}, "unit": "s"},
        {"name": "host.boot.request", **request, "unit": "KB"},
    ]


def file_calls():
    for index in range(CALLS // 4):
        name = f"src/module_{index}.py"
        yield Call.write(name, f"value = {index}\n" * 40 + "# draft\n")
        yield Call("read", {"file_path": name})
        yield Call("edit", {"file_path": name, "old_string": "# draft", "new_string": "# final"})
        yield Call.write(name, f"value = {index + 1}\n" * 40)


async def timed_turn(host, model, workspace):
    workspace.mkdir()
    session, script = await host.open(workspace), model.script(*file_calls())
    started = time.perf_counter()
    await host.say(session, script.prompt)
    seconds = time.perf_counter() - started
    assert [result.is_error for result in script.results] == [False] * CALLS
    return seconds


async def turn(root, model, env):
    """One call to a model reply, in a fresh conversation each time."""
    async with (
        drive(Launch(root / "ours", "headless", env=env)) as ours,
        drive(Launch(root / "peer", "headless", env=env, with_bridge=False)) as bare,
    ):
        times = {"ours": [], "peer": []}
        for index in range(TURNS + 1):
            for side, host in (("ours", ours), ("peer", bare)):
                times[side].append(await timed_turn(host, model, root / f"{side}-{index}"))
        (sidecar,) = psutil.Process(ours.pid).children()
        memory = {"ours": sidecar.memory_info().rss / 1e6, "peer": psutil.Process(bare.pid).memory_info().rss / 1e6}
    return [
        {"name": "host.turn", **{side: statistics.median(taken[1:]) for side, taken in times.items()}, "unit": "s"},
        {"name": "host.idle_sidecar", **memory, "unit": "MB"},
    ]


def run():
    """`.fresh` is a home with no settings file, in which notices and decision mode are off."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        Lark() as lark,
        TypeSafe() as typesafe,
        Display(root := Path(os.path.realpath(folder))) as display,
    ):
        env = model.env | lark.env | typesafe.env | display.env
        for home in (root / "boot", root / "ours"):
            write_files(home, {"jev.config.json": '{"enabled": true}', "desktop-hand.config.json": "{}"})
            lark.configure(home)
        (root / "fresh").mkdir()
        fresh = boot(root / "fresh", model, model.env)[0] | {"name": "host.boot.fresh"}
        return [*boot(root, model, env), fresh, *asyncio.run(turn(root, model, env))]
