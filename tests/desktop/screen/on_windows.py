"""Runs on Windows, where it takes over the mouse and keyboard. test_windows.py runs it under Wine."""

import ctypes
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager
from ctypes.wintypes import HWND, MSG
from types import SimpleNamespace

import pytest

from handrail.desktop.access.protected_windows import ProtectedWindows
from handrail.desktop.checks import checks
from handrail.desktop.input.devices import Devices
from handrail.desktop.screen import Window, launching, listen, open_screen
from handrail.desktop.screen.applications import called
from handrail.desktop.screen.windows import keyboard, windows
from tests.desktop.screen.contract import RealContract, refusal
from tests.systems import WINE
from tests.waiting import TIMEOUT, eventually

user32 = ctypes.WinDLL("user32")
user32.CreateWindowExW.restype = user32.FindWindowExW.restype = HWND

WM_SETTEXT, WM_GETTEXT, WM_QUIT, WM_WHEEL, WM_SIDE_WHEEL = 0xC, 0xD, 0x12, 0x20A, 0x20E
BUTTON_MESSAGES = {
    first + offset: (action, button)
    for first, button in [(0x201, "left"), (0x204, "right"), (0x207, "middle")]
    for offset, action in enumerate(["down", "up", "down"])
}
VIRTUAL_KEYS = {"Break": 0x03, "Pause": 0x13, "Caps_Lock": 0x14, "Control": 0xA2}


def switch(key, down):
    user32.keybd_event(VIRTUAL_KEYS[key], 0, 0 if down else 2, 0)


@contextmanager
def notepad(file):
    def find():
        window = user32.FindWindowW("Notepad", f"{file.name} - Notepad")
        process.window, process.field = window, window and user32.FindWindowExW(HWND(window), None, "Edit", None)
        return bool(process.field) and bool(user32.IsWindowVisible(HWND(window)))

    def text():
        buffer = ctypes.create_unicode_buffer(20_000)
        user32.SendMessageW(HWND(process.field), WM_GETTEXT, len(buffer), buffer)
        return buffer.value.replace("\r\n", "\n")

    file.write_text("")
    with subprocess.Popen(["notepad.exe", file]) as process:
        try:
            eventually(find)
            process.text, process.clear = text, lambda: user32.SendMessageW(HWND(process.field), WM_SETTEXT, 0, "")
            yield process
        finally:
            process.kill()


class Stage:
    open = staticmethod(open_screen)

    def __init__(self, folder, editor):
        self.folder, self.editor = folder, editor

    def other(self):
        return notepad(self.folder / "other.txt")

    @contextmanager
    def target(self, area):
        events, shown = [], Future()
        thread = threading.Thread(target=self._watch, args=(area, events, shown), daemon=True)
        thread.start()
        shown.result(TIMEOUT)
        try:
            yield events
        finally:
            user32.PostThreadMessageW(thread.native_id, WM_QUIT, 0, 0)
            thread.join()

    def held(self):
        return [key for key in range(1, 255) if user32.GetAsyncKeyState(key) & 0x8000]

    def tap(self, key):
        switch(key, True)
        switch(key, False)

    def _watch(self, area, events, shown):
        topmost_tool, visible_white_popup = 0x88, 0x90000106
        window = HWND(user32.CreateWindowExW(topmost_tool, "STATIC", "", visible_white_popup, *area, *[None] * 4))
        user32.SetForegroundWindow(window)
        shown.set_result(None)
        message = MSG()
        while user32.GetMessageW(ctypes.byref(message), None, 0, 0) > 0:
            notches = ctypes.c_short(message.wParam >> 16).value // 120
            if message.message in BUTTON_MESSAGES:
                point = (area.x + (message.lParam & 0xFFFF), area.y + (message.lParam >> 16))
                events.append((*BUTTON_MESSAGES[message.message], point))
            elif message.message in (WM_WHEEL, WM_SIDE_WHEEL):
                events.append(("wheel", 0, -notches) if message.message == WM_WHEEL else ("wheel", notches, 0))
            else:
                user32.DispatchMessageW(ctypes.byref(message))
        user32.DestroyWindow(window)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    open_screen().close()  # Awareness is declared before the first window is made.
    with notepad(folder / "notes.txt") as editor:
        yield Stage(folder, editor)


