"""The audit and the screenshots on the disk."""

import os
import re
import shutil

from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.events import SessionOpened
from handrail.desktop import retention
from handrail.desktop.access.audit import safe_id
from tests.world import write_files


@given(st.sets(st.text("a/_:中", max_size=3) | st.sampled_from(["global", "..", "x" * 300, "x" * 301]), min_size=2))
def test_every_session_has_an_audit_file_of_its_own(ids):
    names = {safe_id(id) for id in ids}
    assert len(names - {"global"}) == len(ids)
    assert all(re.fullmatch(r"[A-Za-z0-9._-]{1,120}", name) for name in names)


def test_nothing_is_done_while_the_audit_cannot_be_written(rig):
    shutil.rmtree(folder := rig.home / "desktop-hand/audit")
    folder.touch()
    assert rig.call("press_key", keys="a") == rig.call("write_file", file_path="a", content="") == "audit-unavailable"
    assert (rig.fake.events, list(rig.workspace.iterdir())) == ([], [])
    folder.unlink()
    rig.call("press_key", keys="a")
    assert [record["kind"] for record in rig.audit()] == ["input-denied", "fs-denied", "authorization.consume", "input"]


def test_screenshots_never_collide_and_only_the_newest_are_kept(rig, monkeypatch):
    monkeypatch.setattr(retention, "KEPT_SHOTS", 3)
    monkeypatch.setattr(retention, "SHOT_DAYS", 10**6)
    write_files(folder := rig.workspace / ".desktop-hand/screenshots", {"mine.png": ""})
    paths = []
    for seconds in (0, 0, 1, 0, 0):
        rig.now += seconds
        paths.append(rig.call("screenshot", region=[0, 0, 9, 9])["path"])
    assert {str(file) for file in folder.iterdir()} == {*paths[2:], str(folder / "mine.png")}


def test_screenshots_are_neither_saved_nor_removed_through_a_link(rig, tmp_path):
    write_files(tmp_path, {"elsewhere/screenshots/shot-2001Z.png": ""})
    os.utime(old := tmp_path / "elsewhere/screenshots/shot-2001Z.png", (0, 0))
    (rig.workspace / ".desktop-hand").symlink_to(tmp_path / "elsewhere")
    rig.wait(rig.events.publish(SessionOpened(rig.session)))
    rig.call("write_file", file_path="after the pruning", content="")
    assert rig.call("screenshot") == "invalid-argument"
    assert list(old.parent.iterdir()) == [old]


def test_an_audit_is_kept_for_its_days(start):
    rig = start(audit={"keepDays": 3})
    files = []
    for name, days in (("old", 3.1), ("recent", 2.9)):
        rig.command("revoke", Session(name, str(rig.workspace), name))
        os.utime(file := rig.home / f"desktop-hand/audit/audit-{name}.jsonl", (0, rig.now - days * 86_400))
        files.append(file)
    rig.wait(rig.events.publish(SessionOpened(rig.session)))
    rig.call("write_file", file_path="after the pruning", content="")
    assert [file.exists() for file in files] == [False, True]
