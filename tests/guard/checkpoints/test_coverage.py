import os
import shutil
import socket

import pytest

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
    "node_modules/pkg/index.js": False,
    "src/__pycache__/main.pyc": False,
    "build/ignored.js": False,
    "env/pyvenv.cfg": False,
    "large.bin": False,
    ".dsh/sessions/log": False,
    "sub/.git": False,
}


def test_what_is_covered_is_restored_and_every_answer_agrees(make_rig, tmp_path):
    rig = make_rig(max_file_bytes=100, exclude=[str(tmp_path.resolve() / "project/.dsh")])
    rig.write(dict.fromkeys(COVERED, "x") | {"large.bin": "x" * 101, ".gitignore": ".env.local\nbuild/\ndist/\n"})
    git(rig.folder, "init", "-q")
    git(rig.folder, "add", "-f", "dist/tracked.js", "vendor")
    assert {name: rig.checkpoints.would_hold(rig.workspace, str(rig.folder / name)) for name in COVERED} == COVERED
    with rig.turn():
        assert rig.secure(*COVERED, "missing") == [name for name, covered in COVERED.items() if not covered]
        assert "maxFileBytes (1): large.bin" in rig.status()
        assert "(4): build, env, node_modules, src/__pycache__" in rig.status()
        for name in COVERED:
            (rig.folder / name).unlink()
    assert "large.bin: not covered" in rig.undo()
    assert {name: (rig.folder / name).exists() for name in COVERED} == COVERED


def test_git_and_the_project_are_never_written_to(rig):
    rig.write({"a": "a", "build/x": "x", ".gitignore": "build\n"})
    git(rig.folder, "init", "-q")
    git(rig.folder, "add", ".")
    (rig.folder / ".git/own").write_text("only in git")

    def times():
        return {path: path.lstat().st_ctime_ns for path in [rig.folder, *rig.folder.rglob("*")]}

    before = times()
    with rig.turn():
        assert rig.secure("a", ".git/own", ".", "../project") == [".git/own", ".", "."]
    assert times() == before
    with rig.turn():
        rig.write({"a": "changed"})
        git(rig.folder, "commit", "-qam", "Change")
    repository = picture(rig.folder / ".git")
    rig.undo()
    assert (rig.text("a"), picture(rig.folder / ".git")) == ("a", repository)
    assert not any(b"only in git" in file.read_bytes() for file in rig.store.glob("*/*"))


def test_a_folder_is_covered_from_the_turn_after_it_gains_tracked_files(rig):
    rig.write({"dist/app.js": "1", ".gitignore": "dist\n"})
    git(rig.folder, "init", "-q")
    with rig.turn():
        git(rig.folder, "add", "-f", "dist")
    rig.undo()
    assert rig.text("dist/app.js") == "1"
    with rig.turn():
        git(rig.folder, "rm", "-rqf", "dist")
        rig.write({"dist/other.js": "2"})
    rig.undo()
    assert os.listdir(rig.folder / "dist") == ["app.js"]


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
        assert rig.secure("old") == ["old"]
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
    assert not rig.checkpoints.would_hold(rig.workspace, str(rig.folder / "a"))
    assert not rig.store.exists()
