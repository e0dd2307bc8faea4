"""Keeping below a service's rate limits, and backing off when it is down."""

import asyncio
import random
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Pace:
    """At most `count` requests in any `seconds`. A request counts from its end, the latest that it can have arrived."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._ends: deque[float] = deque(maxlen=count)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if len(self._ends) == self._ends.maxlen:
            await asyncio.sleep(self._ends[0] + self._seconds - time.monotonic())
        try:
            yield
        finally:
            self._ends.append(time.monotonic())


def backoff(failures: int, longest: float) -> float:
    """Seconds to wait after that many failures in a row."""
    return float(min(0.25 * 2 ** min(failures - 1, 20), longest) * random.uniform(0.5, 1))


async def nap(alarm: asyncio.Event, seconds: float) -> None:
    """Sleep until the time has passed or the alarm is set, and reset it."""
    timer = asyncio.get_running_loop().call_later(seconds, alarm.set)
    try:
        await alarm.wait()
    finally:
        timer.cancel()
    alarm.clear()
