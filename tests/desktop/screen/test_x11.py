"""The X11 provider on a real server with two monitors, against real applications."""

import base64
import io
import itertools
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from Xlib import X

from handrail.desktop.screen import Point, Rect, listen, open_screen, parse_keys
from handrail.desktop.screen.x11 import atspi, input_method, keyboard, windows
from handrail.testing.browser.installed import find_browser
from tests.desktop.screen.contract import AREA, MIXED, RealContract, clicked, refusal
from tests.display import Display
from tests.host.desk import granted, hand, parsed, use
from tests.host.harness import running
from tests.waiting import TIMEOUT, eventually

pytestmark = pytest.mark.heavy

MONITORS = [Rect(0, 0, 1280, 800), Rect(1280, 400, 640, 480)]
BUTTONS = {1: "left", 2: "middle", 3: "right"}
WHEEL = {4: (0, -1), 5: (0, 1), 6: (-1, 0), 7: (1, 0)}
KEYCODES = {"a": 38, "Caps_Lock": 66, "Num_Lock": 77, "Pause": 127}
HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 200)))

KILLED_IN_A_CHORD = """
import os, signal
from Xlib.ext import xtest
from handrail.desktop.screen import open_screen

def send_then_die(self, kind, code, *args):
    real(self, kind, code, *args)
    if (kind, code) == (2, 50):  # Shift has gone down.
        self.sync()
        os.kill(os.getpid(), signal.SIGKILL)

real, xtest.fake_input = xtest.fake_input, send_then_die
open_screen().type("你好A")
"""
FCITX_PROFILE = """
[Groups/0]
Name=Default
Default Layout=us
DefaultIM=pinyin
[Groups/0/Items/0]
Name=keyboard-us
[Groups/0/Items/1]
Name=pinyin
"""
INPUT_METHODS = {
    "fcitx": (["fcitx5", "--disable=cloudpinyin"], ["fcitx5-remote"], ["fcitx5-remote", "-o"], "2"),
    "ibus": (
        ["ibus-daemon", "--panel=disable", "--emoji-extension=disable"],
        *(["ibus", "engine"], ["ibus", "engine", "libpinyin"], "libpinyin"),
    ),
}
"""How each is started, asked and switched to Pinyin, and what it then answers."""
BLENDER_TEXT_EDITOR = """
import bpy, pathlib
text = bpy.data.texts.new("typed")
area = max(bpy.context.window.screen.areas, key=lambda area: area.width * area.height)
area.type = "TEXT_EDITOR"
area.spaces.active.text = text
def report():
    pathlib.Path("typed.txt").write_text(text.as_string(), "utf-8")
    return 0.3
bpy.app.timers.register(report)
"""


class Stage:
    open = staticmethod(open_screen)

    def __init__(self, display, editor):
        self.display, self.editor = display, editor

    def other(self):
        return self.display.mousepad("other.txt")

    @contextmanager
    def target(self, area):
        events, done = [], threading.Event()

        def watch():
            while not done.wait(0.005):
                for event in [x.next_event() for _ in range(x.pending_events())]:
                    if event.type in (X.ButtonPress, X.ButtonRelease) and event.detail in BUTTONS:
                        action = "down" if event.type == X.ButtonPress else "up"
                        events.append((action, BUTTONS[event.detail], (event.root_x, event.root_y)))
                    elif event.type == X.ButtonPress:
                        events.append(("wheel", *WHEEL[event.detail]))

        with self.display.connected() as x, ThreadPoolExecutor() as pool:
            mask = X.ButtonPressMask | X.ButtonReleaseMask
            looks = {"override_redirect": True, "background_pixel": 0xFFFFFF, "event_mask": mask}
            x.screen().root.create_window(*area, 0, X.CopyFromParent, **looks).map()
            x.sync()
            pool.submit(watch)
            try:
                yield events
            finally:
                done.set()

    def held(self):
        return self.display.keys_down() + self.display.buttons_down()

    def tap(self, key):
        with self.display.connected() as x:
            for kind in (X.KeyPress, X.KeyRelease):
                x.xtest_fake_input(kind, KEYCODES[key])
            x.sync()

    def keyboard(self):
        """The whole keymap, and the locked modifiers with the active layout."""
        with self.display.connected() as x:
            locks = x.screen().root.query_pointer().mask
        return self.display.run("xkbcomp", "-w0", self.display.env["DISPLAY"], "-"), locks


