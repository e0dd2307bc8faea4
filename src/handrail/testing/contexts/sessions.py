"""A sign-in's session, kept in memory for later cases, and how to tell that it still holds.

No word or address says "signed in" on every site. So the page that the sign-in led to is also loaded with no session,
and a later case's page must be more like the first view than the second.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Error, StorageState

from handrail.testing.browser.tabs import Tabs
from handrail.testing.contexts.traffic import Traffic

SHORTEST_TOKEN = 12
"""A shorter value, such as `true` or `zh-CN`, also stands in ordinary text."""

_LOOK = Path(__file__).with_name("look.js").read_text(encoding="utf-8")
_TOKEN = re.compile(rf"(?=.*\d)(?=.*[a-zA-Z])(?!/|.*://)[\w%.~+/=:|-]{{{SHORTEST_TOKEN},}}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Look:
    place: str
    """The address without its query."""
    texts: list[str]
    lines: frozenset[str]
    """The same, with every number alike."""
    refusals: frozenset[str]
    asks_for_a_password: bool


@dataclass(frozen=True, slots=True, repr=False)
class Session:
    url: str
    state: StorageState
    tab_storage: list[list[str]]
    signed_in: Look
    signed_out: Look

    @property
    def can_be_told(self) -> bool:
        return self.holds_in(self.signed_in) and not self.holds_in(self.signed_out)

    def holds_in(self, look: Look, *, surely: bool = False) -> bool:
        if look.place != self.signed_in.place or look.refusals - self.signed_in.refusals:
            return False
        own, others = self.signed_in.lines - self.signed_out.lines, self.signed_out.lines - self.signed_in.lines
        likeness, contrary = (len(lines & look.lines) / (len(lines) or 1) for lines in (own, others))
        return likeness > 0.5 and not contrary if surely else likeness > contrary


async def look_at(tabs: Tabs, traffic: Traffic) -> Look:
    seen = await tabs.page.evaluate(_LOOK)
    lines = frozenset(re.sub(r"\d+", "0", " ".join(line.split())) for line in seen["lines"]) - {""}
    place = re.sub(r"\?[^#]*", "", tabs.page.url)
    return Look(place, seen["lines"], lines, frozenset(traffic.refusals), seen["asksForAPassword"])


async def arrival(tabs: Tabs, traffic: Traffic) -> Look:
    """A page may go on from its form on a timer."""
    deadline = time.monotonic() + tabs.settings.check_seconds
    while True:
        with suppress(Error):  # It is on its way.
            await tabs.settle(thoroughly=True)
            if not (look := await look_at(tabs, traffic)).asks_for_a_password:
                return look
        if time.monotonic() > deadline:
            return await look_at(tabs, traffic)


async def visit(tabs: Tabs, traffic: Traffic, url: str) -> Look:
    with suppress(Error):  # A visitor may be sent on to a site that is blocked.
        await tabs.page.goto(url, wait_until="domcontentloaded")
    await tabs.settle(thoroughly=True)
    return await look_at(tabs, traffic)


async def take(tabs: Tabs) -> tuple[StorageState, list[list[str]]]:
    """All that the browser holds."""
    state = await tabs.context.storage_state(indexed_db=True)
    return state, await tabs.page.evaluate("Object.entries(sessionStorage)")


def tokens_in(session: Session) -> Iterator[str]:
    """Sites also store names, addresses and data, which must stay readable."""
    items = [*session.state["cookies"], *(item for site in session.state["origins"] for item in site["localStorage"])]
    for value in [item["value"] for item in items] + [value for _, value in session.tab_storage]:
        if _TOKEN.fullmatch(token := value.strip('"').removeprefix("Bearer ")) and not any(
            token in line for line in session.signed_in.texts
        ):
            yield token


async def resume(session: Session, tabs: Tabs, traffic: Traffic) -> bool:
    """In a fresh context. Whether it is now signed in, on the page that the sign-in led to."""
    context, page = tabs.context, tabs.page
    if session.state["origins"]:
        await context.set_storage_state(session.state)
        traffic.origins.update(origin["origin"] for origin in session.state["origins"])
    else:
        await context.add_cookies(session.state["cookies"])  # type: ignore[arg-type]
    if session.tab_storage:
        where, items = json.dumps(session.url), json.dumps(session.tab_storage)
        filling = f"if (origin === new URL({where}).origin) for (const item of {items}) sessionStorage.setItem(...item)"
        async with await page.add_init_script(filling):
            await page.goto(session.url, wait_until="domcontentloaded")
    else:
        await page.goto(session.url, wait_until="domcontentloaded")
    await tabs.settle()
    if session.holds_in(await look_at(tabs, traffic), surely=True):
        return True
    await tabs.settle(thoroughly=True)
    return session.holds_in(await look_at(tabs, traffic))
