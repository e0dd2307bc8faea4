"""The fake keeps the contract, like the real providers. It alone has a monitor at a negative origin."""

from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from handrail.desktop.screen import Element, Point, Rect, Screen
from tests.desktop.screen.contract import Contract, refusal
from tests.desktop.screen.fake import EDITOR, Fake, FakeTimer


class Stage:
    def __init__(self):
        self.fake = Fake(after_event=self._deliver)
        self._texts, self._mouse = {}, []
        self.editor = self._editor(EDITOR)

    def open(self):
        return Screen(self.fake)

    @contextmanager
    def other(self):
        self.fake.windows.insert(0, replace(EDITOR, id=2))
        yield self._editor(self.fake.windows[0])

    @contextmanager
    def target(self, area):
        self.fake.patches, self._mouse = [area], []
        yield self._mouse

    def held(self):
        return list(self.fake.held)

    def tap(self, key):
        if key == "Pause":
            list(self.fake.press(("pause",)))

    def _editor(self, window):
        text = self._texts[window.id] = []
        return SimpleNamespace(window=window.id, pid=window.pid, text=lambda: "".join(text), clear=text.clear)

    def _deliver(self, event):
        text = self._texts[self.fake.windows[0].id]
        match event:
            case ("down" | "up", _, _):
                self._mouse.append(event)
            case ("wheel", dx, dy):
                self._mouse += [("wheel", 0, dy / abs(dy)) for _ in range(abs(dy))]
                self._mouse += [("wheel", dx / abs(dx), 0) for _ in range(abs(dx))]
            case ("press", ("ctrl", "a")):
                text.clear()
            case ("press", ("backspace",)):
                text.pop()
            case ("press", ("enter",)):
                text.append("\n")
            case ("press", ("shift", key)):
                text.append(key.upper())
            case ("write", key) | ("press", (key,)):
                text.append(key)


class TestFake(Contract):
    @pytest.fixture
    def stage(self):
        return Stage()


def test_the_gap_between_monitors_is_on_no_monitor():
    fake = Fake()
    assert refusal(Screen(fake).click, Point(-10, 400)).code == "out-of-bounds"
    assert refusal(Screen(fake).capture, Rect(-100, 300, 50, 50)).code == "out-of-bounds"
    assert fake.events == []


def test_a_capture_is_cut_to_the_desktop_whose_origin_may_be_negative():
    screen = Screen(Fake())
    assert screen.capture().area == Rect(-400, -100, 1200, 700)
    assert screen.capture(Rect(700, 500, 10**9, 10**9)).area == Rect(700, 500, 100, 100)
    assert screen.capture().scaled(600)[1].to_desktop(0, 0) == (-399, -99)


def test_typing_ends_when_the_focus_moves_midway():
    fake = Fake()
    fake.after_event = lambda event: event == ("write", "\n") and fake.windows.insert(0, replace(EDITOR, id=2))
    error = refusal(Screen(fake).type, "user\npassword", target=lambda front: front == EDITOR)
    assert (error.code, error.sent, fake.typed) == ("focus-changed", 5, "user\n")


def test_a_last_key_that_moves_the_focus_is_no_failure():
    fake = Fake()
    fake.after_event = lambda event: event == ("write", "\n") and fake.windows.clear()
    assert Screen(fake).type("ok\n", target=bool) == 3


def test_a_fault_in_a_drag_lets_go_and_is_explained():
    def fail(event):
        if event[0] == "move" and fake.held:
            raise ConnectionError("gone")

    fake = Fake(after_event=fail)
    error = refusal(Screen(fake).drag, Point(1, 1), Point(50, 50))
    assert (error.code, fake.held) == ("provider-unavailable", set())
    assert "gone" in error.text.zh


def test_a_busy_application_is_not_settled():
    timer = FakeTimer()
    screen = Screen(Fake(busy=True, timer=timer), timer)
    assert screen.settle(screen.capture())[1:] == (False, False)


def test_activation_is_verified():
    fake = Fake(windows=[replace(EDITOR, id=2), EDITOR], focus_stuck=True)
    assert not Screen(fake, FakeTimer()).activate(EDITOR)


def test_an_untitled_menu_counts_as_its_applications_window():
    menu, stranger = (
        replace(EDITOR, id=x, title=None, pid=pid, area=Rect(x, 0, 9, 9)) for x, pid in [(10, 100), (30, 7)]
    )
    screen = Screen(Fake(windows=[EDITOR, menu, stranger]))
    assert [screen.window_at(Point(x, 1)) for x in (11, 31, 51)] == [EDITOR, stranger, None]


def test_an_element_off_the_screen_is_not_offered():
    screen = Screen(
        Fake(nodes=[Element("e1", "button", "OK", Rect(5, 5, 9, 9)), Element("e2", "", "", Rect(5, 900, 9, 9))])
    )
    assert screen.element("e1").name == "OK"
    assert refusal(screen.element, "e2").code == "not-found"


def test_bad_input_sends_nothing():
    fake = Fake()
    assert refusal(Screen(fake).type, "fine\x03").code == "invalid-argument"
    assert fake.events == []


def test_a_key_that_went_out_is_reported_as_sent_though_a_stop_follows():
    fake = Fake()
    Screen(fake).press(("pause",), lambda: bool(fake.events))
    assert refusal(Screen(fake).press, ("a",), lambda: True).code == "interrupted"
    assert fake.events == [("press", ("pause",))]
