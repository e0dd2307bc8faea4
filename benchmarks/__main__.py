"""Runs the benchmarks. Each measures Handrail and its peer interleaved, and lower is better."""

import argparse
import importlib
import json

MODULES = {
    "host": ["host"],
    "guard": ["decision", "checkpoint", "scale"],
    "testing": ["flow", "replay", "suite"],
    "desktop": ["desktop"],
    "decide": ["decide"],
    "interfaces": ["interfaces"],
}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("feature", nargs="?", choices=MODULES)
parser.add_argument("--json", action="store_true")
options = parser.parse_args()

rows = []
for feature in [options.feature] if options.feature else MODULES:
    for module in MODULES[feature]:
        for row in importlib.import_module(f"benchmarks.{module}").run():
            rows.append(row)
            if not options.json:
                ours, peer, unit = row["ours"], row["peer"], row["unit"]
                ratio = (
                    f"{ours / peer:.2f}x the peer"
                    if ours > peer / 2
                    else f"{peer / ours:.1f}x less"
                    if ours
                    else "none"
                )
                print(f"{row['name']:48} ours {ours:9.2f} {unit:2}  peer {peer:9.2f} {unit:2}  {ratio}", flush=True)
if options.json:
    print(json.dumps(rows, indent=2))
