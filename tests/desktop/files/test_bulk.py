"""The bulk tools' plans. tests/host takes them back with a real undo."""

import os
import threading

import pytest

from handrail.desktop.disk import moving
from tests.host.harness import contents
from tests.waiting import TIMEOUT
from tests.world import write_files

FILES = {"in/a.pdf": "a", "in/b.PDF": "b", "in/c.txt": "c", "in/.d.pdf": "d", "in/box/e.txt": "e", "zone/f.pdf": "f"}


@pytest.fixture
def rig(rig):
    write_files(rig.workspace, FILES)
    rig.command("tighten readonly zone")
    return rig


def moves(*pairs):
    return [dict(zip(("source", "destination"), pair.split(">"), strict=True)) for pair in pairs]


def files(rig):
    return {name: content.decode() for name, (content, _) in contents(rig.workspace).items() if content}


def test_the_first_match_wins_and_one_question_tells_the_whole_plan(rig):
    result = rig.call(
        "move_paths", moves=moves("in/*.pdf>in/papers", "in/*.doc>x", "in/*>in/rest", "in/c.txt>in/z.txt")
    )
    assert (result["completed"], result["actionsUsed"], result["unmatched"]) == (4, 4, ["in/*.doc"])
    sorted_ = {"in/papers/a.pdf": "a", "in/papers/b.PDF": "b", "in/rest/box/e.txt": "e", "in/z.txt": "c"}
    assert files(rig) == sorted_ | {"in/.d.pdf": "d", "zone/f.pdf": "f"}
    assert rig.prompts[0].replace(str(rig.workspace), "").splitlines()[1:] == [
        '2 from "/in" to "/in/papers": "a.pdf", "b.PDF"',
        '1 from "/in" to "/in/rest": "box"',
        '1 in "/in": "c.txt" → "z.txt"',
    ]
    assert len(rig.audit("fs")) == len(rig.audit("authorization.consume")) == 4


@pytest.mark.parametrize(
    ("last", "code"),
    [
        ("in/gone>out/gone", "not-found"),
        ("in/c.txt>in/b.PDF", "destination-exists"),
        ("in/c.txt>in/b.PDF/c.txt", "destination-exists"),
        ("in/c.txt>out/a.pdf", "invalid-argument"),
        ("in/c.txt>out/a.pdf/c.txt", "invalid-argument"),
        ("in>elsewhere/in/a.pdf/../../../out", "invalid-argument"),
        ("in/c.txt>zone/", "readonly-zone"),
        ("zone/f.pdf>out/", "readonly-zone"),
        ("zone/*>out", "readonly-zone"),
    ],
)
@pytest.mark.parametrize(("tool", "key"), [("move_paths", "moves"), ("copy_paths", "copies")])
def test_one_bad_item_stops_the_plan_before_anything_is_done(rig, tool, key, last, code):
    assert rig.call(tool, **{key: moves("in/a.pdf>out/a.pdf", last)}) == code
    assert (files(rig), rig.prompts, (rig.workspace / "out").exists()) == (FILES, [], False)
    assert "f.pdf" in last or "f.pdf" not in rig.said


def test_a_folder_that_holds_a_zone_is_neither_copied_nor_trashed(rig):
    assert rig.call("copy_paths", copies=moves(".>../copy")) == rig.call("trash_paths", paths=["*"]) == "readonly-zone"


def test_brackets_in_a_wildcard_are_part_of_the_name(rig):
    write_files(rig.workspace, {"in/[draft] g.pdf": "g"})
    assert (rig.call("trash_paths", paths=["in/[draft]*.pdf"])["completed"], files(rig)) == (1, FILES)


def test_the_plan_must_fit_the_budget(rig):
    rig.command("authorize files 5 1")
    assert (rig.call("trash_paths", paths=["in/*.pdf"]), files(rig)) == ("grant-exhausted", FILES)
    assert "takes 2 actions, and 1 are left" in rig.said


def test_what_appears_while_the_person_decides_is_neither_moved_nor_replaced(rig):
    rig.answer = lambda: write_files(rig.workspace, {"in/new.pdf": "new"})
    assert rig.call("copy_paths", copies=moves("in/*.pdf>out"))["completed"] == 2
    rig.answer = lambda: write_files(rig.workspace, {"other/b.PDF": "theirs"})
    assert rig.call("move_paths", moves=moves("in/*.pdf>other")) == "destination-exists"
    assert files(rig) == FILES | {"in/new.pdf": "new", "out/a.pdf": "a", "out/b.PDF": "b", "other/b.PDF": "theirs"}


def test_in_direct_mode_a_bulk_deletion_still_goes_to_the_trash(start):
    rig = start(policy={"delete": {"mode": "direct"}})
    write_files(rig.workspace, FILES)
    for id in rig.call("trash_paths", paths=["in/*.pdf", "in/box"])["trashIds"]:
        rig.call("restore_path", trash_id=id)
    assert files(rig) == FILES


@pytest.mark.parametrize(("line", "code"), [("stop", "halted"), ("revoke", "grant-missing")])
def test_a_stop_ends_the_plan_after_the_item_in_hand(rig, monkeypatch, line, code):
    monkeypatch.setattr(moving, "move", lambda *ends: (os.rename(*ends), rig.command(line)))
    assert rig.call("move_paths", moves=moves("in/*.pdf>out")) == code
    assert ("first 1 of 2" in rig.said, os.listdir(rig.workspace / "out")) == (True, ["a.pdf"])


def test_a_change_that_hangs_holds_up_no_other_and_keeps_its_share_of_the_budget(rig, monkeypatch):
    hanging, released = threading.Event(), threading.Event()
    monkeypatch.setattr(moving, "copy", lambda *_: (hanging.set(), released.wait(TIMEOUT)))
    rig.command("authorize files 5 2")
    (stuck := threading.Thread(target=lambda: rig.call("copy_paths", copies=moves("in/a.pdf>out/")))).start()
    try:
        assert hanging.wait(TIMEOUT)
        assert rig.call("move_path", source="in/c.txt", destination="out/c.txt")["actionsUsed"] == 1
        assert rig.call("delete_path", path="in/b.PDF") == "grant-exhausted"
    finally:
        released.set()
        stuck.join()
    assert "actions 2/2" in rig.command("status")
