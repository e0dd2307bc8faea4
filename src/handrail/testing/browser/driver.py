"""Playwright's driver, a Node process that takes as long to start as Handrail takes to load."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from playwright.async_api import Playwright, async_playwright

_SECONDS_TO_SPAWN = 0.005

_spare: list[asyncio.Task[Playwright]] = []


async def start_driver() -> Playwright:
    return await (_spare.pop() if _spare else async_playwright().start())


@asynccontextmanager
async def started_ahead() -> AsyncIterator[None]:
    """For the first browser of a process that has one event loop."""
    _spare.append(asyncio.create_task(async_playwright().start()))
    await asyncio.sleep(_SECONDS_TO_SPAWN)
    try:
        yield
    finally:
        if _spare:
            await (await _spare.pop()).stop()
