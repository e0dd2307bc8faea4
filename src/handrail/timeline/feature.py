"""What was stopped, asked and allowed in each conversation, and why, across the features."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from cachetools import LRUCache

from handrail.core.calls import Session, ToolCall
from handrail.core.events import CallSettled, Noted, RequestClosed, RunFinished
from handrail.core.feature import Feature, on
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER
from handrail.core.run_statuses import totals_words
from handrail.core.support.clock import DAY, Clock
from handrail.core.support.files import remove_older
from handrail.core.support.jsonl import JsonLog, Record
from handrail.core.support.masking import mask
from handrail.core.transcript import LoggedCall, UndoPoint
from handrail.timeline.entry import Entry, Kind

if TYPE_CHECKING:
    from handrail.core.views import View

log = logging.getLogger(__name__)

VERSION = 1
KEPT_DAYS = 30

_MOST_BYTES = 2**20
_REMEMBERED = 2000
_LONGEST = 2000
_SUBJECTS = ("command", "code", "file_path", "path", "source", "keys", "url")
_TESTED = Text("Test “{name}” finished: {totals}.", "测试“{name}”已结束：{totals}。")


class Timeline(Feature):
    """A call's command and the reason, which may quote it, are kept in memory only. After a restart they are read
    from the host's own log. That has no reason for a call that nobody was asked about, so `explain` words its rule."""

    def __init__(
        self,
        home: Path,
        host: Host,
        undo_points: Callable[[Session], Awaitable[Sequence[UndoPoint]]],
        explain: Callable[[str], Text | None],
        clock: Clock = time.time,
    ) -> None:
        self._undo_points = undo_points
        self._explain = explain
        self._folder = home / OWN_FOLDER / "timeline"
        self._host = host
        self._clock = clock
        self._details = LRUCache[str, tuple[Text | None, str]](_REMEMBERED)
        self._writer = ThreadPoolExecutor(1, "timeline")

    @on
    async def call_settled(self, event: CallSettled) -> None:
        call, verdict = event.call, event.verdict
        # A call that is cancelled before it is judged has no verdict of its own.
        is_denied = verdict.decision == "deny" and event.outcome != "cancelled"
        if is_denied or verdict.decision == "ask" or verdict.is_waived:
            fields: Record = {"kind": _kind(event), "tool": call.tool[:100], "rule": verdict.rule, "call": call.id}
            if call.session.is_subagent:
                fields["session"] = call.session.id
            if verdict.summary:
                fields["text"] = [_short(verdict.summary.en), _short(verdict.summary.zh)]
            entry = self._add(call.session, fields)
            # Masking takes a while, and the gate's answer need not wait for it.
            asyncio.get_running_loop().call_soon(self._remember, entry, verdict.summary or verdict.reason, call)

    @on
    async def noted(self, event: Noted) -> None:
        self._add(event.session, {"kind": "noted", "text": [_short(event.text.en), _short(event.text.zh)]})

    @on
    async def request_closed(self, event: RequestClosed) -> None:
        """A plain answer at the computer to a call that was held is told by the call's own entry."""
        request = event.request
        if event.is_late or request.is_standing or request.place == "lark":
            parts: list[Text | str] = [
                request.outcome,
                request.shown.tool,
                *([f"({request.person})"] if request.person else []),
            ]
            await self.noted(Noted(request.session, Text.lines(*parts, separator=" ")))

    @on
    async def run_finished(self, event: RunFinished) -> None:
        text = _TESTED.format(name=event.name, totals=totals_words(event.totals))
        kind: Kind = "passed" if event.has_passed else "unpassed"
        self._add(event.session, {"kind": kind, "text": [_short(text.en), _short(text.zh)], "link": event.address})

    async def latest(self, session: Session, most: int) -> list[Entry]:
        """Newest first."""
        reading = self._writer.submit(lambda: list(islice(self._log(session).newest_first(), most)))
        records = await asyncio.wrap_future(reading)
        records = [record for record in records if record.get("version") == VERSION]
        await self._recall(
            session, [record for record in records if "call" in record and record["id"] not in self._details]
        )
        return list(map(self._entry, records))

    def views(self) -> Sequence["View"]:
        from handrail.timeline.views.entries import TimelineView
        from handrail.timeline.views.opener import Opener
        from handrail.timeline.views.replies import Replies

        return [Opener(), Replies(self._host), TimelineView(self._host, self.latest, self._undo_points)]

    async def close(self) -> None:
        await asyncio.to_thread(self._writer.shutdown)

    def _add(self, session: Session, fields: Record) -> str:
        entry = secrets.token_hex(6)
        record = {"version": VERSION, "id": entry, "time": self._clock(), **fields}
        # Waking the thread takes a while, so the gate's answer goes out first.
        asyncio.get_running_loop().call_soon(self._writer.submit, self._write, session, record)
        return entry

    def _remember(self, entry: str, reason: Text, call: ToolCall) -> None:
        self._details[entry] = Text(_short(reason.en), _short(reason.zh)), _subject(call.args)

    async def _recall(self, session: Session, records: Sequence[Record]) -> None:
        callers = {record.get("session", session.id) for record in records}
        logs = {caller: (await self._host.transcript(replace(session, id=caller))).calls for caller in callers}
        for record in records:
            logged = logs[record.get("session", session.id)].get(record["call"], LoggedCall())
            reason = _stored(record) or _recalled(logged, record) or self._explain(record["rule"])
            self._details.setdefault(record["id"], (reason, _subject(logged.args)))

    def _write(self, session: Session, record: Record) -> None:
        try:
            if not (file := self._log(session)).path.exists():
                remove_older(self._folder.glob("*.jsonl*"), self._clock() - KEPT_DAYS * DAY)
            file.append(lambda _: record, durable=False)
        except OSError as error:
            log.warning("The timeline could not be written: %s", error)

    def _log(self, session: Session) -> JsonLog:
        return JsonLog(self._folder / f"{quote(session.conversation, safe='') or 'none'}.jsonl", _MOST_BYTES)

    def _entry(self, record: Record) -> Entry:
        reason, subject = self._details.get(record["id"], (_stored(record), ""))
        tool, rule = record.get("tool", ""), record.get("rule", "")
        return Entry(record["id"], record["time"], record["kind"], tool, rule, reason, subject, record.get("link", ""))


def _kind(event: CallSettled) -> Kind:
    match event.outcome:
        case "denied":
            return "waiting" if event.request and event.verdict.decision == "ask" else "stopped"
        case "rejected" | "cancelled":
            return event.outcome
    if event.verdict.decision == "ask":
        return "approved"
    # A call that nobody has overruled is waived only by decision mode.
    return "allowed" if event.verdict.can_be_overruled else "authorised"


def _stored(record: Record) -> Text | None:
    return Text(*record["text"]) if "text" in record else None


def _recalled(logged: LoggedCall, record: Record) -> Text | None:
    """The prompt or the refusal, up to what it tells the model. Any other error is the tool's own."""
    _, is_ours, reason = logged.said.partition(f"[{record['rule']}]")
    return Text.plain(_short(reason.lstrip(".。:： ").partition("\n")[0])) if is_ours else None


def _subject(args: Mapping[str, object]) -> str:
    return _short(next((value for key in _SUBJECTS if isinstance(value := args.get(key), str)), ""))


def _short(text: str) -> str:
    """Cut only after masking, which half a secret would escape."""
    masked = mask(text[: 2 * _LONGEST])
    return masked if len(masked) <= _LONGEST and len(text) <= 2 * _LONGEST else masked[:_LONGEST] + "…"
