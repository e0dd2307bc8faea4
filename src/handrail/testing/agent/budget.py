"""A time limit that stands still while the person or the second reader is being asked."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Budget:
    _spent: Callable[[], object]

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None
        self._stops = 0

    def start(self, seconds: float, spent: Callable[[], object]) -> None:
        self.stop()
        self._spent = spent
        self._timer = asyncio.get_running_loop().call_later(seconds, spent)

    def stop(self) -> None:
        self._stops += 1
        if self._timer:
            self._timer.cancel()
        self._timer = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._timer:
            yield
            return
        left = self._timer.when() - asyncio.get_running_loop().time()
        self.stop()
        stops = self._stops
        try:
            yield
        finally:
            if stops == self._stops:
                self.start(left, self._spent)
