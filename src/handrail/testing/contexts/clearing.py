"""Making a used page as good as new, which takes far less than opening another."""

import asyncio
from pathlib import Path

from playwright.async_api import CDPSession, Page

from handrail.testing.contexts.traffic import Traffic
from handrail.testing.engine.origins import origin_or_none

_LEAVE = Path(__file__).with_name("leave.js").read_text(encoding="utf-8")


async def clear(page: Page, devtools: CDPSession, traffic: Traffic) -> bool:
    """Whether nothing of its instance is left. In any doubt, the context is to be closed."""
    if traffic.has_lasting_effects or traffic.unanswered or page.context.pages != [page]:
        return False
    origin = origin_or_none(page.url)
    if traffic.origins != {origin} or not await page.evaluate(_LEAVE):
        return False
    await page.wait_for_url("about:blank", wait_until="commit")
    await asyncio.gather(
        devtools.send("Runtime.evaluate", {"expression": "name = ''"}),
        devtools.send("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": -1, "y": -1}),
        devtools.send("Page.resetNavigationHistory"),
        devtools.send("Network.clearBrowserCache"),
        devtools.send("Network.clearBrowserCookies"),
        devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
    )
    return not (traffic.has_lasting_effects or traffic.unanswered)
