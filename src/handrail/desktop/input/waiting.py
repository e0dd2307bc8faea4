"""Waiting until a window, an element or a text is there, or has gone."""

from collections.abc import Callable

from handrail.core.language import Text
from handrail.desktop.access.protected_windows import ProtectedWindows, is_same
from handrail.desktop.arguments import Wait
from handrail.desktop.input.screen_changes import sleep
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Screen, ScreenError, Stop, Window, ocr

_POLL_SECONDS = 0.2
_FOCUS_SECONDS = 2
"""A new window is listed a moment before it has the focus."""

_TIMED_OUT = Text(
    "After {seconds} s, {what} {state}. The window in front is {front}.",
    "{seconds} 秒后，{what}{state}。前台窗口为 {front}。",
)
_STATES = {False: Text("had not appeared", "仍未出现"), True: Text("was still there", "仍然存在")}


def awaited(args: Wait) -> str:
    return ", ".join(quoted(name) for name in (args.window, args.element, args.text) if name)


def wait(screen: Screen, args: Wait, protected: ProtectedWindows, stop: Stop) -> Window | None:
    """The window in which it has happened."""
    timer = screen.timer

    def until(seconds: float, holds: Callable[[], bool]) -> bool:
        deadline = timer.monotonic() + seconds
        while not holds():
            if timer.monotonic() >= deadline:
                return False
            sleep(timer, _POLL_SECONDS, stop)
            screen.require_going(stop)
        return True

    def named() -> list[Window]:
        found = screen.windows_called(args.window or "")
        for window in found[:1]:
            protected.require_other(window)
        return [window for window in found if not window.is_minimized]

    def is_in_front() -> bool:
        return any(is_same(window, screen.foreground()) for window in named())

    def is_there() -> bool:
        if not (args.element or args.text):
            return bool(named())
        if args.window and not is_in_front():
            return False
        protected.require_other(front := screen.foreground())
        has_element = not args.element or bool(screen.elements_called(args.element))
        return has_element and (not args.text or _shows(screen, front, args.text, protected))

    if not until(args.timeout_ms / 1000, lambda: is_there() != args.gone):
        seconds = f"{args.timeout_ms / 1000:g}"
        title = quoted(front.title or "") if (front := screen.foreground()) else "-"
        raise Refusal(
            "timed-out", _TIMED_OUT.format(seconds=seconds, what=awaited(args), state=_STATES[args.gone], front=title)
        )
    if args.window and not args.gone and not until(_FOCUS_SECONDS, is_in_front):
        return next(iter(named()), None)
    if args.gone:
        until(_FOCUS_SECONDS, lambda: screen.foreground() is not None)
    return screen.foreground()


def _shows(screen: Screen, window: Window | None, text: str, protected: ProtectedWindows) -> bool:
    if window is None:
        return False

    def holds(*words: str) -> bool:
        return "".join(text.casefold().split()) in "".join("".join(words).casefold().split())

    try:
        elements = screen.elements()
    except ScreenError as error:
        if error.code != "not-found" or not ocr.is_installed():
            raise
        elements = []
    is_private = protected.is_sensitive(window)
    values = (element.value for element in elements if not (is_private and "editable" in element.states))
    if holds(window.title or "") or holds(*(element.name for element in elements)) or holds(*values):
        return True
    return ocr.is_installed() and holds(*(line.name for line in ocr.read(screen.capture(window.area))))
