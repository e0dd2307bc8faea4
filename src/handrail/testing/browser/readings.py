"""What can be read from a page."""

import asyncio
import tempfile
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Locator
from pydantic import JsonValue

from handrail.testing.assertions.fitting import PROPERTIES
from handrail.testing.assertions.numerals import amount_of
from handrail.testing.assertions.values import Unreadable
from handrail.testing.browser.shared.downloads import contents_of
from handrail.testing.browser.shared.notices import KEPT_OF_A_NOTICE, errors_among, of_a_notice
from handrail.testing.browser.shared.spelling import ATTRIBUTE, as_a_part
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Finder, NoMatch
from handrail.testing.engine.arguments import Read, Target
from handrail.testing.errors import Failed, Refused

MAY_FIND_NOTHING = ("visible", "count", "texts")
_ASPECTS, _OPAQUE, _ERRORS = (
    Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("aspects", "opaque", "errors")
)


async def read_once(tabs: Tabs, finder: Finder, read: Read) -> tuple[JsonValue, Locator | None]:
    """The value, and the element that it came from."""
    tabs.require_allowed()
    if read.kind in ("url", "title", "notice", "dialog", "download"):
        return await _of_the_page(tabs, read), None
    if read.kind == "errors":
        scopes = [await finder.one(read.target)] if read.target else [it.locator("css=html") for it in tabs.frames()]
        shown = [text for scope in scopes for text in await scope.evaluate(f"({_ERRORS}\n)({_ASPECTS}\n)")]
        return [*dict.fromkeys(shown + errors_among(tabs.noticed))], None
    if read.kind in KEPT_OF_A_NOTICE and (kept := await _of_a_toast(tabs, finder, read)) is not None:
        return kept, None
    if read.kind == "visible" and read.notices and read.target:
        is_noticed = any(map(as_a_part(finder.reveal(read.target.holding or read.target.text)).search, tabs.notices))
        if is_noticed or read.notices == "only":
            return is_noticed, None
    return await read_element(finder, read, await language_of(tabs) if read.kind == "number" else "", tabs.page.url)


async def read_element(finder: Finder, read: Read, language: str, url: str) -> tuple[JsonValue, Locator | None]:
    if (target := read.target) is None:
        raise Refused("Give a `target`; or as `kind`, url or title for the page's own, or notice for a toast.")
    if read.kind == "count":
        return await finder.count(target), None
    if read.kind == "texts":
        if not (texts := await finder.texts(target)):
            raise NoMatch("Nothing that is shown matches the target.")
        return [*texts], None
    if read.kind == "visible":
        for group, _ in await finder.groups(target, False):
            if (index := await group.evaluate_all(_OPAQUE) if target.text or target.holding else 0) >= 0:
                return True, group.nth(index)
        return False, None
    if read.each:
        if not (items := [item for group, _ in await finder.groups(target, False) for item in await group.all()]):
            raise NoMatch("Nothing that is shown matches the target.")
        return [await _of_an_element(item, read, language, url) for item in items], None
    element = await finder.one(target, hidden_too=may_be_hidden(read, target))
    return await _of_an_element(element, read, language, url), element


async def language_of(tabs: Tabs) -> str:
    return await tabs.page.locator("css=html").first.get_attribute("lang") or ""


def address_of(url: str, read: Read) -> str:
    return urlsplit(url).path if read.path_only else url


def may_be_hidden(read: Read, target: Target) -> bool:
    return read.kind in ("attribute", "value") and bool(target.css)


async def _of_a_toast(tabs: Tabs, finder: Finder, read: Read) -> str | None:
    """None if the element itself is to be read."""
    target = read.target
    if read.notices == "only":
        if (kept := of_a_notice(tabs.noticed, read.kind, finder.reveal(target.text) if target else "")) is None:
            raise NoMatch("No such notice has appeared since the last action.")
        return kept
    if target and target.role in ("alert", "status") and tabs.noticed and not await finder.count(target):
        return of_a_notice(tabs.noticed, read.kind, role=target.role)
    return None


async def _of_the_page(tabs: Tabs, read: Read) -> JsonValue:
    match read.kind:
        case "url":
            return address_of(tabs.page.url, read)
        case "notice":
            return [*tabs.notices]
        case "title":
            return await tabs.page.title()
        case "dialog" if tabs.last_dialog is not None:
            return tabs.last_dialog
        case "download" if download := tabs.last_download:
            # The browser may be on another machine.
            with tempfile.TemporaryDirectory() as folder:
                await download.save_as(copy := Path(folder, "download"))
                return await asyncio.to_thread(contents_of, copy, download.suggested_filename)
    raise NoMatch(f"There has been no {read.kind}.")


async def _of_an_element(element: Locator, read: Read, language: str, url: str) -> JsonValue:
    match read.kind:
        case "enabled" | "disabled":
            is_enabled = await element.is_enabled() and not await element.evaluate(_ASPECTS, "deaf")
            return is_enabled == (read.kind == "enabled")
        case "text":
            return (await element.inner_text()).strip()
        case "number":
            text = await element.inner_text() or await element.evaluate("field => String(field.value ?? '')")
            try:
                return amount_of(text, language, which=read.numeral, decimal_comma=read.decimal_comma).number
            except Unreadable:
                raise Failed(f"The text is not one number: {text!r}. If it has several, give `numeral`.") from None
        case kind if kind in (*PROPERTIES, "selected"):
            found: JsonValue = await element.evaluate(_ASPECTS, kind)
            if found is None:
                raise Failed(f"The element has no state or style that says `{kind}`. Point at the control itself.")
            return found
        case "value" if await element.evaluate("box => /^(checkbox|radio|switch)$/.test(box.role || box.type)"):
            return await element.is_checked()
        case "value":
            return await element.input_value()
    if (value := await element.evaluate(ATTRIBUTE, read.attribute)) is None:
        raise Failed(f"The element has no attribute {read.attribute!r}.")
    return urlsplit(urljoin(url, str(value))).path if read.path_only else str(value)
