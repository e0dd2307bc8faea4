import mmap
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from handrail.guard.checkpoints import service
from handrail.guard.checkpoints.disk import tree
from tests.guard.checkpoints.rig import many_files

linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify")


def watches():
    count = 0
    for info in [Path("/proc/self/fdinfo", name) for name in os.listdir("/proc/self/fdinfo")]:
        with suppress(FileNotFoundError):  # It has been closed meanwhile.
            count += info.read_text().count("inotify wd:")
    return count


@linux
def test_changes_lost_in_an_overflow_are_found(rig):
    rig.write({"one": "", "two": "", "src/a": "a", "src/b": "b"})
    before = rig.picture()
    with rig.turn():
        for n in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 100):
            os.utime(rig.folder / ("one", "two")[n % 2])
        rig.shell("rm src/a; echo z > src/b; mkdir new")
    rig.undo()
    assert rig.picture() == before
    with rig.turn():
        rig.write({"src/a": "watched again"})
    rig.undo()
    assert rig.picture() == before


@linux
def test_dependencies_and_departed_folders_take_no_watches(rig):
    others = watches()
    rig.write({"src/deep/a": "", "node_modules/a/b/c": "", ".git/objects/x": ""})
    with rig.turn():
        assert watches() - others == 3
        rig.shell("mkdir -p src/node_modules/x/y; mv src/deep node_modules")
    assert watches() - others == 2


@linux
def test_an_idle_workspace_gives_up_its_watches(make_rig, monkeypatch):
    monkeypatch.setattr(service, "_HEARTBEAT", 0.01)
    now = [time.time()]
    rig, others = make_rig(clock=lambda: now[0]), watches()
    with rig.turn():
        assert watches() == others + 1
    now[0] += 3600
    rig.eventually(watches, equals=others)
    rig.write({"by-person": "1"})
    with rig.turn():
        rig.write({"by-agent": "1"})
    rig.undo()
    assert os.listdir(rig.folder) == ["by-person"]


@linux
def test_only_what_changed_is_looked_at(rig, monkeypatch):
    rig.write(many_files(200))
    looked_at, lstat = set(), os.lstat
    with rig.turn():
        rig.write({"d0001/f50.txt": "changed"})
        monkeypatch.setattr(os, "lstat", lambda path, **options: looked_at.add(str(path)) or lstat(path, **options))
    assert {path for path in looked_at if path.endswith(".txt")} == {str(rig.folder / "d0001/f50.txt")}


def test_a_write_through_a_memory_map_or_an_outside_hard_link_is_found(rig):
    rig.write({"mapped": "aaaa", "linked": "aaaa"})
    os.link(rig.folder / "linked", rig.root / "outside")
    with rig.turn():
        (rig.root / "outside").write_text("bbbb")
        with (rig.folder / "mapped").open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
            memory[:] = b"bbbb"
    rig.undo()
    assert (rig.text("mapped"), rig.text("linked")) == ("aaaa", "aaaa")


def test_a_rewrite_with_its_old_size_and_time_is_found_after_a_restart(make_rig):
    first = make_rig()
    first.write({"a": "old"})
    was = (first.folder / "a").stat()
    first.next_tick()
    first.begin()
    first.close()
    first.write({"a": "new"})
    os.utime(first.folder / "a", ns=(was.st_atime_ns, was.st_mtime_ns))
    second = make_rig()
    second.end()
    second.undo()
    assert second.text("a") == "old"


def test_a_rewrite_within_one_tick_of_a_coarse_clock_is_found(rig, monkeypatch):
    second = time.time_ns() // tree.SECOND * tree.SECOND + 3600 * tree.SECOND
    lstat = os.lstat

    def coarse(path, **options):
        real = lstat(path, **options)
        of_windows = {key: getattr(real, key) for key in ("st_file_attributes", "st_reparse_tag") if os.name == "nt"}
        return os.stat_result(real[:], {"st_mtime_ns": second, "st_ctime_ns": second, **of_windows})

    monkeypatch.setattr(os, "lstat", coarse)
    monkeypatch.setattr(tree.Tree, "obstacle", lambda *_: None)
    rig.write({"a": "one"})
    with rig.turn():
        rig.write({"a": "two"})
        assert rig.secure("a") == []
        rig.write({"a": "six"})
    rig.undo(rig.history()[0].id)
    assert rig.text("a") == "two"