@contextmanager
def frozen(pid):
    psutil.Process(pid).suspend()
    try:
        yield
    finally:
        psutil.Process(pid).resume()


def names(screen):
    return [element.name for element in screen.elements()]


@pytest.fixture(autouse=True)
def generous_deadlines(monkeypatch):
    """The provider gives up on a program that a busy machine is only starving."""
    monkeypatch.setattr(keyboard, "READ_TIMEOUT_SECONDS", TIMEOUT)
    monkeypatch.setattr(windows, "_MANAGER_SECONDS", TIMEOUT)
    monkeypatch.setattr(atspi, "_SECONDS", TIMEOUT)
    monkeypatch.setattr(input_method, "_SECONDS", TIMEOUT)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with Display(tmp_path_factory.mktemp("x11"), (1920, 880)) as display, display.entered():
        for name, output, (x, y, width, height) in zip(("*L", "R"), ("screen", "none"), MONITORS, strict=True):
            display.run("xrandr", "--setmonitor", name, f"{width}/300x{height}/200+{x}+{y}", output)
        with display.mousepad() as editor:
            display.xdotool("windowmove", editor.window, 300, 150)
            yield Stage(display, editor)


class TestX11(RealContract):
    @pytest.fixture
    def layout(self, stage):
        yield lambda *names: stage.display.run("setxkbmap", *names)
        stage.display.run("setxkbmap", "us", "-option", "")

    def test_the_monitors_and_the_gap_between_them(self, screen):
        assert (screen.name, screen.monitors()) == ("x11", MONITORS)
        assert refusal(screen.click, Point(1500, 100)).code == "out-of-bounds"

    def test_a_capture_is_what_the_server_holds(self, stage, screen):
        bar = Rect(self.front.area.x, self.front.area.y - 20, 333, 45)

        def pictures():
            with stage.display.connected() as x:
                held = x.screen().root.get_image(*bar, X.ZPixmap, 0xFFFFFFFF).data
            shot = Image.open(io.BytesIO(screen.capture(bar).png()))
            return shot, Image.frombytes("RGB", shot.size, held, "raw", "BGRX")

        eventually(pictures, lambda both: len(both[0].getcolors(9999)) > 20 and both[0].tobytes() == both[1].tobytes())

    @pytest.mark.parametrize("caps_lock", [False, True])
    @pytest.mark.parametrize("name", ["us", "de", "fr"])
    def test_text_is_exact_after_a_change_of_layout_and_leaves_no_trace(self, stage, screen, layout, name, caps_lock):
        screen.type("z")
        layout(name)
        for _ in range(caps_lock):
            stage.tap("Caps_Lock")
        before = stage.keyboard()
        screen.press(parse_keys("ctrl+a"))
        screen.type(MIXED)
        after = stage.keyboard()
        for _ in range(caps_lock):
            stage.tap("Caps_Lock")
        eventually(stage.editor.text, equals=MIXED)
        assert after == before
        assert bool(after[1] & X.LockMask) == caps_lock

    def test_text_is_exact_while_a_second_layout_is_active(self, stage, screen, layout):
        layout("us,ru", "-option", "grp:caps_toggle")
        stage.tap("Caps_Lock")
        screen.type("Hello, мир ")
        stage.tap("a")
        stage.tap("Caps_Lock")
        eventually(stage.editor.text, equals="Hello, мир ф")

    @pytest.mark.parametrize("name", INPUT_METHODS)
    def test_an_active_input_method_swallows_nothing_and_stays_active(self, stage, screen, name):
        display, (start, ask, activate, active) = stage.display, INPUT_METHODS[name]
        (profile := display.home / ".config/fcitx5/profile").parent.mkdir(parents=True, exist_ok=True)
        profile.write_text(FCITX_PROFILE)

        def composed():
            display.run(*activate, check=False)
            editor.clear()
            display.xdotool("type", "nihao ")
            # The space comes last, as itself or as what it commits, so nothing of this attempt arrives later.
            return eventually(editor.text, lambda text: text.strip("nihao"))

        with display.start(*start), display.mousepad(f"{name}.txt", {"GTK_IM_MODULE": name}) as editor:
            eventually(composed, equals="你好")
            screen.type(MIXED)
            screen.press(("n",))
            eventually(lambda: (editor.text(), display.run(*ask)), equals=(f"你好{MIXED}n", active))
            assert subprocess.run([sys.executable, "-c", KILLED_IN_A_CHORD], check=False).returncode == -signal.SIGKILL
            eventually(lambda: (display.run(*ask), stage.held()), equals=(active, []))

    def test_the_tools_type_exactly_and_click_in_a_picture_of_the_second_monitor(self, stage, screen, layout, tmp_path):
        with running(tmp_path, "headless", env=stage.display.env) as dsh:
            chat = granted(dsh, "input")
            for name in ("us", "de", "fr"):
                layout(name)
                for _ in ("Caps Lock on", "and off"):
                    stage.tap("Caps_Lock")
                    stage.editor.clear()
                    use(chat, "type_text", text=MIXED)
                    eventually(stage.editor.text, equals=MIXED)
            with stage.target(Rect(1702, 646, 2, 2)):
                script = chat.turn(hand("screenshot", monitor=2, max_edge=320))
            encoded = re.search(r"iVBOR[\w+/=]+", str(script.last_request))[0]
            picture = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("L")
            y, x = divmod(picture.tobytes().index(255), picture.width)
            use(chat, "click", x=x, y=y, shot_id=parsed(*script.results)["shot_id"])
            assert stage.display.xdotool("getmouselocation").startswith("x:1703 y:647 ")

    def test_keypad_keys_are_digits_whatever_num_lock_says(self, stage, screen):
        for keys in ("numpad7", "decimal", "numpad0", "add", "é"):
            screen.press(parse_keys(keys))
        eventually(stage.editor.text, equals="7.0+é")

    def test_a_long_text_of_rare_characters_is_exact(self, stage, screen, size):
        text = "".join(chr(0x4E00 + n * 7 % 5000) if n % 50 else "\n" for n in range(size(300, 10_000)))
        screen.type(text)
        assert stage.editor.text() == text  # Typing on spare keys ends only once they have been read.

    def test_no_key_is_remapped_before_a_slow_application_has_read_it(self, stage, screen):
        editor, turns = psutil.Process(stage.editor.pid), itertools.count(1)

        def stutter():
            """Asked between batches and while waiting. The editor runs at one turn in twenty."""
            (editor.suspend if next(turns) % 20 else editor.resume)()

        try:
            screen.type(HAN[:120], stutter)
        finally:
            editor.resume()
        eventually(stage.editor.text, equals=HAN[:120])

    def test_a_stop_takes_no_character_from_an_application_that_reads_later(self, stage, screen):
        editor, before = psutil.Process(stage.editor.pid), stage.keyboard()
        stopped, turns = [], itertools.count()

        def freeze_once_keys_are_borrowed(window):
            if not stopped and stage.keyboard() != before:
                stopped.append(editor.suspend())
            return True

        with closing(open_screen()) as other:
            try:
                error = refusal(other.type, HAN, lambda: stopped and next(turns) > 3, freeze_once_keys_are_borrowed)
                other.close()
            finally:
                editor.resume()
        assert error.sent
        eventually(stage.editor.text, equals=HAN[: error.sent])
        eventually(stage.keyboard, equals=before)

    def test_alt_and_tab_switch_the_window(self, stage, screen):
        with stage.other():
            screen.press(("alt", "tab"))
            stage.display.await_title("notes.txt")

    def test_an_application_that_never_reads_is_reported(self, stage, screen, monkeypatch):
        monkeypatch.setattr(keyboard, "READ_TIMEOUT_SECONDS", 0.1)
        before = stage.keyboard()
        with frozen(stage.editor.pid):
            error = refusal(screen.type, HAN)
        assert "not reading" in str(error)
        assert error.sent == 0
        assert stage.keyboard() == before
        screen.settle(screen.capture(AREA), timeout=TIMEOUT)

    def test_an_unchanged_picture_of_a_busy_application_is_not_settled(self, stage, screen):
        before = screen.settle(screen.capture(), timeout=TIMEOUT).picture
        with frozen(stage.editor.pid):
            screen.press(("w",))
            assert not screen.settle(before, timeout=0.4).settled
        eventually(lambda: screen.settle(before, timeout=TIMEOUT)[1:], equals=(True, True))

    def test_a_click_right_after_chinese_text_opens_the_menu(self, screen):
        menu = next(element for element in screen.elements() if element.name == "Search")
        screen.type(HAN)
        screen.click(screen.element(menu.id).area.centre)
        eventually(lambda: names(screen), lambda shown: "Find and Replace..." in shown)
        screen.press(("escape",))

    def test_elements_are_the_visible_ones_with_their_text(self, stage, screen):
        screen.type(text := "你好\n" + "x" * 300)
        eventually(stage.editor.text, equals=text)
        found = screen.elements()
        assert [element.name for element in found if element.role == "menu"][:3] == ["File", "Edit", "Search"]
        assert "menu item" not in {element.role for element in found}
        (field,) = [element for element in found if "editable" in element.states]
        assert "focused" in field.states
        assert self.front.area.holds(field.area.centre)
        assert field.value == text
        assert [element.id for element in screen.elements()] == [element.id for element in found]

    def test_elements_of_a_scaled_application_are_in_physical_pixels(self, stage, screen):
        with stage.display.mousepad("dense.txt", {"GDK_SCALE": "2"}):
            eventually(lambda: names(screen), lambda shown: "Search" in shown)
            screen.settle(screen.capture(), timeout=TIMEOUT)
            menu = next(element for element in screen.elements() if element.name == "Search")
            screen.click(menu.area.centre)
            eventually(lambda: names(screen), lambda shown: "Find and Replace..." in shown)

    def test_without_an_accessibility_bus_elements_explain_themselves(self, screen, monkeypatch):
        monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
        assert "at-spi2-core" in str(refusal(screen.elements))

    def test_a_modifier_left_down_neither_spoils_text_nor_is_pressed_again(self, stage, screen):
        stage.display.xdotool("keydown", "Control_L")
        screen.type("save")
        assert stage.held() == []
        eventually(stage.editor.text, equals="save")

    def test_a_process_killed_in_a_chord_leaves_the_keyboard_as_it_was(self, stage, screen):
        screen.type(" ")
        stage.tap("Caps_Lock")
        before = stage.keyboard()
        assert subprocess.run([sys.executable, "-c", KILLED_IN_A_CHORD], check=False).returncode == -signal.SIGKILL
        eventually(lambda: (stage.keyboard(), stage.held()), equals=(before, []))
        stage.tap("Caps_Lock")
        screen.settle(screen.capture(AREA), timeout=TIMEOUT)

    def test_the_hotkey_is_heard_under_a_grab_and_with_num_lock(self, stage, screen):
        heard = threading.Event()
        with closing(listen(("pause",), heard.set)), stage.display.connected() as x:
            stage.tap("Num_Lock")
            grab = (False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
            eventually(lambda: x.screen().root.grab_keyboard(*grab), equals=X.GrabSuccess)
            stage.tap("Pause")
            stage.tap("Num_Lock")
            assert heard.wait(TIMEOUT)

    def test_the_hotkey_ends_a_long_text(self, stage, screen):
        heard = threading.Event()
        with closing(listen(("pause",), heard.set)), ThreadPoolExecutor() as pool:
            typing = pool.submit(screen.type, MIXED * 500, heard.is_set)
            eventually(stage.editor.text)
            stage.tap("Pause")
            assert refusal(typing.result).code == "interrupted"
        screen.settle(screen.capture(AREA), timeout=TIMEOUT)

    def test_a_hotkey_that_no_key_gives_is_refused(self, screen):
        assert "no key for the hotkey" in str(refusal(listen, ("ж",), print))

    def test_left_means_the_primary_button_for_a_left_handed_person(self, stage, screen):
        screen.move(AREA.centre)
        stage.display.run("xmodmap", "-e", "pointer = 3 2 1")
        try:
            with stage.target(AREA) as events:
                screen.click(AREA.centre)
                eventually(lambda: events, equals=clicked("left", AREA.centre))
        finally:
            stage.display.run("xmodmap", "-e", "pointer = default")

    def test_text_is_exact_in_chromium(self, stage, screen):
        with sync_playwright() as playwright:
            options = {"executable_path": find_browser(None), "env": stage.display.application_env}
            browser = playwright.chromium.launch(
                headless=False, args=["--host-resolver-rules=MAP * ~NOTFOUND"], **options
            )
            page = browser.new_page(no_viewport=True)
            page.set_default_timeout(TIMEOUT * 1000)
            page.set_content("<title>Form</title><textarea style='width:95vw;height:95vh'></textarea>")
            stage.display.await_title("Form")
            # On a busy machine the title comes before the page takes clicks.
            centre = eventually(screen.foreground).area.centre
            eventually(
                lambda: screen.click(centre) or page.evaluate("document.activeElement.tagName"), equals="TEXTAREA"
            )
            text = MIXED.replace("\t", " ")
            screen.type(text)
            eventually(lambda: page.input_value("textarea"), equals=text)

    def test_text_is_exact_in_qt_which_answers_the_ping_its_own_way(self, stage, screen):
        file = stage.display.home / "qt.txt"
        file.write_text("")
        with stage.display.start("featherpad", "--standalone", file):
            stage.display.await_title(file.name)
            screen.settle(screen.capture(), timeout=TIMEOUT)
            screen.type(MIXED)
            screen.press(parse_keys("ctrl+s"))
            eventually(lambda: file.read_text("utf-8").rstrip("\n"), equals=MIXED)

    def test_elements_of_gtk_4_which_knows_no_screen_coordinates(self, stage, screen):
        def fields():
            return ["focused" in element.states for element in screen.elements() if "editable" in element.states]

        with stage.display.start("gtk4-demo", "--run=password_entry", env={"GSK_RENDERER": "cairo"}):
            raise_it = ["xdotool", "search", "--onlyvisible", "--name", "Choose a Password", "windowactivate"]
            eventually(
                lambda: stage.display.run(*raise_it, check=False) or stage.display.title(), equals="Choose a Password"
            )
            eventually(fields, equals=[True, False])
            screen.settle(screen.capture(), timeout=TIMEOUT)
            screen.click([element for element in screen.elements() if "editable" in element.states][1].area.centre)
            eventually(fields, equals=[False, True])
            screen.type("hunter2")
            assert "hunter2" not in repr(screen.elements())

    def test_text_is_exact_in_blender_which_answers_no_ping(self, stage, screen):
        typed, text = stage.display.home / "typed.txt", MIXED.replace("\n\t", "")
        with stage.display.blender("--python-expr", BLENDER_TEXT_EDITOR):
            eventually(typed.exists)
            x, y, _, _ = screen.foreground().area
            for step in (0, 5):
                screen.move(Point(x + 400 + step, y + 300))
                screen.settle(screen.capture(AREA), timeout=TIMEOUT)
            screen.type(text)
            eventually(lambda: typed.read_text("utf-8"), equals=text)


def test_xwayland_is_recognised_though_the_environment_says_x11(tmp_path):
    with Display(tmp_path) as display, display.entered():
        display.run("xrandr", "--setmonitor", "XWAYLAND0", "1280/300x800/200+0+0", "screen")
        assert "Wayland" in str(refusal(open_screen))


def test_a_display_that_ends_is_reported_and_its_listener_stops(tmp_path):
    with Display(tmp_path) as display, display.entered(), closing(open_screen()) as screen:
        listener = screen.listen(("pause",), print)
        screen.capture()
        assert screen.foreground() is None
        display.server.terminate()
        display.server.wait()
        assert {refusal(action).code for action in (screen.pointer, screen.capture)} == {"provider-unavailable"}
        eventually(lambda: listener.running, equals=False)
        listener.close()