class TestWindows(RealContract):
    def test_the_process_counts_in_physical_pixels(self, screen):
        awareness = ctypes.c_int()
        ctypes.WinDLL("shcore").GetProcessDpiAwareness(None, ctypes.byref(awareness))
        assert (screen.name, awareness.value) == ("windows", 2)

    def test_input_to_an_elevated_window_is_refused(self, stage, screen, monkeypatch):
        real = windows.integrity
        assert real(stage.editor.pid) == real(os.getpid()) >= 0x2000
        # Wine gives every process the same level.
        monkeypatch.setattr(windows, "integrity", lambda pid: real(pid) + (0x1000 if pid == stage.editor.pid else 0))
        for action, argument in [(screen.type, "x"), (screen.press, ("x",)), (screen.click, self.front.area.centre)]:
            assert "higher privileges" in str(refusal(action, argument))
        monkeypatch.undo()
        screen.type("ok")
        eventually(stage.editor.text, equals="ok")

    def test_nothing_is_typed_while_the_person_holds_ctrl(self, screen):
        switch("Control", True)
        try:
            error = refusal(screen.type, "s")
        finally:
            switch("Control", False)
        assert (error.code, error.sent) == ("interrupted", 0)

    def test_a_hotkey_that_is_taken_is_reported(self, screen):
        with closing(listen(("pause",), print)):
            assert "another program" in str(refusal(listen, ("pause",), print))

    def test_the_desktops_own_listener_is_no_rival_in_its_checks(self, tmp_path):
        (devices := Devices("Pause", print)).listen()
        try:
            healthy = [all(check.ok for check in checks(tmp_path, running)) for running in (devices, None)]
        finally:
            devices.stop_listening()
        assert healthy == [True, False]

    def test_ctrl_and_pause_is_heard_though_a_keyboard_sends_it_as_break(self, stage, screen):
        heard = threading.Event()
        with closing(listen(("ctrl", "pause"), heard.set)):
            switch("Control", True)
            stage.tap("Break")
            switch("Control", False)
            assert heard.wait(TIMEOUT)

    def test_characters_are_far_enough_apart_for_windows_11s_notepad(self, screen, monkeypatch):
        steps = []
        monkeypatch.setattr(keyboard, "send", lambda *events: steps.append(len(events)))
        monkeypatch.setattr(keyboard, "time", SimpleNamespace(sleep=lambda seconds: steps.append(seconds >= 0.02)))
        screen.type("a你")
        assert steps == [2, True, 2, True]

    def test_the_terminal_of_a_process_is_found_by_its_console(self):
        code = "import ctypes, sys; print(ctypes.windll.kernel32.GetConsoleWindow(), flush=True); sys.stdin.read()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [sys.executable, "-c", code], creationflags=subprocess.CREATE_NEW_CONSOLE, **pipes
        ) as host:
            console = windows.describe(int(host.stdout.readline()))
            assert ProtectedWindows([], host.pid).is_hosts(console)
            assert not ProtectedWindows([], host.pid).is_hosts(Window(1, "notes", 0x7FFFFFF0, "", console.area))

    def test_the_start_menu_is_launched_from_but_none_of_its_shells(self, screen, tmp_path, monkeypatch):
        import comtypes.client
        from comtypes import persist, shelllink

        monkeypatch.setenv("APPDATA", str(tmp_path))
        (menu := tmp_path / "Microsoft/Windows/Start Menu/Programs").mkdir(parents=True)
        for name, program in {"My Notes": "notepad", "Prompt": "cmd", "Scripts": "wscript"}.items():
            link = comtypes.client.CreateObject(shelllink.ShellLink, interface=shelllink.IShellLinkW)
            link.SetPath(shutil.which(program))
            link.QueryInterface(persist.IPersistFile).Save(str(menu / f"{name}.lnk"), True)
        names = {application.name for application in launching.installed()}
        assert names & {"My Notes", "Prompt", "Scripts", "Notepad"} == {"My Notes", "Notepad"}
        for name in ("launched 文件.txt", "run.bat"):
            (tmp_path / name).write_text("")
        assert "could run it" in str(refusal(launching.opener, str(tmp_path / "run.bat"), None))
        file = str(tmp_path / "launched 文件.txt")
        assert launching.opener(file, None).argv[0].lower().endswith("notepad.exe")
        command = called("my notes", launching.installed()).command(file)
        process = launching.start(command, str(tmp_path), launching.without_secrets())
        screen.arrange(*eventually(lambda: screen.windows_called("launched 文件")), "close")
        eventually(process.poll, equals=0)

    def test_elements_are_listed_or_their_absence_is_explained(self, screen):
        if WINE:
            assert "use a screenshot" in str(refusal(screen.elements))
        else:
            assert any("focused" in element.states for element in screen.elements())
