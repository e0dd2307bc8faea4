"""Time, behind a seam so that tests never sleep."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], float]
"""Seconds since the epoch, like `time.time`."""


_START = time.time() - time.monotonic()


def unhurried(clock: Clock) -> float:
    """The time without the leaps forward since this process began. For retention, which a wrong clock must not hasten.

    On some systems a sleep counts as a leap.
    """
    leap = time.time() - time.monotonic() - _START
    return clock() - max(int(leap), 0)


def iso(seconds: float) -> str:
    """ISO 8601 in UTC, with milliseconds."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
