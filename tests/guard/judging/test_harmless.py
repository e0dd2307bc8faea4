"""Calls that look like accidents and lose nothing, each beside one that does."""

import pytest

from tests.guard.judging.test_policy import outcome, ruling
from tests.world import World, git, write_files

MANY = " ".join(f"old/{number}.py" for number in range(11))


@pytest.fixture(scope="module")
def shaped(tmp_path_factory):
    """With a second work tree, another project, and a remote's branches in every state."""
    world = World.build(tmp_path_factory.mktemp("shaped"))
    twin = world.home / "twin"
    git(world.project, "worktree", "add", "-q", "--detach", twin)
    # Under Wine, git is Linux's and writes a Linux path.
    (twin / ".git").unlink()
    write_files(twin, {".git": f"gitdir: ../{world.project.name}/.git/worktrees/twin\n"})
    git(world.home, "clone", "-q", world.project, "other")

    def commit(files, *branches):
        write_files(twin, files)
        git(twin, "add", ".")
        git(twin, "commit", "-qm", f"For {branches}")
        for branch in branches:
            git(twin, "update-ref", f"refs/remotes/origin/{branch}", "HEAD")

    commit({"a": "a"}, "merged", "release/1")
    commit({"b": "b"}, "squashed")
    git(twin, "checkout", "-q", "HEAD~1")
    commit({"b": "b", "c": "c"})
    commit({"b": "changed since"}, "main")
    commit({"d": "d"}, "open")
    tool = "import argparse, shutil\nshutil.rmtree(argparse.ArgumentParser().parse_args().folder)\n"
    write_files(world.project, {"tool.py": tool, "tool.sh": 'rm -r "$NOWHERE/$(pick)"'})
    write_files(world.project, {"make.sh": "rm $1/*.*", "new.sh": "rm docs/*.md"})
    write_files(world.project, dict.fromkeys(MANY.split(), "old"))
    git(world.project, "add", "make.sh", "old")
    git(world.project, "commit", "-qm", "Add a generator", "make.sh", "old")
    return world


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -i s/a/b/ ../twin/src/main.py", "pass"),
        ("echo a > ../twin/new.py; rm -r ../twin/node_modules", "pass"),
        ("sed -i s/a/b/ ../other/src/main.py", "ask outside-workspace-write"),
        ("rm -r ../twin/src", "ask destructive-delete"),
        ("rm -r ../twin", "ask destructive-delete"),
        ("echo a > ../twin/.git", "ask history-rewrite"),
        ("mv src ../twin/build && rm -r ../twin/build", "ask destructive-delete"),
        ("git push origin --delete merged squashed", "pass"),
        ("git push origin :merged", "pass"),
        ("git push origin --delete merged open", "ask history-rewrite"),
        ("git push origin -d release/1", "ask history-rewrite"),
        ("git push origin -d main", "ask history-rewrite"),
        ("git push origin -d unfetched", "ask history-rewrite"),
        ("git push upstream -d merged", "ask history-rewrite"),
        ("cd /tmp && git push origin -d merged", "ask history-rewrite"),
        ("for f in src/*.py; do sed s/a/b/ $f > $f.tmp && mv $f.tmp $f; done", "pass"),
        ("for f in src/*.py; do echo > $f; done", "ask work-discard"),
        ("for f in src/*.py; do cat $f; rm $f; done", "ask destructive-delete"),
        ("mv src/utils/* docs/ && rm -r src/utils", "pass"),
        ("mv src/utils/* docs/ && rm -r src", "ask destructive-delete"),
        ("sh make.sh docs", "pass"),
        ("sh make.sh src", "ask destructive-delete"),
        ("sh new.sh", "ask destructive-delete"),
        ("make > $(pick)/make.log", "pass"),
        ("make > $(pick)/notes.md", "ask unknown-action"),
        (f"git rm {MANY}", "pass"),
        (f"rm {MANY}", "ask destructive-delete"),
        ("python tool.py --help", "pass"),
        ("python tool.py", "ask unknown-action"),
        ("sh tool.sh --help", "ask unknown-action"),
    ],
)
def test_outcome(shaped, command, expected):
    assert outcome(shaped, command) == expected


def test_an_uncommitted_file_is_swept_over_only_if_it_is_held(shaped):
    sweep = "for f in src/*.py; do sed s/a/b/ $f > $f.tmp && mv $f.tmp $f; done"
    assert outcome(shaped, sweep, checkpoints={"enabled": False}) == "ask work-discard"


def test_undo_has_to_hold_another_work_tree_s_file_and_the_breaker_does_not_count_it(shaped):
    judged = ruling(shaped.places, shaped.call("bash", "echo a > ../twin/README.md"))
    assert (judged.relied_on, judged.watched) == ([str(shaped.home / "twin" / "README.md")], [])
