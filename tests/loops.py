"""Event loops whose clock a test can move, so that code which sleeps or times out is tested without waiting."""

import asyncio


class MovableLoop(asyncio.SelectorEventLoop):
    _skipped = 0

    def time(self):
        return super().time() + self._skipped

    def skip(self, seconds):
        """Call it on the loop's own thread."""
        self._skipped += seconds


class SleeplessLoop(MovableLoop):
    """A sleep is over at once, and the clock says that it took its time. `asyncio.timeout` goes by that clock.

    Sleeps use `call_later`, and so does `asyncio.wait_for`, which is therefore of no use here.
    """

    def call_later(self, delay, callback, *args, context=None):
        self.skip(max(delay, 0))
        return super().call_later(0, callback, *args, context=context)
