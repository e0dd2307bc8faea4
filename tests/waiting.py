"""Waiting for what another process or thread does, with a deadline that only a real failure reaches."""

import inspect
import time
from pprint import pformat

TIMEOUT = 120
"""Seconds for anything that must succeed. A passing test never waits that long, however busy the machine is."""

_ANYTHING = object()


def eventually(look, holds=bool, *, equals=_ANYTHING, seconds=TIMEOUT):
    """Returns what `look()` gives once `holds` accepts it, or once it `equals` the value.

    Let `look` return the thing itself and not a comparison, because a failure shows what it last returned.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + seconds
    while True:
        is_late = time.monotonic() > deadline  # Read first, so that the last look comes after the deadline.
        seen = look()
        if holds(seen) if equals is _ANYTHING else seen == equals:
            return seen
        if is_late:
            wanted = "" if equals is _ANYTHING else f"\nWanted: {pformat(equals)}"
            raise AssertionError(f"Waited {seconds} s for {_words(look)}{wanted}\nLast saw: {pformat(seen)}")
        time.sleep(0.05)


def _words(look):
    return inspect.getsource(look).strip() if getattr(look, "__name__", "") == "<lambda>" else repr(look)
