import errno
import itertools
import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.events import SessionOpened
from handrail.desktop.disk import moving
from handrail.desktop.disk.trash import Trash
from handrail.dsh.call_kinds import host_call
from tests.host.desk import lines_of
from tests.host.harness import contents
from tests.waiting import eventually
from tests.world import write_files

CALL = host_call("call-1", "desktop_hand_delete_path", {}, "/", Session("s-1", "/", "s-1"))
STAGES = {"open", "mkdir", "rename", "replace", "unlink", "rmdir", "symlink", "write", "fsync", "chmod", "utime"}
NAMES = st.text("aA. -中🙂\n\udc80", min_size=1, max_size=4).filter(lambda name: name not in (".", ".."))
TREES = st.recursive(
    st.binary(max_size=9) | NAMES, lambda trees: st.dictionaries(NAMES, trees, max_size=3), max_leaves=6
)


def plant(path, tree):
    """Bytes are a file, text is a link's target, and a dictionary is a folder."""
    if isinstance(tree, bytes):
        path.write_bytes(tree)
    elif isinstance(tree, str):
        path.symlink_to(tree)
    else:
        path.mkdir(parents=True)
        for name, branch in tree.items():
            plant(path / name, branch)


def tree_at(path):
    path = Path(path)
    if path.is_symlink() or path.is_file():
        return os.readlink(path) if path.is_symlink() else path.read_bytes()
    return {entry.name: tree_at(entry) for entry in path.iterdir()} if path.exists() else None


@given(tree=TREES, across=st.booleans())
def test_any_tree_comes_back_as_it_went(tmp_path_factory, other_volume, tree, across):
    folder = tmp_path_factory.mktemp("round")
    plant(path := folder / "item", tree)
    trash, before = Trash(other_volume if across else tmp_path_factory.mktemp("trash"), float), contents(folder)
    item = trash.put(CALL, str(path), str(path), "", None)
    assert (contents(folder), tree_at(item.payload)) == ({}, tree)
    assert trash.find(item.id).meta["moveKind"] == ("copy" if across else "rename")
    trash.restore(trash.find(item.id), trash.find(item.id).original_path)
    assert contents(folder) == before
    assert os.listdir(item.folder) == ["meta.json"]


def killed_at(stage, work):
    """Whether the work had that many steps. It runs in a child, which is killed just before that one."""
    if not (child := os.fork()):
        steps = itertools.count()

        def count(frame, event, function):
            if event == "c_call" and function.__name__ in STAGES and next(steps) == stage:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.setprofile(count)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


@pytest.mark.parametrize("action", ["delete", "restore"])
@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_kill_at_any_stage_across_volumes_leaves_a_whole_copy(tmp_path, other_volume, size, action, kind):
    data = os.urandom(1_200_000)
    more = {str(number): b"x" for number in range(size(0, 20))}
    tree = data if kind == "file" else {"a": data, "sub": {"b": b"b", "link": "nowhere", **more}}

    def attempt(stage):
        (path := tmp_path / str(stage) / "item").parent.mkdir()
        plant(path, tree)
        trash = Trash(other_volume / str(stage), float)

        def delete():
            return trash.put(CALL, str(path), str(path), "", None)

        item = delete() if action == "restore" else None
        was_killed = killed_at(stage, (lambda: trash.restore(item, str(path))) if item else delete)
        held = [held_item for held_item in trash.items() if held_item.is_held]
        assert all(tree_at(held_item.payload) == tree for held_item in held)
        is_in_place = tree_at(path) == tree
        assert held or is_in_place
        if action == "restore" and not is_in_place:
            trash.restore(*held, str(path))
            assert tree_at(path.parent) == {"item": tree}
        for folder in (path.parent, trash.folder):
            shutil.rmtree(folder, ignore_errors=True)
        return (is_in_place, bool(held)) if was_killed else None

    states = set(itertools.takewhile(bool, map(attempt, itertools.count())))
    assert states >= {(True, True), (True, False) if action == "delete" else (False, True)}


def test_a_copy_that_differs_is_thrown_away_and_the_source_stays(start, other_volume, monkeypatch):
    rig = start(trash={"dir": str(other_volume)})
    write_files(rig.workspace, {"a.txt": "whole"})
    monkeypatch.setattr(moving.shutil, "copyfileobj", lambda old, new, size: new.write(old.read(2)))
    assert rig.call("delete_path", path="a.txt") == "io-error"
    assert (tree_at(rig.workspace), tree_at(other_volume)) == ({"a.txt": b"whole"}, {"items": {}})
    assert not rig.audit("authorization.consume")


