"""What can be done to a page. Each is one operation."""

import asyncio
import mimetypes
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from playwright.async_api import Error, Locator

from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Found
from handrail.testing.engine.arguments import Action
from handrail.testing.errors import Failed, Refused

NEED_A_TARGET = frozenset({"click", "double_click", "type", "select", "check", "uncheck", "hover", "drag", "upload"})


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


async def _navigate(ready: Ready) -> None:
    try:
        await ready.tabs.page.goto(ready.action.url, wait_until="domcontentloaded")
    except Error as error:
        if "Download is starting" not in error.message:
            raise


async def _type(ready: Ready) -> None:
    if "\n" in ready.action.text and ready.found and ready.found.tag == "input":
        raise Failed("The field takes one line, and would drop the others.")
    await ready.element.fill(ready.action.text)


async def _key(ready: Ready) -> None:
    key = ready.action.key
    await (ready.element.press(key, no_wait_after=True) if ready.found else ready.tabs.page.keyboard.press(key))


async def _drag(ready: Ready) -> None:
    if ready.to is None:
        raise Refused("drag needs `to`.")
    await ready.element.drag_to(ready.to)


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
    "click": lambda ready: ready.element.click(no_wait_after=True),
    "double_click": lambda ready: ready.element.dblclick(),
    "type": _type,
    "key": _key,
    "select": lambda ready: ready.element.select_option(ready.action.options),
    "check": lambda ready: ready.element.check(),
    "uncheck": lambda ready: ready.element.uncheck(),
    "hover": lambda ready: ready.element.hover(),
    "drag": _drag,
    "upload": _upload,
    "wait": lambda ready: asyncio.sleep(0 if ready.found else ready.action.seconds),
    "tab": _switch,
}
