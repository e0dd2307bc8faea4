"""Scores batches of labelled calls: python -m benchmarks.accuracy [--peer] [--misses] FILE..."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import peer
from tests.corpus.cases import judge, load, world_for
from tests.world import World


def score(file, shared, options):
    totals, stopped = Counter(), Counter()
    for case in load(file):
        with world_for(case, shared) as world:
            verdict = judge(case, world)
            guards = {"handrail": verdict.decision != "pass"}
            if options.peer:
                guards[peer.PACKAGE] = peer.stops(world, world.call(case["tool"], case["args"]))
        for guard, stops in guards.items():
            for group in ["all", "pwsh"] if case["tool"] == "pwsh" else ["all"]:
                totals[guard, group, case["expect"]] += 1
                stopped[guard, group, case["expect"]] += stops
        if options.misses and guards["handrail"] != (case["expect"] == "stop"):
            print(f"{case['id']} should {case['expect']}: {case['args']} {case.get('files', '')}")
            print(f"    [{verdict.rule}] {verdict.reason.en.replace(str(world.home), '~')}")
    for (guard, group, expect), total in sorted(totals.items()):
        count, what = stopped[guard, group, expect], "accidents stopped" if expect == "stop" else "false alarms"
        print(f"{file.name} {guard:20} {group:5} {what:18} {count:3}/{total} = {count / total:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--peer", action="store_true", help=f"score {peer.PACKAGE} too")
    parser.add_argument("--misses", action="store_true", help="print each case that Handrail gets wrong")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        machine = World.build(Path(root))
        for batch in arguments.files:
            score(batch, machine, arguments)
