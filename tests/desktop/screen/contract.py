"""What every provider must do. A subclass supplies the fixture `stage`, which watches without the product's code:

`open()`        a new Screen
`editor`        an empty text editor in front, with `window`, `pid`, `text()` and `clear()`
`other()`       a block in which a second editor is in front
`target(area)`  a block in which a white window covers the area; it yields the list of what the mouse does there
`held()`        the keys and buttons that are down
`tap(key)`      the person taps `Pause` or `Caps_Lock`
"""

import io
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import Image

from handrail.desktop.screen import Point, Rect, ScreenError, Window, parse_keys
from tests.waiting import TIMEOUT, eventually

MIXED = (
    "桌面操控手让模型看见屏幕，移动鼠标并输入文字；每一步都需要人的授权。😀🎉🚀 Hello, World! The quick brown fox: "
    "azerty QWERTY 1100 @#{}[]|\\~^`'\"<>€ßéÄ\n\t春眠不觉晓，处处闻啼鸟。夜来风雨声，花落知多少？👍🏽❤️ "
    "jumps over the lazy dog (again) & again; 50% + 2 = y_z/xy."
)
AREA = Rect(40, 60, 200, 120)


def refusal(action, *args, **options):
    with pytest.raises(ScreenError) as caught:
        action(*args, **options)
    return caught.value


def clicked(button, point):
    return [("down", button, point), ("up", button, point)]


