"""Calls that meet a slow checkpoint, and emptying the store."""

import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from handrail.guard.checkpoints import Call, recorder, worker
from handrail.guard.checkpoints.disk.tree import Tree
from handrail.guard.checkpoints.recorder import Recorder
from handrail.guard.checkpoints.turns import Turns
from tests.guard.checkpoints.rig import Brake, extend_deadlines

FILES = {"top": "top", "slow/x": "x", "slow/far/edited": "1", "slow/far/moved": "2", "slow/far/untouched": "3"}


@pytest.fixture
def hasty(rig):
    rig.write(FILES)
    rig.next_tick()
    return rig


@contextmanager
def overrun(rig, monkeypatch):
    """Begin a turn whose first checkpoint stops short of `slow/far`, and a call that is allowed to run all the same."""
    listed, names = [], Tree.names
    monkeypatch.setattr(Tree, "names", lambda tree, folder, most: listed.append(folder) or names(tree, folder, most))
    monkeypatch.setattr(recorder, "_SLICE", 0)
    with closing(Recorder(rig.cli._archive(rig.workspace), watch=False)) as sweeper:
        turns = Turns(sweeper)
        turns.begin("s")
        while "./slow" not in listed:
            assert sweeper.advance()
        monkeypatch.setattr(sweeper, "advance", lambda: True)
        assert turns.open(Call("c", "s"), 0).is_unfinished
        assert turns.open(Call("c", "s"), 0, regardless=True).held == set()
        yield
        turns.end("s", time.time_ns())
        while Recorder.advance(sweeper):
            pass


def test_nothing_is_deleted_because_the_first_checkpoint_had_not_reached_it(hasty, monkeypatch):
    with overrun(hasty, monkeypatch):
        hasty.shell("echo agent | tee top slow/far/edited; mv slow/far/moved here")
    report = hasty.undo()
    names = ("top", "here", "slow/far/edited", "slow/far/untouched")
    assert [hasty.text(name) for name in names] == ["top", "2", "agent\n", "3"]
    assert "slow/far/edited: not covered" in report
    assert "here: may have been moved" in report


def test_a_slow_rescan_does_not_restore_a_version_older_than_the_turn(hasty, monkeypatch):
    with hasty.turn():
        pass
    hasty.write({"slow/far/edited": "person", "slow/far/own": "person"})
    hasty.next_tick()
    with overrun(hasty, monkeypatch):
        hasty.shell("echo ' agent' >> slow/far/edited; rm slow/far/moved")
    hasty.undo()
    assert [hasty.text(f"slow/far/{name}") for name in ("edited", "own", "moved")] == ["person agent\n", "person", "2"]


def test_a_stuck_workspace_says_so_and_holds_up_no_other(hasty, monkeypatch):
    brake = Brake(monkeypatch, hasty.folder / "slow")
    monkeypatch.setattr(worker, "PATIENCE", 0)
    monkeypatch.setattr(worker, "_STUCK", 0.01)
    hasty.start()
    hasty.eventually(brake.reached.is_set)
    assert hasty.open().is_unfinished
    extend_deadlines(monkeypatch.setattr)
    (other := hasty.root / "other").mkdir()
    assert hasty.run(hasty.checkpoints.open_call(str(other), Call("c", "t"))).is_whole
    brake.lifted.set()


def test_emptying_the_store_leaves_no_copy_and_checkpoints_go_on(make_rig):
    rig, idle, busy = (make_rig(workspace=name, max_file_bytes=100) for name in ("project", "idle", "busy"))
    for each in (rig, idle):
        each.write({"secret": "hunter2" * 2, "large": "hunter2" * 20, "kept": "kept"})
        with each.turn():
            each.shell("rm secret large")
    idle.close()
    busy.begin()

    def copies():
        return [file for file in rig.store.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]

    assert len(copies()) >= 4
    assert rig.cli.clear() == [busy.workspace]
    assert (copies(), rig.history(), idle.history()) == ([], [], [])
    with rig.turn():
        rig.shell("rm kept")
    rig.undo()
    assert rig.text("kept") == "kept"


def test_nothing_heavy_is_imported_before_the_first_turn():
    heavy = "{'sqlite3', 'zstandard', 'inotify_simple', 'psutil'}"
    script = f"import sys, handrail.guard.checkpoints; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
