import random
import stat
import time

import pytest

from handrail.core.errors import UserError
from handrail.core.support.clock import DAY
from handrail.guard.checkpoints.settings import MIB
from tests.guard.checkpoints.rig import disk_use
from tests.systems import WINDOWS, posix_only


def noise(seed, size=100_000):
    return random.Random(seed).randbytes(size // 2).hex()


def test_equal_content_is_stored_once_and_for_the_owner_alone(rig):
    rig.write({f"copy{n}": noise(0) for n in range(50)})
    for n in range(5):
        with rig.turn():
            rig.shell(f"mv copy{n} moved{n}")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [rig.store, *rig.store.rglob("*")]}
    assert WINDOWS or modes == {0o700, 0o600}
    rig.close()
    assert disk_use(rig.store) < 250_000


def test_only_turns_that_changed_files_count_towards_the_limit(make_rig):
    rig = make_rig(keep_turns=2)
    for n in range(4):
        with rig.turn():
            rig.write({"a": str(n)})
        with rig.turn():
            pass
    kept = [checkpoint.id for checkpoint in rig.history() if checkpoint.changed]
    assert len(kept) == 2
    for checkpoint in kept:
        rig.undo(checkpoint)
    assert rig.text("a") == "1"


def test_saves_make_way_before_turns_do(make_rig):
    rig = make_rig(max_store_bytes=4 * MIB, keep_turns=2)
    rig.write({"a": "first", "b": "first"})
    with rig.turn():
        rig.write({"b": "second"})
    with rig.turn():
        for n in range(200):
            rig.secure("a")
            rig.write({"a": noise(n, 30_000)})
    rig.undo()
    rig.undo(rig.history()[-1].id)
    assert (rig.text("a"), rig.text("b")) == ("first", "first")


def test_old_turns_make_way_for_new_ones(make_rig, size):
    rig = make_rig(max_store_bytes=2 * MIB)
    for n in range(size(40, 400)):
        with rig.turn():
            rig.write({"a": noise(n)})
    rig.undo()
    assert rig.text("a") == noise(n - 1)
    rig.close()
    assert disk_use(rig.store) < 1.1 * MIB


def test_a_workspace_that_does_not_fit_keeps_room_for_its_turns(make_rig):
    rig = make_rig(max_store_bytes=2 * MIB)
    rig.write({"notes": "kept"} | {f"data/{n}": noise(n) for n in range(40)})
    before = rig.picture()
    with rig.turn():
        assert "past maxStoreBytes" in rig.status()
        rig.write({"notes": noise(99), "new": noise(98)})
    rig.undo()
    assert rig.picture() == before
    rig.close()
    assert disk_use(rig.store) < 1.1 * MIB


def test_idle_workspaces_make_way_under_the_cap_on_the_whole_store(make_rig):
    rigs = [make_rig(workspace=f"project{n}", max_store_bytes=2 * MIB) for n in range(8)]
    rigs[0].begin()
    for rig in rigs[1:]:
        rig.write({str(n): noise(n) for n in range(7)})
        with rig.turn():
            (rig.folder / "0").unlink()
        rig.close()
        assert disk_use(rig.store) < 2.1 * MIB
    assert [bool(rigs[n].history()) for n in (0, 1, -1)] == [True, False, True]
    rigs[-1].undo()
    assert rigs[-1].text("0") == noise(0)


def test_old_turns_and_forgotten_workspaces_expire(make_rig):
    now = [time.time()]
    forgotten, rig = (make_rig(workspace=name, clock=lambda: now[0]) for name in ("forgotten", "project"))
    for each in (forgotten, rig):
        with each.turn():
            each.write({"a": "1"})
    forgotten.close()
    now[0] += 15 * DAY
    with rig.turn():
        rig.write({"a": "2"})
    assert [checkpoint.time for checkpoint in rig.history()] == now
    assert len([*rig.store.glob("*/*.sqlite")]) == 1


def test_a_newer_format_is_refused_and_left_as_it_is(rig):
    rig.store.mkdir()
    (rig.store / "format").write_text("3\n")
    rig.write({"a": "a"})
    with rig.turn():
        assert rig.secure("a") == ["a"]
    with pytest.raises(UserError, match=r"format 3.*Upgrade"):
        rig.history()
    assert "format 3" in rig.status()
    assert [file.name for file in rig.store.iterdir()] == ["format"]


def test_a_damaged_store_is_reported_and_harms_no_turn(make_rig):
    first = make_rig()
    first.write({"a": "a"})
    first.begin()
    first.close()
    next(first.store.glob("*/*.sqlite")).write_bytes(b"junk" * 2000)
    rig = make_rig()
    with rig.turn():
        assert rig.secure("a") == ["a"]
    with pytest.raises(UserError, match="delete that folder"):
        rig.plan()


@posix_only("Windows has no limit on file size to set")
def test_writes_that_fail_are_reported_and_later_turns_recover(rig):
    import resource

    rig.write({str(n): noise(n) for n in range(30)})
    before, limit = rig.picture(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limit[1]))
    try:
        rig.begin()
        assert "failed" in rig.status()
        rig.end()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    with rig.turn():
        rig.shell("rm ./*")
    assert "failed" not in rig.status()
    rig.undo()
    assert rig.picture() == before


def test_a_nearly_full_disk_is_not_filled(rig, monkeypatch):
    with rig.turn():
        monkeypatch.setattr("handrail.guard.checkpoints.store.shelf.DISK_RESERVE", 2**62)
        rig.write({"b": noise(0, MIB)})
        assert rig.secure("b") == ["b"]
    rig.close()
    assert disk_use(rig.store) < MIB / 4
