"""Running short work on the event loop, and only long work on a thread.

Most calls are judged in less time than a thread takes to wake, but which ones cannot be told beforehand.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_on_the_loop = ContextVar("on_the_loop", default=False)
_threads = ThreadPoolExecutor(32, "gate")
"""The loop's own few can all be busy with undos, reports and snapshots. Each is started only when it is needed."""


class _NeedsThread(BaseException):
    """Not an Exception, so that the work's own error handling lets it through."""


async def promptly(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`work` must change nothing, since it is started over on a thread as soon as it calls `may_take_long`."""
    token = _on_the_loop.set(True)
    try:
        return work(*args, **kwargs)
    except _NeedsThread:
        pass
    finally:
        _on_the_loop.reset(token)
    import asyncio  # Every command loads this module, and few of them run a loop.

    return await asyncio.wrap_future(_threads.submit(work, *args, **kwargs))


def may_take_long() -> None:
    """Call this before starting a process, walking a folder, or anything else without a small bound."""
    if _on_the_loop.get():
        raise _NeedsThread
