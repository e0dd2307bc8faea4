"""Real `kill -9`, and several processes on one store."""

import os
import random
import time

import pytest

from handrail.guard.checkpoints import recorder
from tests.guard.checkpoints.rig import many_files
from tests.systems import WINDOWS, WINE, posix_only
from tests.waiting import TIMEOUT, eventually

DIE_AT = """
real, calls = os.{call}, iter(range({count}))
def dying(*args, **options):
    if str(args[0]).startswith(rig.workspace) and next(calls, None) is None:
        os.kill(os.getpid(), 9)
    return real(*args, **options)
os.{call} = dying
"""
DAMAGE = "rm -r d0000 d0001 top; mkdir top; echo x | tee d0001 top/x d0002/*; chmod 700 d0003; mkdir -p new/deep"


@pytest.fixture
def project(rig):
    rig.write(many_files(200) | {"top": "top"})
    if not WINE:  # It cannot make a folder read-only.
        rig.shell("chmod 555 d0000")
    return rig


def killed(rig, script):
    with rig.child(script) as child:
        assert child.wait() == (9 if WINDOWS else -9)


def damage(rig):
    rig.shell("chmod 755 d0000; " + DAMAGE)


@pytest.mark.parametrize(
    ("call", "count"),
    [
        ("replace", 0),
        ("replace", 70),
        ("rmdir", 1),
        ("mkdir", 1),
        pytest.param("chmod", 151, marks=posix_only("it dies while it sets the modes of folders")),
    ],
)
def test_a_second_undo_finishes_one_that_was_killed(project, call, count):
    before = project.picture()
    with project.turn():
        damage(project)
    killed(project, "plan = rig.plan()" + DIE_AT.format(call=call, count=count) + "rig.cli.undo(plan)")
    assert project.picture() != before
    project.undo()
    assert project.picture() == before


def test_a_killed_undo_can_be_taken_back_and_the_next_turn_clears_its_draft(project):
    with project.turn():
        damage(project)
    after = project.picture()
    killed(project, "plan = rig.plan()" + DIE_AT.format(call="replace", count=70) + "rig.cli.undo(plan)")
    undo = project.history()[0].id
    assert [*project.folder.rglob(".handrail*")]
    with project.turn():
        assert not [*project.folder.rglob(".handrail*")]
    project.undo(undo)
    assert project.picture() == after


@pytest.mark.parametrize("seconds", [0, TIMEOUT], ids=["its start is stored", "nothing of it is stored"])
def test_a_turn_killed_during_its_last_checkpoint_is_undone(project, monkeypatch, seconds):
    monkeypatch.setattr(recorder, "_GRACE", 0)
    before = project.picture()
    work = f"rig.begin(); rig.shell('chmod 755 d0000; {DAMAGE}'); rig.next_heartbeat()\n"
    slices = f"recorder._SLICE = {seconds}; worker.Worker._is_wanted = lambda _: False"
    killed(project, work + slices + DIE_AT.format(call="open", count=30) + "rig.end()")
    project.next_tick()
    project.write({"own": "person"})
    project.undo()
    assert project.text("own") == "person"
    (project.folder / "own").unlink()
    assert project.picture() == before


def test_a_killed_first_checkpoint_never_makes_old_files_look_new(project):
    before = project.picture()
    slices = "import handrail.guard.checkpoints.recorder as r; r._SLICE = 0.001"
    killed(project, slices + DIE_AT.format(call="scandir", count=3) + "rig.begin()")
    assert "has not finished" in project.status()
    project.undo()
    assert project.picture() == before
    with project.turn():
        damage(project)
    project.undo()
    assert project.picture() == before


def test_a_turn_with_no_end_is_undone_up_to_when_it_died(project, monkeypatch):
    monkeypatch.setattr(recorder, "_GRACE", 0)
    work = "rig.begin(); rig.shell('rm -r d0001; echo agent | tee top made d0002/*')"
    killed(project, work + "; rig.next_heartbeat(); os.kill(os.getpid(), 9)")
    project.next_tick()
    project.write({"top": "person", "own/file": "person"})
    assert "interrupted" in project.undo()
    assert (project.text("top"), project.text("own/file")) == ("person", "person")
    assert all(project.text(name) == text for name, text in many_files(200).items())
    assert not (project.folder / "made").exists()


def test_what_a_turn_wrote_soon_after_its_last_heartbeat_is_undone_too(rig):
    killed(rig, "rig.begin(); rig.next_tick(); rig.write({'late': 'agent'}); os.kill(os.getpid(), 9)")
    assert rig.text("late") == "agent"
    rig.undo()
    assert rig.picture() == {}


def test_a_new_sidecar_takes_over_the_turn(project):
    before = project.picture()
    killed(project, "rig.begin(); rig.shell('rm -r d0001'); os.kill(os.getpid(), 9)")
    assert project.secure("top") == []
    project.shell("rm top")
    project.end()
    project.end()
    assert len(project.history()) == 1
    project.undo()
    assert project.picture() == before


def test_kills_at_random_moments_lose_nothing(rig, size):
    files = many_files(300)
    rig.write(files)
    before, chance = rig.picture(), random.Random(1)
    script = """
rig.begin(); rig.end(); print(flush=True)
os.dup2(1, 2)  # So that its shell holds the pipe too.
while True:
    with rig.turn():
        rig.shell("rm -r d0000; for f in d0001/*; do echo x >> $f; done; mkdir new; echo x > new/x")
    rig.undo()
"""
    for _ in range(size(2, 40)):
        with rig.child(script) as child:
            child.stdout.readline()
            time.sleep(chance.uniform(0, 0.3))  # It waits for nothing: any moment must do.
            child.kill()
            child.stdout.read()  # Ends when the shell that it started has ended too.
        rig.undo()
        assert rig.picture() == before


def test_two_sidecars_and_the_cli_share_one_workspace(rig, size):
    rig.write(many_files(size(500, 2000 if WINE else 20_000)))
    before, turns = rig.picture(), size(10, 20)
    # The files are empty, so that the other sidecar cannot see one half written and undo its turn to that state.
    script = f"""
for n in range({turns}):
    with rig.turn(str(os.getpid())):
        rig.write({{f"{{os.getpid()}}-{{n}}": ""}})
    assert "failed" not in rig.status()
rig.close()
"""
    with rig.child(script) as first, rig.child(script) as second:
        eventually(lambda: (rig.plan(), first.poll(), second.poll()), lambda seen: None not in seen, seconds=turns * 60)
        assert (first.wait(), second.wait()) == (0, 0)
    assert len(os.listdir(rig.folder)) == len({name.split("/")[0] for name in before}) + 2 * turns
    for checkpoint in rig.history():
        rig.undo(checkpoint.id)
    assert rig.picture() == before
