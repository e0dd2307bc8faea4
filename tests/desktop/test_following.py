"""A change of the settings holds from the next call, and the sidebar's trash puts things back."""

import pytest

from handrail.core.errors import UserError
from handrail.core.places import Places
from handrail.core.views import Visit
from handrail.desktop.feature import DesktopOff
from handrail.desktop.screen import parse_keys
from handrail.dsh.call_kinds import host_call
from handrail.effects import Analyser
from handrail.web.rendering import render
from tests.host.desk import configure


def shell(rig, feature, command):
    call = host_call("shell", "bash", {"command": command}, str(rig.workspace), rig.session)
    return rig.wait(feature.judge(call, Analyser(Places(str(rig.user_home), str(rig.home), (), {}))(call))).rule


def view_of(rig, name):
    return next(view for view in rig.desktop.views() if view.name == name)


def test_a_new_zone_holds_at_once_and_stays_when_the_tools_are_switched_off(rig):
    (rig.workspace / "private").mkdir()
    (secret := rig.workspace / "private/a.txt").write_text("secret")
    assert shell(rig, rig.desktop, "cat private/a.txt") == ""
    zones = {"policy": {"readonly": [{"path": str(secret.parent)}]}}
    configure(rig.home, zones)
    assert rig.call("read_file", file_path=secret) == "readonly-zone"
    configure(rig.home, zones | {"enabled": False})
    assert rig.call("write_file", file_path="b.txt", content="b") == "invalid-settings"
    for feature in (rig.desktop, DesktopOff(rig.home, rig.desktop)):
        assert shell(rig, feature, "cat private/a.txt") == "readonly-zone"


def test_forbidden_deletion_holds_for_the_shell_but_where_an_override_allows_it(rig):
    overrides = [{"path": str(rig.workspace / "build"), "mode": "trash"}]
    configure(rig.home, {"policy": {"delete": {"mode": "forbid", "pathOverrides": overrides}}})
    rules = [
        shell(rig, rig.desktop, command) for command in ("rm notes.txt", 'rm "$(cat x)"', "rm -r build", "touch a")
    ]
    assert rules == ["delete-forbidden", "delete-forbidden", "", ""]


def test_a_stop_key_that_is_saved_in_the_page_is_listened_for(rig, monkeypatch):
    heard = []
    monkeypatch.setattr("handrail.desktop.input.devices.listen", lambda keys, pressed: heard.append(keys))
    form = {"setting": "emergency.hotkey", "emergency.hotkey": "ctrl+F12"}
    rig.wait(view_of(rig, "desktop-settings").act(Visit(rig.session, "en", {}), form))
    assert heard == [parse_keys("ctrl+F12")]


def test_the_trash_lists_what_was_deleted_and_restores_it_over_nothing(rig):
    (file := rig.workspace / "<b>.txt").write_text("mine")
    item = rig.call("delete_path", path=file)["trashId"]
    trash, visit = view_of(rig, "trash"), Visit(rig.session, "en", {"most": "50"})
    assert b"&lt;b&gt;.txt" in render(trash, visit, rig.wait(trash.draw(visit)))
    file.write_text("newer")
    with pytest.raises(UserError, match="Nothing was restored"):
        rig.wait(trash.act(visit, {"item": item}))
    file.unlink()
    rig.wait(trash.act(visit, {"item": item}))
    assert file.read_text() == "mine"
    assert b"It is empty" in render(trash, visit, rig.wait(trash.draw(visit)))
