"""Work that nobody waits for until the end."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Background(set[asyncio.Task[Any]]):
    """The tasks that are still running. The event loop alone would not keep them alive."""

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        self.keep(task := asyncio.create_task(work))
        return task

    def keep(self, task: asyncio.Task[Any]) -> None:
        self.add(task)
        task.add_done_callback(self.discard)

    async def finish(self, seconds: float | None = None) -> None:
        """Wait for them, and cancel those that take longer."""
        if self and seconds != 0:
            await asyncio.wait(self, timeout=seconds)
        for task in self:
            task.cancel()
        await asyncio.gather(*self, return_exceptions=True)
