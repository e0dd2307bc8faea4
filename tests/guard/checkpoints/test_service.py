"""Turns that do not wait for a slow checkpoint, and turns that overlap."""

import subprocess
import sys

import pytest

from handrail.guard.checkpoints import worker
from tests.guard.checkpoints.rig import Brake

FILES = {"top": "top", "slow/x": "x", "slow/far/edited": "1", "slow/far/moved": "2", "slow/far/untouched": "3"}


@pytest.fixture
def hasty(make_rig):
    rig = make_rig(wait_ms=0)
    rig.write(FILES)
    rig.next_tick()
    return rig


def overrun(rig, monkeypatch):
    """Begin a turn, and go on while its first checkpoint is held up short of `slow/far`."""
    brake = Brake(monkeypatch, rig.folder / "slow")
    rig.run(rig.checkpoints.begin_turn(rig.workspace, "s"))
    rig.eventually(brake.reached.is_set)
    rig.ready()
    return brake


def finish(rig, brake):
    brake.lifted.set()
    rig.end()
    rig.eventually(lambda: rig.history()[0].reason.en, lambda reason: "has not ended" not in reason)
    rig.eventually(rig.status, lambda status: "not finished" not in status)


def test_nothing_is_deleted_because_the_first_checkpoint_had_not_reached_it(hasty, monkeypatch):
    brake = overrun(hasty, monkeypatch)
    hasty.shell("echo agent | tee top slow/far/edited; mv slow/far/moved here")
    finish(hasty, brake)
    report = hasty.undo()
    names = ("top", "here", "slow/far/edited", "slow/far/untouched")
    assert [hasty.text(name) for name in names] == ["top", "2", "agent\n", "3"]
    assert "slow/far/edited: not covered" in report
    assert "here: may have been moved" in report


def test_named_paths_are_saved_ahead_of_the_rest(hasty, monkeypatch):
    brake = overrun(hasty, monkeypatch)
    brake.lifted.set()
    hasty.ready("slow/far/edited")
    hasty.write({"slow/far/edited": "agent"})
    assert hasty.secure("slow/far/moved") == []
    (hasty.folder / "slow/far/moved").unlink()
    finish(hasty, brake)
    hasty.undo()
    assert {name: hasty.text(name) for name in FILES} == FILES


def test_a_slow_rescan_does_not_restore_a_version_older_than_the_turn(make_rig, hasty, monkeypatch):
    yesterday = make_rig()
    with yesterday.turn():
        pass
    hasty.write({"slow/far/edited": "person", "slow/far/own": "person"})
    hasty.next_tick()
    brake = overrun(hasty, monkeypatch)
    hasty.shell("echo ' agent' >> slow/far/edited; rm slow/far/moved")
    finish(hasty, brake)
    hasty.undo()
    assert [hasty.text(f"slow/far/{name}") for name in ("edited", "own", "moved")] == ["person agent\n", "person", "2"]


def test_a_stuck_workspace_holds_up_neither_its_calls_nor_another_workspace(hasty, monkeypatch):
    monkeypatch.setattr(worker, "_URGENT", 0.01)
    brake = overrun(hasty, monkeypatch)
    assert hasty.secure("top") == ["top"]
    other = hasty.root / "other"
    other.mkdir()
    hasty.run(hasty.checkpoints.begin_turn(str(other), "t"))
    hasty.eventually(lambda: hasty.checkpoints.status(str(other)).en, lambda status: "cover 1 files" in status)
    finish(hasty, brake)


def test_overlapping_conversations_each_have_their_turn(rig):
    rig.begin("one")
    rig.write({"first": "1"})
    with rig.turn("two"):
        rig.write({"second": "2"})
    rig.write({"third": "3"})
    rig.end("one")
    second, first = rig.history()
    assert "Another conversation" in rig.undo(second.id)
    assert sorted(rig.picture()) == ["first", "third"]
    rig.undo(first.id)
    assert rig.picture() == {}


def test_nothing_heavy_is_imported_before_the_first_turn():
    heavy = "{'sqlite3', 'zstandard', 'inotify_simple', 'psutil'}"
    script = f"import sys, handrail.guard.checkpoints; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
