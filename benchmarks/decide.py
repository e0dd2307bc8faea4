"""`decide.requests`: main-model requests for an explicit file question, in decision mode and outside it."""

import asyncio
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from handrail.dsh.driver import drive
from handrail.dsh.launch import Launch
from handrail.rehearsal import Call, ScriptedModel
from tests.typesafe import TypeSafe

ROUNDS = 5
QUESTIONS = {
    "Which scripts does this project have?": "package.json",
    "这个项目有哪些依赖？": "package.json",
    "What does the README say about the licence?": "README.md",
    "src/config.py 里的端口是多少？": "src/config.py",
}


async def ask(host, model, workspace, preset, question):
    """The model is the best that there can be: it answers once it has seen the file, and reads it with no search."""
    name = QUESTIONS[question]

    def reply():
        has_seen = f"content of {name}" in json.dumps(script.last_request)
        return "The answer." if has_seen else Call("read", {"file_path": name})

    session, script = await host.open(workspace, preset), model.script(reply, reply, prompt=question)
    started = time.perf_counter()
    assert (await host.say(session, script.prompt)).text == "The answer."
    return script.requests, (time.perf_counter() - started) * 1000


async def measure(root, model, server):
    (workspace := root / "project").joinpath("src").mkdir(parents=True)
    for name in QUESTIONS.values():
        (workspace / name).write_text(f"content of {name}\n" * 100)
    launch = Launch(root / "home", "web", ["--no-open", "--port", "0"], env=model.env | server.env)
    taken = {"ours": [], "peer": []}
    async with drive(launch) as host:
        for question in [*QUESTIONS] * ROUNDS:
            for side, preset in (("ours", "jev"), ("peer", "standard")):
                taken[side].append(await ask(host, model, workspace, preset, question))
    assert server.received == []
    requests = {side: statistics.mean(count for count, _ in turns) for side, turns in taken.items()}
    times = {side: statistics.median(ms for _, ms in turns) for side, turns in taken.items()}
    return [
        {"name": "decide.requests", **requests, "unit": "requests"},
        {"name": "decide.turn", **times, "unit": "ms"},
    ]


def run():
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model, TypeSafe() as server:
        return asyncio.run(measure(Path(os.path.realpath(folder)), model, server))
