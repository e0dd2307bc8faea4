"""Empties the outbox in order, and brings cards up to date. One process in a home does this."""

import asyncio
import logging
import time
from collections import Counter
from dataclasses import replace

from handrail.core.language import Text
from handrail.notify.database import Database, packed
from handrail.notify.delivery.channels import LARK, Channels
from handrail.notify.delivery.faults import Fault
from handrail.notify.delivery.outbox import Letter, Outbox
from handrail.notify.delivery.pacing import backoff, nap
from handrail.notify.lark.cards import card
from handrail.notify.notices import Message

log = logging.getLogger(__name__)

LAST_ERROR = "last error"

_POLL_SECONDS = 0.5
"""Other processes add to the outbox too, and cannot ring."""
_LONGEST_REST = 60
_LATE_SECONDS = 300
_UPDATES = "updates"

_LATE = Text("Delayed; this happened at {moment}.", "延迟送达，发生于 {moment}。")


class Courier:
    def __init__(self, database: Database, channels: Channels) -> None:
        self.bell = asyncio.Event()
        self._db, self._outbox, self._channels = database, Outbox(database), channels
        self._failures: Counter[str] = Counter()
        self._resting: dict[str, float] = {}
        self._is_last_round = False

    async def run(self) -> None:
        await self._outbox.try_again()
        while True:
            is_last_round = self._is_last_round
            now = time.monotonic()
            self._resting = {lane: until for lane, until in self._resting.items() if until > now}
            if self._channels.settings.enabled and (await self._deliver() or await self._update()):
                continue
            if is_last_round and not self._resting:
                return
            await nap(self.bell, min([_POLL_SECONDS, *(until - now for until in self._resting.values())]))

    def finish(self) -> None:
        """Have `run` return once nothing is left."""
        self._is_last_round = True
        self.bell.set()

    async def start_afresh(self) -> None:
        """The settings have changed, or a lane has been seen to work."""
        await self._outbox.try_again()
        self._resting.clear()
        self.bell.set()

    async def record(self, fault: Fault) -> None:
        await self._db.note(LAST_ERROR, [self._db.clock(), packed(fault.text)])

    async def _deliver(self) -> bool:
        if not (letter := await self._outbox.next(list(self._resting))):
            return False
        try:
            message_id = await self._channels.send(letter.lane, self._dated(letter), letter.key)
        except Fault as fault:
            if not await self._rests(letter.lane, fault):
                log.warning("A notice was not sent: %s", fault.text.en)
                await self._outbox.finish(letter.id, "failed", fault.text)
        else:
            del self._failures[letter.lane]
            await self._outbox.finish(letter.id, "sent", card=message_id if letter.message.controls else "")
        return True

    async def _update(self) -> bool:
        app = self._channels.app
        if not app or {LARK, _UPDATES} & self._resting.keys() or not (found := await self._outbox.outdated_card()):
            return False
        letter, message_id, outcome = found
        try:
            await app.replace(message_id, card(letter.message, outcome=outcome.of(letter.message.language)))
        except Fault as fault:
            if await self._rests(_UPDATES, fault):
                return True
        del self._failures[_UPDATES]
        await self._outbox.card_updated(letter.id)
        return True

    async def _rests(self, lane: str, fault: Fault) -> bool:
        """Whether it is worth another try, for which the lane then waits."""
        await self.record(fault)
        if is_passing := fault.remedy in ("retry", "renew"):
            self._failures[lane] += 1
            self._resting[lane] = time.monotonic() + max(fault.wait, backoff(self._failures[lane], _LONGEST_REST))
        return is_passing

    def _dated(self, letter: Letter) -> Message:
        message = letter.message
        if self._db.clock() - letter.created < _LATE_SECONDS:
            return message
        late = _LATE.format(moment=time.strftime("%Y-%m-%d %H:%M", time.localtime(letter.created)))
        return replace(message, body=f"{late.of(message.language)}\n{message.body}")
