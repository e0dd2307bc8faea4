import os
import shutil
import socket
from functools import partial

import pytest

from handrail.guard.checkpoints import Fate, coverage
from tests.guard.checkpoints.rig import many_files, picture
from tests.systems import posix_only
from tests.world import git

COVERED = {
    ".env.local": True,
    "src/main.py": True,
    "output/untracked-but-not-ignored.csv": True,
    "dist/tracked.js": True,
    "dist/beside-tracked.js": True,
    "vendor/node_modules/tracked.js": True,
    "build/ignored.js": True,
    "large.bin": True,
    "sub/.git": True,
    "node_modules/pkg/index.js": False,
    "src/__pycache__/main.pyc": False,
    "env/pyvenv.cfg": False,
    ".dsh/sessions/log": False,
    ".ssh/id_rsa": False,
}


@pytest.mark.parametrize("is_named", [False, True])
def test_what_is_covered_is_restored_and_what_is_named_too(make_rig, tmp_path, is_named):
    private = [".dsh/sessions/log", ".ssh/id_rsa"]
    rig = make_rig(max_file_bytes=100, exclude=[str(tmp_path.resolve() / "project" / p) for p in (".dsh", ".ssh/id_*")])
    rig.write(dict.fromkeys(COVERED, "x") | {"large.bin": "x" * 101, ".gitignore": ".env.local\nbuild/\ndist/\n"})
    git(rig.folder, "init", "-q")
    git(rig.folder, "add", "-f", "dist/tracked.js", "vendor")
    would_hold = partial(rig.checkpoints.would_hold, rig.workspace, fate=Fate.UNLINKED)
    assert [name for name in COVERED if not would_hold(str(rig.folder / name))] == private
    with rig.turn():
        assert not is_named or rig.secure(*COVERED, "missing") == private
        assert "maxStoreBytes (1): large.bin" in rig.status()
        assert "folders that a tool makes (3)" in rig.status()
        for name in COVERED:
            (rig.folder / name).unlink()
    rig.undo()
    expected = {name: name not in private if is_named else is_covered for name, is_covered in COVERED.items()}
    assert {name: (rig.folder / name).exists() for name in COVERED} == expected


def test_a_large_output_folder_is_kept_only_when_a_call_names_it(rig, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_OUTPUT", 10)
    rig.write({f"output/{name}": text for name, text in many_files(60).items()} | {".gitignore": "output\n"})
    git(rig.folder, "init", "-q")
    before = picture(rig.folder / "output")
    with rig.turn():
        assert "large output folders (1): output" in rig.status()
        assert rig.secure("output", fate=Fate.UNLINKED) == []
        rig.shell("rm -r output; mkdir -p output/d0000; echo new | tee output/d0000/f1.txt output/new")
    rig.undo()
    assert picture(rig.folder / "output") == before


def test_taking_checkpoints_writes_nothing_in_the_project(rig):
    rig.write({"a": "a", "build/x": "x", ".gitignore": "build\n"})
    git(rig.folder, "init", "-q")
    git(rig.folder, "add", ".")

    def times():
        return {path: path.lstat().st_ctime_ns for path in [rig.folder, *rig.folder.rglob("*")]}

    before = times()
    with rig.turn():
        assert rig.secure("a", "build", ".git/HEAD") == []
    assert times() == before


def test_a_folder_is_covered_from_the_turn_after_it_gains_tracked_files(rig):
    rig.write({".cache/app.js": "1"})
    git(rig.folder, "init", "-q")
    with rig.turn():
        git(rig.folder, "add", "-f", ".cache")
    with rig.turn():
        git(rig.folder, "rm", "-rqf", ".cache")
        rig.write({".cache/other.js": "2"})
    rig.undo()
    assert os.listdir(rig.folder / ".cache") == ["app.js"]


def test_a_store_inside_the_workspace_is_left_out(make_rig):
    rig = make_rig(store="project/store")
    with rig.turn():
        rig.write({"a": "a"})
    assert [step.path for step in rig.plan().steps] == ["./a"]


@posix_only("Windows keeps neither in a folder")
def test_pipes_and_sockets_neither_block_nor_vanish(rig, monkeypatch):
    monkeypatch.chdir(rig.folder)
    os.mkfifo("old")
    with rig.turn(), socket.socket(socket.AF_UNIX) as server:
        os.mkfifo("new")
        server.bind("socket")
    assert "new: not covered" in rig.undo()
    assert sorted(os.listdir()) == ["new", "old", "socket"]


@pytest.mark.parametrize("call", ["open", "scandir"])
def test_what_was_unreadable_is_not_taken_for_new(rig, monkeypatch, call):
    rig.write({"private/secret": "s", "a": "a"})
    real = getattr(os, call)

    def refuse(path, *args, **options):
        if str(path).startswith(str(rig.folder / "private")):
            raise PermissionError(path)
        return real(path, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, call, refuse)
        rig.begin()
    assert "unreadable (1): private" in rig.status()
    rig.shell("chmod -R u+rwx private; rm a")
    rig.end()
    assert "not covered" in rig.undo()
    assert (rig.text("private/secret"), rig.text("a")) == ("s", "a")


def test_a_tree_past_the_file_limit_is_covered_from_the_top(make_rig):
    rig = make_rig(max_files=120)
    rig.write(many_files(300) | {"top": "top"})
    with rig.turn():
        assert "folders past maxFiles (4)" in rig.status()
        (rig.folder / "top").unlink()
        shutil.rmtree(rig.folder / "d0000")
        shutil.rmtree(rig.folder / "d0001")
        rig.shell("chmod 755 d0*")
    rig.undo()
    assert rig.picture().keys() >= many_files(300).keys() | {"top"}


def test_switched_off_it_holds_nothing(make_rig):
    rig = make_rig(enabled=False)
    rig.write({"a": "a"})
    with rig.turn():
        assert rig.secure("a", "missing") == ["a"]
    assert not rig.checkpoints.would_hold(rig.workspace, str(rig.folder / "a"), Fate.UNLINKED)
    assert not rig.store.exists()
