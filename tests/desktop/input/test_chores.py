"""Windows, waits, launches and the clipboard, as far as they are decided without a real screen."""

import dataclasses
import json
import subprocess
import sys

import pytest

from handrail.desktop.screen import Element, Rect, Window, launching
from tests.desktop.screen.fake import EDITOR
from tests.waiting import eventually
from tests.world import write_files

HOST = Window(2, "Rehearsal — DeepSeek Harness - Chromium", 200, "Chromium", Rect(0, 0, 90, 90))
DIALOG = Window(3, "Save as", 100, "Editor", Rect(200, 200, 100, 100))
SAVE = {"action": "press_key", "keys": "ctrl+s"}
ENTRIES = {
    "org.example.Viewer": "Name=Viewer\nExec=true --open %U\nMimeType=text/plain;image/png;",
    "files": "Name=File Manager\nExec=true %f\nMimeType=inode/directory;",
    "console": "Name=Console\nExec=true\nCategories=System;TerminalEmulator;",
    "top": "Name=Top\nExec=true\nTerminal=true",
    "runner": "Name=Runner\nExec=true %f\nNoDisplay=true",
    "script": 'Name=Script\nExec=sh -c "cat %f"',
    "removed": "Name=Removed\nExec=no-such-program",
}
NEW_TOOLS = {
    "list_windows": {},
    "list_applications": {},
    "read_clipboard": {},
    "write_clipboard": {"text": "a"},
    "launch": {"application": "viewer"},
    "window": {"window": "notes", "do": "close"},
    "wait": {"window": "notes"},
    "screenshot": {"window": "notes"},
    "move_paths": {"moves": [{"source": "a.txt", "destination": "b.txt"}]},
    "copy_paths": {"copies": [{"source": "a.txt", "destination": "b.txt"}]},
    "trash_paths": {"paths": ["a.txt"]},
}


def install(rig, id, entry):
    write_files(rig.user_home / "share/applications", {f"{id}.desktop": f"[Desktop Entry]\nType=Application\n{entry}"})


@pytest.fixture
def rig(rig, monkeypatch):
    """`started` has the command of each launch, which shows a dialog."""

    def start(command, cwd, env):
        rig.started.append(command[1:])
        rig.fake.windows.append(dataclasses.replace(DIALOG, id=10 + len(rig.started)))
        return type("Running", (), {"poll": lambda _: None})()

    rig.started = []
    monkeypatch.setattr(launching, "start", start)
    for name in ("XDG_DATA_HOME", "XDG_DATA_DIRS", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"):
        monkeypatch.setenv(name, str(rig.user_home / "share"))
    for id, entry in ENTRIES.items():
        install(rig, id, entry)
    write_files(rig.workspace, {"a.txt": "a", "run": "#!/bin/sh"})
    return rig


@pytest.mark.parametrize(("line", "code"), [("revoke", "grant-missing"), ("stop", "halted")])
def test_each_tool_is_refused_without_a_grant_and_during_a_stop(rig, line, code):
    rig.command(line)
    assert {tool: rig.call(tool, **args) for tool, args in NEW_TOOLS.items()} == dict.fromkeys(NEW_TOOLS, code)
    assert (rig.fake.events, rig.started, rig.prompts) == ([], [], [])


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        *(("window", {"window": "Chromium", "do": do}) for do in ("raise", "restore", "minimize", "maximize", "close")),
        ("screenshot", {"window": HOST.handle}),
        ("wait", {"window": "Rehearsal"}),
        ("wait", {"text": "allow"}),
        ("elements", {"ocr": True}),
        ("click", {"x": 5, "y": 5, "modifiers": ["ctrl"]}),
        ("click", {"element": "e1"}),
        ("press_key", {"keys": "enter", "hold_ms": 50}),
        ("type_text", {"text": "", "replace": True}),
    ],
)
def test_each_tool_is_refused_on_the_hosts_window(rig, tool, args):
    rig.fake.windows.insert(0, HOST)
    assert (rig.call(tool, **args), rig.fake.events) == ("host-window", [])


def test_another_window_is_raised_from_behind_the_hosts(rig):
    rig.fake.windows.insert(0, HOST)
    assert [(row["id"], "dsh" in row) for row in rig.call("list_windows")["windows"]] == [("w2", True), ("w1", False)]
    assert rig.call("screenshot", window="notes")["origin"] == {"x": 100, "y": 100}
    assert (rig.fake.foreground(), rig.audit("input")[0]["do"]) == (EDITOR, "raise")


def test_only_applications_with_windows_are_launched_and_only_on_files_that_cannot_run(rig):
    assert rig.call("list_applications")["applications"] == {"files": "File Manager", "org.example.Viewer": "Viewer"}
    assert {rig.call("launch", application=name) for name in ("console", "top", "runner", "script", "sh")} == {
        "not-found"
    }
    assert rig.call("launch", file="run") == rig.call("launch", application="files", file="run") == "invalid-argument"
    assert rig.call("launch", file="a.txt")["window_id"] == rig.fake.foreground().handle == "wb"
    assert rig.call("launch", file=".")["application"] == "files"
    assert rig.started == [["--open", str(rig.workspace / "a.txt")], [str(rig.workspace)]]
    assert ["outside DSH's sandbox" in prompt for prompt in rig.prompts] == [True, True]
    assert rig.call("launch", application="viewer", url="https://example.test/?a=1")["action"] == "launch"
    assert rig.started[-1] == ["--open", "https://example.test/?a=1"]
    for url in ("file:///etc/passwd", "--flag", "http://a --flag", "http://a\n"):
        assert rig.call("launch", application="viewer", url=url) == "invalid-argument"
    rig.command("tighten readonly a.txt")
    assert rig.call("launch", file="a.txt") == "readonly-zone"


