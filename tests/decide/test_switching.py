"""The earlier plugin's settings, carried over as docs/switching.md says."""

import json
import re
from pathlib import Path

from handrail.decide.settings import DecideSettings, read_settings

EARLIER_DEFAULTS = {
    "backend": "typesafe",
    "protocol": "focused",
    "controlledThreshold": 0.9,
    "routeTimeoutMs": 2500,
    "decisionTimeoutMs": 8000,
    "onGateFailure": "escalate",
    "maxDecisionsPerSession": 200,
    "maxGateDecisionsPerSession": 50,
}


def test_its_defaults_become_ours(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/switching.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \| (?:Drop|Rename it to `(\w+)`)", manual, re.MULTILINE)
    fates = {key: new for keys, new in rows for key in re.findall(r"`(\w+)`", keys)}
    carried = {fates.get(key, key): value for key, value in EARLIER_DEFAULTS.items() if fates.get(key, key)}
    (tmp_path / "jev.config.json").write_text(json.dumps(carried))
    assert read_settings(tmp_path).model_dump() == DecideSettings().model_dump()
