"""Keeping below a service's rate limits, and backing off when it is down."""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


def loop_time() -> float:
    """The clock that sleeps and timeouts go by."""
    return asyncio.get_running_loop().time()


class RateLimiter:
    """At most `count` requests in any `seconds`. Each counts from its end, by when the server has seen it."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._ends: deque[float] = deque(maxlen=count)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if len(self._ends) == self._ends.maxlen:
            await asyncio.sleep(self._ends[0] + self._seconds - loop_time())
        try:
            yield
        finally:
            self._ends.append(loop_time())


def backoff(failures: int, longest: float) -> float:
    """Seconds to wait after that many failures in a row."""
    return float(min(0.25 * 2 ** min(failures - 1, 20), longest) * random.uniform(0.5, 1))


async def sleep_until_woken(wakeup: asyncio.Event, seconds: float) -> None:
    """Sleep until the time has passed or `wakeup` is set, and reset it."""
    timer = asyncio.get_running_loop().call_later(seconds, wakeup.set)
    try:
        await wakeup.wait()
    finally:
        timer.cancel()
    wakeup.clear()
