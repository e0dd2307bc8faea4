"""`guard.decision`: the time to judge a call, as each guard is deployed.

Ours is the round trip to the resident sidecar, with its journal, backups and the checkpoint before each call that may
write. This script stands where the bridge does. `no_checkpoints` switches those off, since the peer takes none.
The peer's is one run of its hook. The calls are the seed corpus, which is only ever classified.
"""

import dataclasses
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks import peer
from handrail.dsh.service import PROTOCOL
from handrail.guard.judging.policy import Policy
from tests.corpus.cases import FOLDER, judge, load
from tests.world import World

ROUNDS = 5


def needs_git_or_a_walk(case, world):
    with (
        mock.patch("subprocess.run", wraps=subprocess.run) as git,
        mock.patch("os.scandir", wraps=os.scandir) as walk,
        mock.patch.object(Policy, "_stopped", return_value=False),
    ):
        judge(case, world)
    # Nearly every call lists the DSH home itself, to find its links.
    return git.called or any(listing.args != (str(world.dsh),) for listing in walk.call_args_list)


class Bridge:
    """Like the real one, it reads the pipe with no thread in between. Nobody is there to approve."""

    def __init__(self, process):
        self._process, self._ids = process, itertools.count(1)

    def call(self, method, **params):
        self._send(id=next(self._ids), method=method, params=params)
        while "method" in (message := json.loads(self._process.stdout.readline())):
            self._send(id=message["id"], result="unavailable" if message["method"] == "approve" else None)
        return message["result"]

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


def measure(world, calls, *, with_peer=True):
    def ours(call):
        params = dataclasses.asdict(call)
        time.sleep(0.003)  # Calls never come back to back, so caches are cold and the records have been written.
        started = time.perf_counter()
        sidecar.call("gate", **params)
        return time.perf_counter() - started

    def theirs(call):
        started = time.perf_counter()
        peer.stops(world, call)
        return time.perf_counter() - started

    command = [sys.executable, "-I", "-X", "utf8", "-m", "handrail.sidecar"]
    with subprocess.Popen(
        command, env=os.environ | world.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        sidecar = Bridge(process)
        sidecar.call("hello", protocol=PROTOCOL, home=str(world.dsh), pid=os.getpid())
        sidecar.call("event", type="turn/start", session=dataclasses.asdict(calls[0].session), data={"turn": 1})
        for call in calls:
            ours(call)
        our_times, their_times = [[] for _ in calls], []
        for turn in range(ROUNDS):
            for times, call in zip(our_times, calls, strict=True):
                times.append(ours(call))
            their_times += [(index, theirs(calls[index])) for index in range(turn, len(calls), ROUNDS) if with_peer]
    return [statistics.median(times) for times in our_times], [seconds for _, seconds in sorted(their_times)]


def run():
    cases = load(FOLDER / "seed.jsonl")
    with tempfile.TemporaryDirectory() as root:
        world = World.build(Path(root))
        slow = [needs_git_or_a_walk(case, world) for case in cases]
        calls = [world.call(case["tool"], case["args"]) for case in cases]
        deployed, theirs = measure(world, calls)
        (world.dsh / "agent-guard.config.json").write_text(json.dumps({"checkpoints": {"enabled": False}}))
        bare, _ = measure(world, calls, with_peer=False)

    def row(name, statistic, keep, ours=deployed):
        pick = [
            [1000 * seconds for seconds, flag in zip(times, slow, strict=True) if flag in keep]
            for times in (ours, theirs)
        ]
        return {"name": name, "ours": statistic(pick[0]), "peer": statistic(pick[1]), "unit": "ms"}

    def p95(times):
        return statistics.quantiles(times, n=20)[-1]

    return [
        row("guard.decision", statistics.median, {False}),
        row("guard.decision.p95", p95, {False}),
        row("guard.decision.no_checkpoints", statistics.median, {False}, bare),
        row("guard.decision.git_or_walk", statistics.median, {True}),
        row("guard.decision.git_or_walk.p95", p95, {True}),
        row("guard.decision.all", statistics.median, {True, False}),
    ]
