"""Time, behind a seam so that tests never sleep."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

DAY = 86_400

Clock = Callable[[], float]
"""Seconds since the epoch, like `time.time`."""


_START = time.time() - time.monotonic()


def unhurried(moment: float) -> float:
    """The moment, less the clock's leaps forward since this process began. A wrong clock must not hasten retention.

    On some systems a sleep counts as a leap.
    """
    leap = time.time() - time.monotonic() - _START
    return moment - max(int(leap), 0)


def iso(seconds: float) -> str:
    """ISO 8601 in UTC, with milliseconds."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
