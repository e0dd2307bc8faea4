"""What can be done to a page. Each is one operation."""

import asyncio
import mimetypes
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Locator

from handrail.testing.browser.shared import gestures
from handrail.testing.browser.shared.spelling import letters
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Found
from handrail.testing.engine.arguments import Action
from handrail.testing.errors import Failed, Refused

NEED_A_TARGET = frozenset(
    {"click", "double_click", "right_click", "type", "select", "check", "uncheck", "hover", "drag", "upload"}
)

WIDGETS = Path(__file__).with_name("widgets.js").read_text(encoding="utf-8")
_FIELDS = ("combobox", "textbox", "searchbox", "checkbox", "radio", "switch")


@dataclass(frozen=True, slots=True)
class Ready:
    """An action with its elements found and its references filled in."""

    tabs: Tabs
    action: Action
    found: Found | None
    to: Locator | None
    files: list[Path]

    @property
    def element(self) -> Locator:
        assert self.found
        return self.found.locator


async def _perform(ready: Ready, gesture: gestures.Gesture) -> None:
    try:
        call = next(gesture)
        while True:
            try:
                result = await call
            except Error as error:
                call = gesture.throw(error)
            else:
                call = gesture.send(result)
    except StopIteration as end:
        if end.value:
            ready.tabs.remark(end.value)
    except gestures.Impossible as error:
        raise Failed(str(error)) from None


async def _navigate(ready: Ready) -> None:
    try:
        await ready.tabs.page.goto(ready.action.url, wait_until="domcontentloaded")
    except Error as error:
        has_stayed = ready.action.dialog == "dismiss" and ready.tabs.last_dialog is not None
        if "Download is starting" not in error.message and not has_stayed:
            raise


async def _click(ready: Ready, **how: Any) -> None:
    assert ready.found
    if (
        ready.action.at
        or not letters(ready.found.name)
        or ready.found.role in _FIELDS
        or ready.found.input_type in ("text", "search", "checkbox", "radio")
    ):
        await _perform(ready, gestures.clicking(ready.element, ready.action.at, WIDGETS, **how))
    else:  # The first script in a document is slow to run.
        await ready.element.click(no_wait_after=True, **how)


async def _type(ready: Ready) -> None:
    assert ready.found
    if "\n" in ready.action.text and ready.found.tag == "input":
        raise Failed("The field takes one line, and would drop the others.")
    await _perform(ready, gestures.typing(ready.element, ready.action.text, ready.found.input_type))


async def _select(ready: Ready) -> None:
    seconds = max(ready.tabs.settings.check_seconds, 2)
    await _perform(ready, gestures.choosing(ready.element, ready.action.options, WIDGETS, seconds))


async def _scroll(ready: Ready) -> None:
    element = ready.element if ready.found else ready.tabs.page.locator("css=html").first
    await _perform(ready, gestures.scrolling(element, ready.action.text, ready.action.screens, WIDGETS))


async def _key(ready: Ready) -> None:
    key = ready.action.key
    await (ready.element.press(key, no_wait_after=True) if ready.found else ready.tabs.page.keyboard.press(key))


async def _drag(ready: Ready) -> None:
    if ready.to is None:
        raise Refused("drag needs `to`.")
    await _perform(ready, gestures.dragging(ready.element, ready.to, ready.action.at))


async def _upload(ready: Ready) -> None:
    if ready.found and ready.found.input_type == "file":
        _require_accepted(ready.files, ready.found.accept)
        await ready.element.set_input_files(ready.files)
        return
    async with ready.tabs.page.expect_file_chooser() as opening:
        await ready.element.click()
    chooser = await opening.value
    _require_accepted(ready.files, await chooser.element.get_attribute("accept") or "")
    await chooser.set_files(ready.files)


def _require_accepted(files: list[Path], accept: str) -> None:
    """A person could not have picked a file of another type."""
    kinds = [kind.strip().lower() for kind in accept.split(",") if kind.strip()]
    for file in files:
        media_type = mimetypes.guess_type(file.name)[0] or ""
        if kinds and not any(file.name.lower().endswith(kind) or fnmatch(media_type, kind) for kind in kinds):
            raise Failed(f"The field accepts only {accept}, and so not {file.name}.")


async def _switch(ready: Ready) -> None:
    ready.tabs.switch(ready.action.tab)


# `Tabs.settle` waits for whatever a click starts, for as long as that may take.
ACTIONS: dict[str, Callable[[Ready], Awaitable[object]]] = {
    "navigate": _navigate,
    "back": lambda ready: ready.tabs.page.go_back(wait_until="domcontentloaded"),
    "reload": lambda ready: ready.tabs.page.reload(wait_until="domcontentloaded"),
    "click": _click,
    "right_click": lambda ready: _click(ready, button="right"),
    "double_click": lambda ready: ready.element.dblclick(),
    "type": _type,
    "key": _key,
    "select": _select,
    "check": lambda ready: _perform(ready, gestures.ticking(ready.element, WIDGETS, wanted=True)),
    "uncheck": lambda ready: _perform(ready, gestures.ticking(ready.element, WIDGETS, wanted=False)),
    "hover": lambda ready: ready.element.hover(),
    "drag": _drag,
    "scroll": _scroll,
    "upload": _upload,
    "wait": lambda ready: asyncio.sleep(0 if ready.found else ready.action.seconds),
    "tab": _switch,
}
