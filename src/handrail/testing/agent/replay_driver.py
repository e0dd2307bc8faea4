"""A replay as a conversation's driver. It plays in the background, and needs no turn of the model's."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from handrail.testing.errors import Refused
from handrail.testing.replay.player import Player

if TYPE_CHECKING:
    from handrail.testing.agent.conversation import Conversation


class ReplayDriver:
    def __init__(self, conversation: "Conversation") -> None:
        self._conversation = conversation
        ask = partial(conversation.host.conversations.complete, conversation.session)
        self._player = Player(conversation.worker, ask)
        self._task: asyncio.Task[None] | None = None

    @property
    def is_on(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def has_work(self) -> bool:
        return self.is_on or self._player.has_work

    async def start(self) -> None:
        """For a run whose instances all have recordings. If the person is there, their command waits for the result."""
        task = self._conversation.in_background(self._go_alone())
        if self._conversation.is_attended:
            try:
                await asyncio.shield(task)
            except asyncio.CancelledError:
                self._conversation.stop()
                raise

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

    async def _go_alone(self) -> None:
        conversation = self._conversation
        with suppress(Refused):  # It was stopped during its review.
            await (conversation.begin() if conversation.run.plan else conversation.submit(None))
        if conversation.phase == "review":  # The card was closed, and no turn is there to wait for more.
            await conversation.call_off("CANCELLED")
        if conversation.phase == "over":
            await conversation.release()
        elif conversation.phase == "planning":  # The person wants the recorded plan changed.
            conversation.has_model = True
            await conversation.model_driver.start()