@pytest.mark.parametrize("tool", ["move_path", "delete_path"])
def test_if_a_copied_source_cannot_be_removed_the_refusal_names_the_whole_copy(start, other_volume, monkeypatch, tool):
    def unlink(path):
        if path == str(rig.workspace / "w/in use"):
            raise PermissionError(errno.EACCES, "It is in use", path)
        real(path)

    rig, real = start(trash={"dir": str(other_volume / "trash")}), os.unlink
    plant(rig.workspace / "w", tree := {"a": b"a", "in use": b"b", "z": b"z"})
    args = {"path": "w"} if tool == "delete_path" else {"source": "w", "destination": other_volume / "w"}
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", unlink)
        assert rig.call(tool, **args) == "io-error"
    assert tree_at(re.match('A whole copy is at "(.*?)"', rig.said)[1]) == tree


def test_a_deletion_that_the_index_cannot_take_is_still_reported_as_made(rig):
    write_files(rig.workspace, {"a": "a"})
    (rig.home / "desktop-hand/trash/index.jsonl").mkdir(parents=True)
    rig.call("restore_path", trash_id=rig.call("delete_path", path="a")["trashId"])
    assert [record["action"] for record in rig.audit("fs")] == ["delete_trash", "restore_path"]


@pytest.mark.parametrize("path", ["link", "link/", "dangling"])
def test_deleting_a_link_leaves_its_target(rig, path):
    plant(rig.workspace / "w", {"folder": {"a": b"a"}, "link": "folder", "dangling": "nowhere"})
    before = tree_at(rig.workspace)
    deleted = rig.call("delete_path", path=f"w/{path}")
    assert (deleted["type"], tree_at(rig.workspace / "w/folder")) == ("symlink", {"a": b"a"})
    assert not os.path.lexists(rig.workspace / "w" / path)
    rig.call("restore_path", trash_id=deleted["trashId"])
    assert tree_at(rig.workspace) == before


def test_an_overwrite_goes_through_the_trash_and_a_restore_never_overwrites(rig):
    write_files(rig.workspace, {"a": "first", "b": "third"})
    (rig.workspace / "a").chmod(0o750)
    assert rig.call("write_file", file_path="a", content="second") == "destination-exists"
    assert rig.call("move_path", source="b", destination="a") == "destination-exists"
    first = rig.call("write_file", file_path="a", content="second", overwrite=True)["trashId"]
    assert (rig.workspace / "a").stat().st_mode & 0o777 == 0o750
    second = rig.call("move_path", source="b", destination="a", overwrite=True)["trashId"]
    assert rig.call("restore_path", trash_id=first) == "destination-exists"
    for id, name in ((first, "old/1"), (second, "old/2")):
        rig.call("restore_path", trash_id=id, destination=name)
    assert tree_at(rig.workspace) == {"a": b"third", "old": {"1": b"first", "2": b"second"}}


def test_a_link_that_is_swapped_while_the_person_decides_changes_nothing(rig):
    plant(rig.workspace / "w", tree := {"one": {"a": b"1"}, "two": {"a": b"2"}})
    (link := rig.workspace / "link").symlink_to("w/one")
    rig.answer = lambda: link.unlink() or link.symlink_to("w/two")
    assert rig.call("delete_path", path="link/a") == "changed-while-asking"
    assert tree_at(rig.workspace / "w") == tree


def test_a_link_to_the_source_gives_it_no_name_that_was_not_checked(rig):
    plant(rig.workspace / "w", tree := {"folder": {"a": b"a"}, "closed": "folder/a"})
    rig.command("tighten readonly w/folder/closed")
    assert rig.call("move_path", source="w/folder/a", destination="w/closed/.") == "invalid-argument"
    assert tree_at(rig.workspace / "w") == tree


def test_the_list_is_newest_first_and_survives_a_damaged_item(rig):
    write_files(rig.workspace, dict.fromkeys("abc", ""))
    items = []
    for name in "abc":
        items.append(rig.call("delete_path", path=name, confirm_direct=True))
        rig.now += 1
    Path(items[1]["trashPath"], "meta.json").write_text("[")
    assert [entry["id"] for entry in rig.call("list_trash")["entries"]] == [items[2]["trashId"], items[0]["trashId"]]
    assert len(rig.call("list_trash", limit=1)["entries"]) == 1


def test_items_are_purged_only_if_the_person_has_set_their_days(start):
    rig = start(trash={"keepDays": 2})
    write_files(rig.workspace, {"old/a": "", "new": ""})
    old = rig.call("delete_path", path="old")
    rig.now += 200
    new = rig.call("delete_path", path="new")
    rig.now += 2 * 86_400 - 100
    rig.wait(rig.events.publish(SessionOpened(rig.session)))
    index = rig.home / "desktop-hand/trash/index.jsonl"
    eventually(lambda: lines_of(index)[-1]["action"], equals="purge")
    rig.call("write_file", file_path="after the pruning", content="")
    assert not os.path.exists(old["trashPath"])
    assert json.loads(Path(new["trashPath"], "meta.json").read_bytes())["id"] == new["trashId"]
