"""Asynchronous work for callers that are not asynchronous, or whose thread already has a loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def wait(self, work: Coroutine[Any, Any, T], stop: Callable[[], None]) -> T:
        future = self.submit(work)
        try:
            return future.result()
        except BaseException:
            if not future.done():  # Ctrl+C, or a time limit of the caller's. The clean-up still runs.
                self._loop.call_soon_threadsafe(stop)
                future.exception()
            raise

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
