"""The engine with no host: whatever a driver does, the ledger alone gives the results."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from handrail.testing.store.history import History, publish
from tests.testing.driving import MOVES, WELL, drive


@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from([*MOVES, None])), max_size=3))
def test_only_a_run_that_did_everything_passes(site, slips):
    moves = list(WELL)
    for position, move in slips:
        moves[position : position + (move is None)] = [move] if move else []
    site.received.clear()
    with tempfile.TemporaryDirectory() as folder:
        run = drive(Path(folder), site, moves)
        (live,), (recorded,) = run.results.instances, History(run.folder).instances()
        run.claim.give_up()
    if live.ended:
        assert recorded.model_dump(exclude={"started", "ended"}) == live.model_dump(exclude={"started", "ended"})
    else:
        assert recorded.status == "ERROR"
    if recorded.status == "PASS":
        assert (site.calls[0], len(site.calls), "bind" in moves) == ("GET /item", 2, True)
    assert slips or recorded.status == "PASS"


def forge(lines):
    position = next(at for at, line in enumerate(lines) if '"check.evaluated"' in line)
    lines[position] = lines[position].replace('"FAIL"', '"PASS"')


DAMAGE = {
    "a forged verdict": (forge, "damaged at line"),
    "a gap": (lambda lines: lines.pop(5), "damaged at line 6"),
    "a garbled line": (lambda lines: lines.insert(3, "\0\0\n"), "damaged at line 4"),
    "nothing": (list.clear, "damaged at line 1"),
    "a newer format": (lambda lines: lines.insert(0, json.dumps({"version": 3}) + "\n"), "newer Handrail"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_ledger_is_refused(tmp_path, site, damage):
    run, (spoil, words) = drive(tmp_path, site, ["define", "bind", "miss", "finish"]), DAMAGE[damage]
    lines = (run.folder / "events.jsonl").read_text().splitlines(keepends=True)
    spoil(lines)
    (run.folder / "events.jsonl").write_text("".join(lines))
    with pytest.raises(UserError, match=words):
        publish(run.folder)


def test_altered_evidence_is_refused(tmp_path, site):
    run = drive(tmp_path, site, WELL)
    next(run.folder.glob("evidence/*")).write_text("{}")
    with pytest.raises(UserError, match="recorded hash"):
        publish(run.folder)


def test_records_are_for_their_owner_only(tmp_path, site):
    run = drive(tmp_path, site, WELL)
    run.seal()
    assert [path.name for path in run.folder.rglob("*") if path.stat().st_mode & 0o077] == []
