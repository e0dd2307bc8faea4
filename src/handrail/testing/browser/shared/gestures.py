"""Typing, choosing, dragging and scrolling as a person does them.

A gesture yields each of its Playwright calls and is sent the result, so it serves both the async and the sync API.
"""

from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

from playwright.sync_api import Error

from handrail.testing.browser.shared.spelling import as_a_part

Gesture = Generator[Any, Any, str | None]
"""It may return a remark on what came of it."""

_MOST_KEYS = 100
_SET_WHOLE = ("color", "date", "datetime-local", "month", "range", "time", "week")
_MOST_TURNS, _TURNS_AT_THE_END = 500, 6
_DRAG_STEPS = 12


class Impossible(Exception):
    """The page does not let a person do that."""


def typing(element: Any, text: str, input_type: str) -> Gesture:
    """Key by key. A long text or one of several lines is pasted."""
    is_pasted = input_type in _SET_WHOLE or not text.isprintable() or not 0 < len(text) <= _MOST_KEYS
    if is_pasted or not (yield element.is_editable()):
        yield element.fill(text)
        return None
    yield element.select_text()
    yield element.page.keyboard.type(text)
    with suppress(Error):  # It is no input, or has gone.
        if (held := (yield element.input_value(timeout=200))) != text:
            return f"The field took {len(held)} characters, and does not hold just what was typed."
    return None


def clicking(element: Any, at: Sequence[float], widgets: str, **how: Any) -> Gesture:
    """A widget may have drawn over its own control, as component libraries do with a select's."""
    if at:
        yield element.scroll_into_view_if_needed()
        box = yield element.bounding_box()
        how["position"] = {"x": box["width"] * at[0], "y": box["height"] * at[1]}
    yield element.click(force=(yield element.evaluate(widgets, "isDrawnOver")), no_wait_after=True, **how)
    return None


def ticking(element: Any, widgets: str, *, wanted: bool) -> Gesture:
    if (is_ticked := (yield element.evaluate(widgets, "wrappedTick"))) is None:
        yield element.set_checked(wanted, force=(yield element.evaluate(widgets, "isDrawnOver")))
    elif is_ticked != wanted:
        box = element.locator("css=input, [aria-checked]").filter(visible=True)
        yield from clicking(box.first if (yield box.count()) else element, (), widgets)
    return None


def choosing(element: Any, options: Sequence[str], widgets: str, seconds: float) -> Gesture:
    """In a drop-down that is no `select`, each option is clicked in turn, which also walks down a cascader."""
    if (yield element.evaluate("node => (node.control ?? node).localName === 'select'")):
        yield element.select_option(options)
        return None
    picker = yield element.evaluate_handle(widgets, "picker")
    if not (yield picker.evaluate("it => it.isOpen")):
        yield from clicking(element, (), widgets)
    for label in options:
        for _ in range(_MOST_TURNS):
            if option := (yield picker.evaluate_handle("(it, all) => it.find(...all)", [label, seconds])).as_element():
                yield option.click(no_wait_after=True)
                break
            if not (yield picker.evaluate("it => it.scroll()")):
                offered = yield picker.evaluate("it => it.offered()")
                raise Impossible(f"The drop-down has no option {label!r}. It now shows: {', '.join(offered)}")
        else:
            raise Impossible(f"The option {label!r} was not found in {_MOST_TURNS} screens.")
    return None


def dragging(element: Any, to: Any, at: Sequence[float]) -> Gesture:
    """Libraries start a drag only after a few moves, and look for its target on a timer."""
    page = element.page
    yield to.scroll_into_view_if_needed()
    yield element.hover()
    start, end = (yield element.bounding_box()), (yield to.bounding_box())
    x, y = _point(start, ())
    yield page.mouse.down()
    try:
        yield page.mouse.move(x + 6, y + 6, steps=3)
        yield page.wait_for_timeout(50)
        yield to.scroll_into_view_if_needed()
        end = (yield to.bounding_box()) or end
        for _ in range(2):
            yield page.mouse.move(*_point(end, at), steps=_DRAG_STEPS)
            yield page.wait_for_timeout(200)
    finally:
        yield page.mouse.up()
    return None


def scrolling(element: Any, text: str, screens: float, widgets: str) -> Gesture:
    """With the wheel, over the part that scrolls. With a `text`, until that is shown."""
    page = element.page
    until = page.get_by_text(as_a_part(text)).filter(visible=True) if text.strip() else None
    pane = (yield element.evaluate_handle(widgets, "pane")).as_element()
    yield pane.scroll_into_view_if_needed()
    box, size = (yield pane.bounding_box()), (yield page.evaluate("[innerWidth, innerHeight]"))
    top, bottom = max(box["y"], 0), min(box["y"] + box["height"], size[1])
    top, bottom = (top, bottom) if top < bottom else (0, size[1])
    yield page.mouse.move(min(box["x"] + box["width"] / 2, size[0] - 1), (top + bottom) / 2)
    left, sign, before, idle = abs(screens), 1 if screens > 0 else -1, None, 0
    for _ in range(_MOST_TURNS):
        if (yield until.count()) if until else left <= 0:
            if until:
                yield until.first.scroll_into_view_if_needed()
            return None
        yield page.mouse.wheel(0, sign * (bottom - top) * 0.8 * (1 if until else min(left, 1)))
        left -= 1
        now = yield pane.evaluate(widgets, "afterScrolling")
        before, idle = now, idle + 1 if now == before else 0
        if idle >= _TURNS_AT_THE_END:
            break
        yield page.wait_for_timeout(idle * 150)  # More may be loading.
    return "It was scrolled as far as it goes" + (", and that text did not appear." if until else ".")


def _point(box: dict[str, float], at: Sequence[float]) -> tuple[float, float]:
    across, down = at or (0.5, 0.5)
    return box["x"] + box["width"] * across, box["y"] + box["height"] * down
