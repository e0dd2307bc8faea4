import os

import pytest

from tests.guard.checkpoints.rig import picture

STATE = (
    "git fsck --no-dangling 2>&1; git status --porcelain=v2 -b; git for-each-ref refs/heads refs/tags; git stash list"
)


@pytest.fixture
def project(rig):
    rig.write({"a": "a", "b": "b"})
    rig.shell("git init -qb main; git add .; git commit -qm Start; git branch side; echo 1 > b; git stash -q")
    return rig


def state(rig):
    return rig.shell(STATE), picture(rig.folder, skip=[".git"])


@pytest.mark.parametrize(
    "script",
    [
        "git checkout -qb new; echo 2 > a; git commit -qam Work; git branch -qD side; git branch side/two",
        "git stash pop -q; echo 3 > a; git stash -q; echo 4 > a; git stash -q",
        "git checkout -q --detach; git commit -q --allow-empty -m Loose; git pack-refs --all",
        "git init -q inner; cd inner; echo x > x; git add x; git commit -qm Start",
    ],
)
def test_it_is_undone_and_redone(project, script):
    before = state(project)
    with project.turn():
        project.shell(script)
    after = state(project)
    redo = project.undo().split()[-1]
    assert state(project) == before
    project.undo(redo)
    assert state(project) == after


@pytest.mark.parametrize(
    ("script", "since", "why"),
    [
        ("git stash pop -q", "git add b", None),
        ("git checkout -q side; echo 2 > a", "git commit -q --allow-empty -m Own", "heads/side has changed since"),
        ("git stash pop -q", "git reflog expire --expire=now --all; git gc -q --prune=now", "has deleted objects"),
        ("git checkout -q side; echo 2 > a", "git worktree add -q ../other main", "another work tree"),
        ("git checkout -q side; echo 2 > a", "touch .git/index.lock", "index.lock"),
    ],
)
def test_where_git_cannot_go_back_its_files_stay_too(project, script, since, why):
    with project.turn():
        project.shell(script)
    project.shell(since)
    later = state(project)
    report = project.undo()
    if why:
        assert (why in report, state(project)) == (True, later)
    else:
        assert project.shell("git show :b; git show stash:b") == "1\n1\n"


def test_a_commit_that_the_person_has_built_on_stays_and_its_files_go_back(project):
    with project.turn():
        project.shell("echo 2 > a; git commit -qam Agent")
    tip = project.shell("git commit -q --allow-empty -m Own; git rev-parse HEAD")
    assert ".git: heads/main has changed since" in project.undo()
    assert (project.shell("git rev-parse HEAD"), project.text("a")) == (tip, "a")


def test_a_repository_that_the_turn_made_stays_once_the_person_has_committed_to_it(rig):
    with rig.turn():
        rig.shell("git init -q")
    rig.next_tick()
    rig.shell("git commit -q --allow-empty -m Own")
    assert ".git: changed since" in rig.undo()


def test_a_clone_keeps_its_history_if_the_person_has_put_a_file_in_it(project):
    with project.turn():
        project.shell("git clone -q . inner")
    project.write({"inner/own": "person"})
    project.undo()
    assert sorted(os.listdir(project.folder / "inner")) == [".git", "own"]


def test_looking_at_the_repository_is_no_change(project):
    with project.turn():
        project.shell("touch a; git status; git pack-refs --all")
    assert project.history()[0].changed == 0
