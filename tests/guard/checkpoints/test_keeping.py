"""What a call names is set aside at any size, and wherever it is."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from handrail.guard.checkpoints import Fate, coverage, loan
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.store import shelf
from tests.guard.checkpoints.rig import identities, many_files, picture
from tests.systems import posix_only
from tests.world import write_files

LARGE = "x" * 200


@pytest.fixture
def rig(make_rig):
    return make_rig(max_file_bytes=100)


def test_a_huge_file_and_a_crowded_folder_come_back_with_no_copy(make_rig, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_OUTPUT", 100)
    rig, files = make_rig(), many_files(200)
    rig.write({".gitignore": "output\n"} | {f"output/{name}": text for name, text in files.items()})
    rig.shell("git init -q")
    with (rig.folder / "huge.bin").open("wb") as huge:
        huge.writelines(bytes([number % 256]) * MIB for number in range(9))
    before = identities(rig.folder / "output"), (rig.folder / "huge.bin").stat()
    rig.start()
    with rig.call(dict.fromkeys(("huge.bin", "output"), Fate.UNLINKED)) as kept:
        assert kept.unheld == set()
        rig.shell("rm -r huge.bin output")
    rig.stop()
    assert not any(rig.store.glob("*/copies/*"))
    rig.undo()
    status = (rig.folder / "huge.bin").stat()
    assert (identities(rig.folder / "output"), os.path.samestat(status, before[1]), status.st_nlink) == (
        before[0],
        True,
        1,
    )
    assert all(rig.text(f"output/{name}") == text for name, text in files.items())


def test_a_file_that_was_not_deleted_after_all_is_left_as_it_was(rig):
    rig.write({"large": LARGE})
    with rig.call({"large": Fate.UNLINKED}):
        assert (rig.folder / "large").stat().st_nlink == 2
    assert (rig.folder / "large").stat().st_nlink == 1


def test_what_is_kept_does_not_change_through_another_name(rig):
    rig.write({"large": LARGE})
    os.link(rig.folder / "large", rig.root / "twin")
    with rig.call({"large": Fate.UNLINKED}):
        (rig.folder / "large").unlink()
    (rig.root / "twin").write_text("other")
    rig.undo()
    assert rig.text("large") == LARGE


def test_nothing_is_copied_onto_a_full_disk(rig, monkeypatch):
    rig.write({"large": LARGE, "doomed": LARGE})
    rig.start()
    monkeypatch.setattr(shelf, "DISK_RESERVE", 2**62)
    monkeypatch.setattr(shelf, "clone", lambda *_: False)
    assert rig.open({"large": Fate.REWRITTEN, "doomed": Fate.UNLINKED}).unheld == {str(rig.folder / "large")}


def test_thousands_of_moves_outside_are_one_undo(rig, size):
    downloads = rig.root / "downloads"
    write_files(downloads, {f"{number}.pdf": f"{number:04}" for number in range(size(100, 3000))})
    before = identities(downloads)
    moves = {file: downloads / f"sorted/{file.stem[-1]}" / file.name for file in before}
    with rig.call(dict.fromkeys(moves, Fate.TOUCHED) | dict.fromkeys(moves.values(), Fate.UNLINKED)):
        for source, target in moves.items():
            os.renames(source, target)
    after = identities(downloads)
    redo = rig.undo().split()[-1]
    assert (identities(downloads), (downloads / "sorted").exists()) == (before, False)
    rig.undo(redo)
    assert identities(downloads) == after


def test_a_folder_is_listed_for_removal_after_the_moves_that_empty_it(rig):
    rig.write({"z": LARGE})
    with rig.turn():
        os.renames(rig.folder / "z", rig.folder / "a/z")
    assert rig.plan().preview().en.splitlines()[-2:] == ["  move     a/z -> z", "  remove   a/"]


@pytest.mark.parametrize("script", ["mv a c; mv b a; mv c b", "mv a b", "mv a c; mkdir a; mv c a/a", "mv app other"])
def test_moves_are_undone_even_where_nothing_could_be_copied(rig, monkeypatch, script):
    rig.write({"a": LARGE, "b": LARGE + "b", "app/node_modules/x/index.js": "x", "app/large": LARGE})
    monkeypatch.setattr(shelf.Shelf, "copy", lambda *_: False)
    before = rig.picture()
    with rig.call({"b": Fate.UNLINKED} if script == "mv a b" else None):
        rig.shell(script)
    rig.undo()
    assert rig.picture() == before


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a second file system")
def test_a_move_from_another_disk_is_moved_back(rig, monkeypatch):
    monkeypatch.setattr(coverage, "_KERNEL_FOLDERS", ())
    monkeypatch.setattr(shelf, "DISK_RESERVE", 0)
    monkeypatch.setattr(shelf.Shelf, "copy", lambda *_: False)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        (source := Path(other, "only")).write_text(LARGE)
        with rig.call({source: Fate.TOUCHED, "only": Fate.UNLINKED}):
            shutil.move(source, rig.folder / "only")
        rig.undo()
        assert (source.read_text(), rig.picture()) == (LARGE, {})


def test_a_file_tool_is_given_only_the_file_that_it_names(rig):
    rig.write({"person": "1"})
    rig.start()
    with rig.call({"new/deep/file": Fate.REWRITTEN}, is_confined=True):
        rig.write({"new/deep/file": "agent", "person": "2"})
        with rig.turn("other"):
            pass
    rig.stop()
    rig.undo()
    assert (os.listdir(rig.folder), rig.text("person")) == (["person"], "2")


def test_a_file_that_the_person_saved_between_two_calls_goes_back_to_their_version(rig):
    for author, text in (("agent", "1"), ("person", "2"), ("agent", "3")):
        if author == "agent":
            rig.open()
        rig.write({"shared": text})
        rig.shut()
    assert "go back only to that version: shared" in rig.undo()
    assert rig.text("shared") == "2"


@posix_only("Wine borrows the git of Linux, which does not know its paths")
@pytest.mark.parametrize(
    ("config", "borrowed"), [("core.autocrlf=true", 1), ("filter.f.smudge=tr a-z A-Z", 49), ("core.autocrlf=false", 49)]
)
def test_files_that_are_borrowed_from_git_come_back_byte_for_byte(make_rig, monkeypatch, config, borrowed):
    monkeypatch.setattr(loan, "WORTHWHILE", 1)
    monkeypatch.setattr(loan.Loan, "repay", lambda _: False)
    rig = make_rig()
    rig.write({".gitattributes": "d0000/* filter=f\n"} | many_files(100))
    key, value = config.split("=")
    rig.shell(f"git init -q; git add .; git commit -qm Start; git config {key} '{value}'; rm -r d*; git checkout -q .")
    rig.shell("touch -t 202001010000 d*/*; git -c filter.f.clean='tr A-Z a-z' update-index -q --refresh || true")
    rig.shell(
        "git update-index --assume-unchanged d0001/f51.txt; echo FILE 51 > d0001/f51.txt; echo FILE 52 > d0001/f52.txt"
    )
    rig.next_tick()
    before = picture(rig.folder, skip=[".git"])
    with rig.turn():
        with closing(rig.cli._archive(rig.workspace)) as archive:
            assert len(archive.index.borrowed(999)) == borrowed
        rig.shell("rm -rf .git d*")
    rig.undo()
    assert rig.picture() == before


HOLD = "import sys; files = [open(name, 'ab') for name in sys.argv[1:]]; print(flush=True); sys.stdin.read()"


@pytest.mark.parametrize(
    ("held", "left"),
    [
        (["store/notes.txt"], ["store/notes.txt"]),
        (["store/t.keys"], ["store/t.keys", "store/t.rows"]),
        (["store/t.keys", "store/u.dat"], ["store/notes.txt", "store/t.keys", "store/t.rows", "store/u.dat"]),
    ],
)
def test_what_belongs_with_a_file_that_is_being_written_is_left(rig, held, left):
    names = ["store/notes.txt", "store/t.keys", "store/t.rows", "store/u.dat", "top.txt"]
    rig.write({name: "old" if name.endswith("txt") else "old\0" for name in names})
    with rig.turn():
        rig.write(dict.fromkeys(names, "new"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, *held], cwd=rig.folder, **pipes) as server:
        server.stdout.readline()
        assert "has it open for writing" in rig.undo()
    assert [name for name in names if rig.text(name) == "new"] == left


@pytest.mark.parametrize(("changed", "since"), [("a.db", "a.db-wal"), ("level/7.ldb", "level/9.ldb")])
def test_a_database_is_left_if_any_of_its_files_has_changed_since(rig, changed, since):
    rig.write({changed: "old", "level/CURRENT": "1", "other": "old"})
    with rig.turn():
        rig.write({changed: "new", "other": "new"})
    rig.next_tick()
    rig.write({since: "later"})
    assert f"{changed}: belongs with {since}" in rig.undo()
    assert (rig.text(changed), rig.text("other")) == ("new", "old")


@posix_only("Windows reports the failure in other words")
def test_a_database_that_fails_half_way_is_put_back(rig, monkeypatch):
    rig.write({"a.db": "old", "a.db-wal": "old"})
    with rig.turn():
        rig.write({"a.db": "new", "a.db-wal": "new"})
    replace, failures = os.replace, [OSError(28, "No space left")]

    def failing(source, target):
        if target.endswith("-wal") and failures:
            raise failures.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)
    assert "No space left" in rig.undo()
    assert (rig.text("a.db"), rig.text("a.db-wal")) == ("new", "new")
