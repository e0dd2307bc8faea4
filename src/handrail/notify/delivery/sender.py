"""Empties the outbox in order, and brings cards up to date. One process in a home does this."""

import asyncio
import logging
import time
from collections import Counter
from dataclasses import replace

from handrail.core.language import Text
from handrail.notify.database import Database, packed
from handrail.notify.delivery.channels import LARK, Channels
from handrail.notify.delivery.outbox import Entry, Outbox
from handrail.notify.faults import Fault
from handrail.notify.lark.cards import card
from handrail.notify.notices import Message
from handrail.notify.pacing import backoff, loop_time, sleep_until_woken

log = logging.getLogger(__name__)

LAST_ERROR = "last error"

_POLL_SECONDS = 0.5
"""Other processes add to the outbox too, and cannot wake this one."""
_LONGEST_BACKOFF = 60
_LATE_SECONDS = 300
_UPDATES = "updates"

_LATE = Text("Delayed; this happened at {moment}.", "延迟送达，发生于 {moment}。")


class Sender:
    def __init__(self, database: Database, channels: Channels) -> None:
        self.wakeup = asyncio.Event()
        self._db, self._outbox, self._channels = database, Outbox(database), channels
        self._failures: Counter[str] = Counter()
        self._paused_until: dict[str, float] = {}
        self._is_last_round = False
        self._unrecorded: dict[int, str] = {}
        """Lark's id for each entry that is sent but not yet marked so. A full disk must not make it go out again."""

    async def run(self) -> None:
        await self._outbox.try_again()
        while True:
            is_last_round = self._is_last_round
            now = loop_time()
            self._paused_until = {lane: until for lane, until in self._paused_until.items() if until > now}
            if self._channels.settings.enabled and (await self._deliver() or await self._update()):
                continue
            if is_last_round and not self._paused_until:
                return
            await sleep_until_woken(
                self.wakeup, min([_POLL_SECONDS, *(until - now for until in self._paused_until.values())])
            )

    def finish(self) -> None:
        """Have `run` return once nothing is left."""
        self._is_last_round = True
        self.wakeup.set()

    async def start_afresh(self) -> None:
        """The settings have changed, or a lane has been seen to work."""
        await self._outbox.try_again()
        self._paused_until.clear()
        self.wakeup.set()

    async def record(self, fault: Fault) -> None:
        await self._db.note(LAST_ERROR, [self._db.clock(), packed(fault.text)])

    async def _deliver(self) -> bool:
        if not (entry := await self._outbox.next(list(self._paused_until))):
            return False
        try:
            if entry.id not in self._unrecorded:
                self._unrecorded[entry.id] = await self._channels.send(entry.lane, self._dated(entry), entry.key)
        except Fault as fault:
            if not await self._backs_off(entry.lane, fault):
                log.warning("A notice was not sent: %s", fault.text.en)
                await self._outbox.finish(entry.id, "failed", fault.text)
        else:
            del self._failures[entry.lane]
            await self._outbox.finish(
                entry.id, "sent", card=self._unrecorded[entry.id] if entry.message.controls else ""
            )
            del self._unrecorded[entry.id]
        return True

    async def _update(self) -> bool:
        app = self._channels.app
        if not app or {LARK, _UPDATES} & self._paused_until.keys() or not (found := await self._outbox.outdated_card()):
            return False
        entry, message_id, outcome = found
        try:
            await app.replace(message_id, card(entry.message, outcome=outcome.of(entry.message.language)))
        except Fault as fault:
            if await self._backs_off(_UPDATES, fault):
                return True
        del self._failures[_UPDATES]
        await self._outbox.card_updated(entry.id)
        return True

    async def _backs_off(self, lane: str, fault: Fault) -> bool:
        """Whether it is worth another try, for which the lane then waits."""
        await self.record(fault)
        if is_transient := fault.remedy in ("retry", "renew"):
            self._failures[lane] += 1
            self._paused_until[lane] = loop_time() + max(fault.wait, backoff(self._failures[lane], _LONGEST_BACKOFF))
        return is_transient

    def _dated(self, entry: Entry) -> Message:
        message = entry.message
        if self._db.clock() - entry.created < _LATE_SECONDS:
            return message
        late = _LATE.format(moment=time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.created)))
        return replace(message, body=f"{late.of(message.language)}\n{message.body}")
