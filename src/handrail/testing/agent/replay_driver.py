"""A replay as a conversation's driver. It plays in the background, and needs no turn of the model's."""

import asyncio

from handrail.testing.engine.worker import Worker
from handrail.testing.reading.reader import Ask
from handrail.testing.replay.player import Player


class ReplayDriver:
    def __init__(self, worker: Worker, ask: Ask) -> None:
        self._player = Player(worker, ask)
        self._task: asyncio.Task[None] | None = None

    @property
    def is_on(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def has_work(self) -> bool:
        return self.is_on or self._player.has_work

    async def play(self) -> None:
        """Until the next instance has no recording. It goes on if the tool call that waits for it is cancelled."""
        if not (self._task and self.is_on):
            self._task = asyncio.create_task(self._player.play())
        await asyncio.shield(self._task)

    def stop(self) -> None:
        """The clean-up still runs, unless this is the second time."""
        if self.is_on:
            self._player.stop()

    def close(self) -> None:
        if self._task:
            self._task.cancel()
