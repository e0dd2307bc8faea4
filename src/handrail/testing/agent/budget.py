"""A time limit that stands still while the person is being asked."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Budget:
    _spent: Callable[[], object]

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None

    def start(self, seconds: float, spent: Callable[[], object]) -> None:
        self.stop()
        self._spent = spent
        self._timer = asyncio.get_running_loop().call_later(seconds, spent)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self._timer.when() - asyncio.get_running_loop().time() if self._timer else None
        self.stop()
        yield
        if left is not None:
            self.start(left, self._spent)