def test_one_prompt_covers_a_chore_but_no_command_that_changed_since(rig):
    rig.call("authorize", mode="both", unasked=True, applications=["viewer"])
    for tool, args in [("launch", {"file": "a.txt"}), ("batch", {"actions": [SAVE]}), ("delete_path", {"path": "run"})]:
        assert "actionsUsed" in rig.call(tool, **args)
    (prompt,) = rig.prompts
    assert all(part in prompt for part in ("chords and drag without asking", "true --open", "can be taken back"))
    install(rig, "org.example.Viewer", "Name=Viewer\nExec=true --other")
    rig.answer = lambda: install(rig, "org.example.Viewer", "Name=Viewer\nExec=true --third")
    assert (rig.call("launch", application="viewer"), len(rig.prompts)) == ("changed-while-asking", 2)
    assert len(rig.started) == 1


def test_an_ask_that_the_person_wrote_holds_against_any_grant(start):
    rig = start(approval={"combo": "ask"})
    rig.command("authorize input unasked")
    rig.call("drag", from_x=150, from_y=150, to_x=160, to_y=160)
    rig.call("click", x=150, y=150, modifiers=["Control"])
    assert ["with ctrl held" in prompt for prompt in rig.prompts] == [True]
    assert [event[0] for event in rig.fake.events[-5:]] == ["hold", "move", "down", "up", "let go"]


def test_reading_the_clipboard_always_asks_and_leaves_no_text_in_the_audit(rig):
    rig.command("authorize input unasked")
    rig.call("write_clipboard", text="hunter2")
    assert (rig.call("read_clipboard")["text"], len(rig.prompts)) == ("hunter2", 1)
    assert "hunter2" not in json.dumps(rig.audit())


def opens_a_dialog(rig, seconds):
    def show():
        rig.fake.windows.insert(0, DIALOG)

    rig.fake.after_event = lambda event: event == ("press", ("ctrl", "s")) and rig.timer.after(seconds, show)


def test_a_batch_goes_on_in_a_window_that_it_waits_for(rig):
    opens_a_dialog(rig, 5)
    steps = [SAVE, {"action": "wait", "window": "save"}, {"action": "type_text", "text": "x", "replace": True}]
    assert rig.call("batch", actions=steps) == {"completed": 3, "actionsUsed": 2, "actionsRemaining": 198}
    assert (rig.fake.events[1:], len(rig.prompts)) == ([("press", ("ctrl", "a")), ("write", "x")], 1)
    assert rig.call("wait", window="save", gone=True, timeout_ms=1000) == "timed-out"
    assert 'After 1 s, "save" was still there. The window in front is "Save as".' in rig.said


def test_a_batch_that_a_dialog_ends_names_it_and_shows_it(rig):
    opens_a_dialog(rig, 0)
    seen = rig.call("batch", actions=[SAVE, {"action": "type_text", "text": "x"}], look=True)
    assert (seen["completed"], seen["stopped"], seen["window"], rig.fake.typed) == (1, "focus-changed", "Save as", "")
    assert "shot_id" in seen


def test_elements_straight_after_an_input_are_those_of_the_window_that_it_opens(rig):
    opens_a_dialog(rig, 0.5)
    rig.call("press_key", keys="ctrl+s")
    assert rig.call("elements")["title"] == "Save as"


def test_a_title_that_ticks_is_the_same_window(rig):
    rig.fake.windows = [dataclasses.replace(EDITOR, title="Inbox - Mail")]
    rig.answer = lambda: setattr(rig.fake, "windows", [dataclasses.replace(EDITOR, title="Inbox (3) - Mail")])
    assert rig.call("press_key", keys="ctrl+r")["actionsUsed"] == 1


def test_a_name_stands_for_the_one_control_that_has_it(rig):
    rig.fake.nodes = [
        Element(f"e{row}", role, name, Rect(110, 110 + 30 * row, 80, 20))
        for row, (role, name) in enumerate([("label", "Name:"), ("entry", "Name"), ("button", "OK"), ("button", "OK")])
    ]
    assert (rig.call("click", element="name")["y"], rig.call("click", element="OK")) == (150, "not-found")
    assert "e2 button" in rig.said


def test_a_model_that_takes_no_pictures_gets_text(rig):
    rig.can_see, rig.fake.windows = False, [EDITOR, DIALOG]
    for tool, args in [("screenshot", {}), ("click", {"element": "e1", "look": True})]:
        head = rig.call(tool, **args)
        assert (head["otherWindows"], "shot_id" in head) == ({"w3": "Save as"}, False)
        assert json.loads(rig.said.splitlines()[1])[:2] == ["e1", "text"]


def test_a_wide_region_is_enlarged_too(rig):
    assert rig.call("screenshot", region=[0, 0, 480, 160])["shown"] == "1440x480"


def test_while_a_request_is_open_no_input_goes_where_it_could_be_answered(rig):
    async def waiting():
        return ["a request"]

    shell = "import os, pty; held = pty.fork(); os.read(0, 1)"
    with subprocess.Popen([sys.executable, "-c", shell], stdin=subprocess.PIPE) as terminal:
        rig.desktop._waiting = waiting
        for change in ({"pid": terminal.pid}, {"title": "飞书"}):
            rig.fake.windows = [dataclasses.replace(EDITOR, **change)]
            eventually(lambda: rig.call("move_mouse", x=150, y=150), equals="approval-open")
    rig.fake.windows = [dataclasses.replace(EDITOR, pid=None)]
    assert rig.call("press_key", keys="y")["action"] == "press_key"
