"""What can be read from a page."""

import asyncio
import hashlib
import re
import tempfile
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Locator
from pydantic import JsonValue

from handrail.testing.assertions.numerals import plain_number
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Finder, NoMatch
from handrail.testing.engine.arguments import Read, Target
from handrail.testing.errors import Failed, Refused

MAY_FIND_NOTHING = ("visible", "count", "texts")

_MOST_DOWNLOADED_TEXT = 1_000_000


async def read_once(tabs: Tabs, finder: Finder, read: Read) -> tuple[JsonValue, Locator | None]:
    """The value, and the element that it came from."""
    if read.kind in ("url", "title", "dialog", "download"):
        tabs.require_allowed()
        return await _of_the_page(tabs, read), None
    if read.target is None:
        raise Refused(f"{read.kind} needs a target.")
    if read.kind == "count":
        return await finder.count(read.target), None
    if read.kind == "texts":
        if not (texts := await finder.texts(read.target)):
            raise NoMatch("Nothing that is shown matches the target.")
        return [*texts], None
    try:
        element = await finder.one(read.target, hidden_too=may_be_hidden(read, read.target))
    except NoMatch:
        if read.kind == "visible":
            return False, None
        raise
    return await _of_an_element(tabs, element, read), element


def may_be_hidden(read: Read, target: Target) -> bool:
    return read.kind in ("attribute", "value") and bool(target.css)


async def _of_the_page(tabs: Tabs, read: Read) -> JsonValue:
    match read.kind:
        case "url":
            return urlsplit(tabs.page.url).path if read.path_only else tabs.page.url
        case "title":
            return await tabs.page.title()
        case "dialog" if tabs.last_dialog is not None:
            return tabs.last_dialog
        case "download" if download := tabs.last_download:
            # The browser may be on another machine.
            with tempfile.TemporaryDirectory() as folder:
                await download.save_as(copy := Path(folder, "download"))
                return {"name": download.suggested_filename, **await asyncio.to_thread(_contents, copy)}
    raise NoMatch(f"There has been no {read.kind}.")


async def _of_an_element(tabs: Tabs, element: Locator, read: Read) -> JsonValue:
    match read.kind:
        case "visible":
            return True
        case "enabled" | "disabled":
            return await element.is_enabled() == (read.kind == "enabled")
        case "text":
            return (await element.inner_text()).strip()
        case "number":
            label = "|".join(map(re.escape, read.label.split()))
            return plain_number(re.sub(label, "", await element.inner_text()), decimal_comma=read.decimal_comma)
        case "value" if await element.evaluate("box => /^(checkbox|radio|switch)$/.test(box.role || box.type)"):
            return await element.is_checked()
        case "value":
            return await element.input_value()
    if (value := await element.get_attribute(read.attribute)) is None:
        raise Failed(f"The element has no attribute {read.attribute!r}.")
    return urlsplit(urljoin(tabs.page.url, value)).path if read.path_only else value


def _contents(file: Path) -> dict[str, JsonValue]:
    with file.open("rb") as opened:
        facts: dict[str, JsonValue] = {
            "sha256": hashlib.file_digest(opened, "sha256").hexdigest(),
            "size": opened.tell(),
        }
        # Part of the text would pass a check that something is not in it.
        is_small = opened.tell() <= _MOST_DOWNLOADED_TEXT
    return facts | ({"text": file.read_text(encoding="utf-8-sig", errors="replace")} if is_small else {})
