"""Work on paths that a person or a model chose. Any of them can lie on a mount that never answers."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_threads = ThreadPoolExecutor(10_000, "disk")
"""A thread starts only when none is idle. The limit is so high that stuck ones never leave other work in a queue."""

start_on_a_thread = _threads.submit


async def on_a_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Like `asyncio.to_thread`, whose few threads can all be stuck, or busy with undos and reports."""
    import asyncio  # `handrail check` loads this module, and runs no loop.

    return await asyncio.wrap_future(start_on_a_thread(work, *args, **kwargs))


class Lookups(Generic[T]):
    """Reads paths with a time limit, so that a call is not held up by a stuck mount that it does not even name."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._latest: dict[str, tuple[Future[T], float]] = {}

    def of(self, paths: Iterable[str], look: Callable[[str], T]) -> list[T]:
        """The answers that come in time. A path that is still stuck costs no second wait and no second thread."""
        lookups = [self._start(path, look) for path in paths]
        for future, deadline in lookups:
            wait([future], deadline - time.monotonic())
        return [future.result() for future, _ in lookups if future.done()]

    def _start(self, path: str, look: Callable[[str], T]) -> tuple[Future[T], float]:
        if path not in self._latest or self._latest[path][0].done():
            self._latest[path] = start_on_a_thread(look, path), time.monotonic() + self._seconds
        return self._latest[path]


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """Without a lock. Python 3.11's has one for all instances, so one stuck call would hold up every other."""

        def __init__(self, compute):
            self._compute = compute

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return value