class Contract:
    @pytest.fixture
    def screen(self, stage):
        with closing(stage.open()) as screen:
            # The last test's keys may be unread, and a window manager that lags may yet move the focus for its clicks.
            screen.settle(screen.capture(AREA), timeout=TIMEOUT)
            assert screen.activate(Window(stage.editor.window, None, None, "", AREA), timeout=TIMEOUT)
            stage.editor.clear()
            self.front = screen.foreground()
            yield screen
        assert stage.held() == []

    def test_the_foreground_window_is_described(self, stage, screen):
        window = screen.foreground()
        assert "notes.txt" in window.title
        assert (window.id, window.pid) == (stage.editor.window, stage.editor.pid)
        assert window.kind.lower() in window.title.lower()
        assert screen.window_at(window.area.centre).id == window.id

    def test_the_pointer_reaches_the_corners_of_every_monitor(self, screen):
        for x, y, width, height in screen.monitors():
            for corner in (Point(x, y), Point(x + width - 1, y + height - 1), Point(x + width - 1, y + height - 1)):
                assert screen.move(corner) == screen.pointer() == corner

    def test_a_point_on_no_monitor_is_refused_not_clamped(self, screen):
        start, whole = screen.move(Point(5, 5)), Rect.around(screen.monitors())
        for outside in (Point(whole.x - 1, 5), Point(whole.x + whole.width, 5), Point(5, 2**16 + 5)):
            for action in (screen.move, screen.click, lambda point: screen.drag(Point(9, 9), point)):
                assert refusal(action, outside).code == "out-of-bounds"
        assert screen.pointer() == start

    @pytest.mark.parametrize(("button", "count"), [("left", 1), ("right", 1), ("middle", 1), ("left", 3)])
    def test_a_click_lands_on_its_pixel(self, stage, screen, button, count):
        with stage.target(AREA) as events:
            screen.click(Point(133, 77), button, count)
            eventually(lambda: events, equals=clicked(button, (133, 77)) * count)

    def test_a_click_in_a_scaled_picture_lands_on_what_it_shows(self, stage, screen):
        for monitor in screen.monitors():
            area = Rect(monitor.x + monitor.width - 23, monitor.y + monitor.height - 17, 3, 3)
            with stage.target(area) as events:
                eventually(
                    lambda area=area: Image.open(io.BytesIO(screen.capture(area).png())).getextrema()[0][0], equals=255
                )
                png, frame = screen.capture(monitor).scaled(max(monitor.width, monitor.height) // 2)
                picture = Image.open(io.BytesIO(png)).convert("L")
                corner = [(picture.width - x, picture.height - y) for x in range(1, 20) for y in range(1, 20)]
                point = frame.to_desktop(*max(corner, key=picture.getpixel))
                screen.click(point)
                assert area.holds(point)
                eventually(lambda: events, equals=clicked("left", point))

    def test_a_drag_holds_the_button_from_start_to_end(self, stage, screen):
        with stage.target(AREA) as events:
            screen.drag(Point(50, 70), Point(230, 170), "right", 0.05)
            eventually(lambda: events, equals=[("down", "right", (50, 70)), ("up", "right", (230, 170))])

    def test_the_wheel_turns_both_ways(self, stage, screen):
        with stage.target(AREA) as events:
            screen.scroll(AREA.centre, 0, 2)
            screen.scroll(AREA.centre, -1, -1)
            screen.scroll(AREA.centre, 1, 0)
            eventually(lambda: events, equals=[("wheel", *way) for way in [(0, 1), (0, 1), (0, -1), (-1, 0), (1, 0)]])

    def test_mixed_text_arrives_exactly(self, stage, screen):
        assert screen.type(MIXED) == len(MIXED) == 200
        eventually(stage.editor.text, equals=MIXED)

    def test_caps_lock_changes_no_character(self, stage, screen):
        stage.tap("Caps_Lock")
        try:
            screen.type(MIXED)
            eventually(stage.editor.text, equals=MIXED)
        finally:
            stage.tap("Caps_Lock")

    def test_keys_and_chords_act_and_are_not_typed_as_text(self, stage, screen):
        screen.type("old")
        for keys in ("Ctrl+A", "shift+n", "e", "plus", "1", "x", "BackSpace", "Return"):
            screen.press(parse_keys(keys))
        eventually(stage.editor.text, equals="Ne+1\n")

    def test_keys_are_down_only_while_they_are_held(self, stage, screen):
        with screen.holding(("shift",)):
            eventually(stage.held)
        eventually(stage.held, equals=[])
        assert refusal(screen.hold, ("ctrl",), 600, stage.held).code == "interrupted"

    def test_a_stop_ends_typing_at_once(self, stage, screen):
        error = refusal(screen.type, "停Stop " * 1500, lambda: bool(stage.editor.text()))
        assert error.code == "interrupted"
        assert 0 < error.sent < 4500  # Half of the text.
        screen.settle(screen.capture(AREA), timeout=TIMEOUT)
        screen.type("\n")
        eventually(lambda: stage.editor.text()[-1:], equals="\n")
        assert len(stage.editor.text()) == error.sent + 1

    def test_closing_from_another_thread_ends_a_drag_and_lets_go(self, stage, screen):
        with stage.target(AREA), ThreadPoolExecutor() as pool:
            dragging = pool.submit(screen.drag, Point(50, 70), Point(230, 170), "left", 600)
            eventually(stage.held)
            screen.close()
            assert stage.held() == []
            assert refusal(dragging.result).code == "interrupted"
        assert refusal(screen.pointer).code == "interrupted"

    def test_no_key_goes_to_a_window_that_took_the_focus(self, stage, screen):
        def is_mine(front):
            return front and front.id == self.front.id

        with stage.other() as other:
            eventually(lambda: screen.foreground() and screen.foreground().id, equals=other.window)
            screen.settle(
                screen.capture(), timeout=TIMEOUT
            )  # Under Wine, X11 gives a new window the focus a second time.
            assert refusal(screen.type, "secret", target=is_mine).code == "focus-changed"
            assert refusal(screen.press, ("x",), target=is_mine).code == "focus-changed"
            assert screen.activate(self.front, timeout=TIMEOUT)
            screen.type("mine", target=is_mine)
            eventually(stage.editor.text, equals="mine")
            assert other.text() == ""

    def test_looking_tells_whether_anything_changed(self, stage, screen):
        x, y, width, height = self.front.area
        screen.settle(screen.capture(), timeout=TIMEOUT)
        before = screen.capture(Rect(x, y + 30, width, height // 2))
        screen.type("WWWW\n" * 3)
        # An application can answer that it has read the keys before it draws them.
        eventually(lambda: screen.settle(before, timeout=TIMEOUT)[1:], equals=(True, True))
        eventually(lambda: screen.settle(screen.capture(before.area), timeout=TIMEOUT)[1:], equals=(False, True))

    def test_the_hotkey_hears_each_brief_tap_and_outlives_the_screen(self, stage, screen):
        heard = threading.Semaphore(0)
        with closing(screen.listen(parse_keys("Pause"), heard.release)) as listener:
            screen.close()
            for _ in range(3):
                stage.tap("Pause")
                assert heard.acquire(timeout=TIMEOUT)
            assert listener.running
        assert not listener.running
        assert not heard.acquire(blocking=False)

    def test_a_hotkey_chord_needs_its_modifiers(self, screen):
        heard = []
        with closing(screen.listen(parse_keys("ctrl+shift+f8"), lambda: heard.append(True))):
            for keys in ("f8", "shift+f8", "ctrl+shift+f8"):
                screen.press(parse_keys(keys))
            eventually(lambda: heard)
        assert heard == [True]


class RealContract(Contract):
    def test_the_clipboard_goes_both_ways(self, stage, screen):
        screen.set_clipboard("你好 é\n")
        screen.press(("ctrl", "v"))
        eventually(stage.editor.text, equals="你好 é\n")
        screen.type("!")
        for keys in ("ctrl+a", "ctrl+c"):
            screen.press(parse_keys(keys))
        eventually(screen.clipboard, equals="你好 é\n!")

    def test_a_window_is_listed_arranged_and_closed(self, stage, screen):
        with stage.other() as other:
            size = eventually(lambda: screen.windows_called("other.txt"))[0].area.width
            assert {screen.window(name).id for name in ("other.txt", "notes.txt")} == {other.window, self.front.id}
            for how, holds in [
                ("minimize", lambda window: window.is_minimized),
                ("restore", lambda window: not window.is_minimized),
                ("maximize", lambda window: window.area.width > size),
            ]:
                screen.settle(screen.capture(AREA), timeout=TIMEOUT)
                screen.arrange(screen.window("other.txt"), how)
                eventually(lambda: screen.window("other.txt"), holds)
            screen.arrange(screen.window("other.txt"), "close")
            assert other.wait(TIMEOUT) == 0

    def test_a_process_killed_in_a_drag_leaves_no_button_down(self, stage, screen):
        drag = "from handrail.desktop.screen import *; open_screen().drag(Point(50, 70), Point(99, 99), 'left', 600)"
        with stage.target(AREA), subprocess.Popen([sys.executable, "-c", drag]) as process:
            try:
                eventually(stage.held)
            finally:
                process.kill()
            eventually(stage.held, equals=[])
