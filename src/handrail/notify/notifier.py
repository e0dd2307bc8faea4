"""One host's notifier: it takes events in order, and puts the notices that they raise into the outbox."""

import asyncio
import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import (
    Events,
    HostLeaving,
    PersonSpoke,
    RequestDeferred,
    RunFinished,
    SessionDescribed,
    TurnEnded,
    TurnStarted,
)
from handrail.core.host import Host
from handrail.core.language import Language, Text, system_language
from handrail.core.requests.model import Request
from handrail.core.requests.store import RequestStore, StoreError
from handrail.core.support.processes import is_alive, process_name
from handrail.core.support.settings import settings_file
from handrail.core.undoer import Changes, Undoer
from handrail.notify import STORE
from handrail.notify.answers.clicks import Clicks
from handrail.notify.answers.open_prompts import OpenPrompts
from handrail.notify.answers.pairing import Pairing
from handrail.notify.answers.prompts import Prompts
from handrail.notify.answers.replies import Replies
from handrail.notify.answers.request_cards import RequestCards
from handrail.notify.answers.undo_cards import UndoCards
from handrail.notify.database import Database
from handrail.notify.delivery.channels import NO_TARGET, SET_TARGET, Channels
from handrail.notify.delivery.leader import CONNECTION_STATE, Leader
from handrail.notify.delivery.outbox import Outbox
from handrail.notify.faults import Fault
from handrail.notify.lark.cards import Controls
from handrail.notify.notices import About, Json, Message, Notice
from handrail.notify.pacing import sleep_until_woken
from handrail.notify.settings import Limited, NotifySettings, secrets_of
from handrail.notify.triggers.hosts import Hosts
from handrail.notify.triggers.tracker import Tracker
from handrail.notify.watchdog.heartbeat import Heartbeat

log = logging.getLogger(__name__)

_CLICK_SECONDS = 0.2
_STORAGE_REPORT_SECONDS = 3600
_RECAP_SECONDS, _RECAP_SECONDS_AT_EXIT = 30, 1
_NEVER_DEBOUNCED = (
    "permission",
    "question",
    "stall",
    "test",
    "goodbye",
    "paired",
    "undo",
    "undone",
    "not undone",
    "undelivered",
)
"""Two of these in quick succession are about different things, so both are sent."""

_SWITCHED_OFF = Text("it is switched off", "已关闭")
_NO_GOODBYE = {
    "reload": Text("only the plugin was reloaded", "只是插件重新加载"),
    "dismissed": Text("DSH was started for one task", "DSH 只是为单个任务启动的"),
    "fault": Text("DSH did not exit normally", "DSH 不是正常退出"),
}


class Notifier:
    """Its constructor opens files, so it is made on a thread."""

    def __init__(
        self,
        home: Path,
        host: Host,
        events: Events,
        requests: RequestStore,
        undoer: Undoer,
        settings: Callable[[], NotifySettings],
        clock: Callable[[], float],
        inbox: deque[object],
        wakeup: asyncio.Event,
    ) -> None:
        self.home, self.host, self.clock = home, host, clock
        self._settings, self._inbox, self._wakeup = settings, inbox, wakeup
        self._name = process_name(host.pid)
        self.database = Database(home / STORE, clock)
        self.channels = Channels(settings(), {})
        self.outbox = Outbox(self.database)
        self.pairing = Pairing(self.database, settings_file(home, STORE), self._name)
        self.leader = Leader(home / STORE, self.database, self.channels, self._receive)
        self.tracker = Tracker(lambda: self.channels.settings, clock, host.agents.is_confined)
        self.faults = 0
        self.web_address = ""
        self._hosts = Hosts(self.database, self._name)
        self._prompts = Prompts(self.database, self._name)
        self._open_prompts = OpenPrompts(self._prompts, host.agents, events)
        self._requests, self._request_cards = requests, RequestCards(self.database, requests)
        self._undoer, self._undo_cards = undoer, UndoCards(self.database, undoer, self.raise_notices)
        self._clicks = Clicks(self.outbox, self._prompts, self._request_cards, self._undo_cards, wakeup)
        self._replies = Replies(self.database, host.agents)
        self._heartbeat = Heartbeat(home, self._name, clock)
        self._language: Language = system_language()
        self._leaving: HostLeaving | None = None
        self._is_closing = False
        self._last_done: dict[str, float] = {}
        self._storage_error = ""

    async def run(self, began: float) -> None:
        """Returns some time after `finish`."""
        with self._contained():
            await self.refresh()
        with self._contained():
            since = await self._hosts.join(began)
            self.web_address = await self.host.web_address() or ""
            if not self.channels.lanes() and not self.channels.settings.routes:
                log.warning("Notices are not sent: %s. Next: %s", NO_TARGET.en, SET_TARGET.en)
            for event in await self.host.agents.catch_up(since):
                await self._hear(event)
            await self._open_prompts.resume(self.tracker.requests)
        while self._inbox or not (self._is_closing or self._leaving):
            while self._inbox:
                with self._contained():
                    await self._hear(self._inbox.popleft())
            with self._contained():
                await self._report_storage_error()
            if not (self._is_closing or self._leaving):
                await self._do_periodic_work()
                await sleep_until_woken(self._wakeup, 0 if self._inbox else self._seconds_to_sleep())
        with self._contained():
            await self._leave(self._leaving.how if self._leaving else "killed")
        await self._undo_cards.tasks.finish()
        await self.leader.close()

    def finish(self) -> None:
        self._is_closing = True
        self._wakeup.set()

    async def close(self) -> None:
        await self.channels.http.aclose()
        await self.database.close()

    async def refresh(self, *, with_secrets: bool = True) -> None:
        settings, secrets = self._settings(), self.channels.secrets
        if with_secrets or settings != self.channels.settings:
            secrets = await secrets_of(self.host)
        if (settings, secrets) != (self.channels.settings, self.channels.secrets):
            self.channels.configure(settings, secrets)
            await self.leader.sender.start_afresh()

    async def can_answer(self, session: Session) -> bool:
        """Whether a request of this session's would reach somebody's phone, with buttons that work."""
        with self._contained():
            await self.refresh()
            settings, place = self.channels.settings, (session.workspace, self.tracker.about(session).workspace_name)
            is_sent = settings.categories.permission.enabled and not settings.dry_run
            if is_sent and self.channels.app and settings.addressee(*place).target and settings.approvers_of(*place):
                return await self.database.fact(CONNECTION_STATE) in (True, None)
        return False

    async def raise_notices(self, notices: Iterable[Notice]) -> None:
        for notice in list(notices):
            with self._contained():
                await self._raise(notice)

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # A full disk fails every notice alike.
            self.faults += 1
            if self._is_time("storage error", _STORAGE_REPORT_SECONDS):
                log.warning("Notices cannot be stored: %s", error)
                self._storage_error = str(error)
        except StoreError:
            pass  # The gate reports it.
        except Exception:
            if not self.host.agents.is_gone:
                self.faults += 1
                log.exception("A notice failed")

    async def _hear(self, event: object) -> None:
        notices = self.tracker.hear(event)
        if isinstance(event, HostLeaving):
            self._leaving = event
        if isinstance(event, SessionDescribed | PersonSpoke | RunFinished):
            with self._contained():
                self._language = await self.host.language(event.session)
            self.tracker.set_language(event.session, self._language)
            notices = [replace(notice, about=self.tracker.about(event.session)) for notice in notices]
            await self._hosts.describe(self.tracker.about(event.session))
        if isinstance(event, TurnStarted | TurnEnded):
            await self._hosts.hear(event, self.tracker.about(event.session))
        await self._open_prompts.hear(event)
        await self.raise_notices(notices)

    async def _do_periodic_work(self) -> None:
        settings = self.channels.settings
        scan = max(1, min(settings.categories.stall.stall_ms / 4000, 60))
        with self._contained():
            if self._open_prompts.offered:
                await self._open_prompts.serve(self.tracker.requests)
        with self._contained():
            if self._is_time("answers", 0.5):
                await self._request_cards.close_answered()
                await self.raise_notices(await self._replies.deliver())
        with self._contained():
            await self.refresh(with_secrets=self._is_time("secrets", 5))
            await self.leader.maintain()
        with self._contained():
            if not self._inbox:  # An answer or a follow-up may be among them.
                await self.raise_notices(self.tracker.due())
            if self._is_time("scan", scan):
                await self.raise_notices(self.tracker.stalls(await self.host.agents.silences()))
        with self._contained():
            if self._is_time("beat", settings.watchdog.beat_seconds):
                await self._beat()
            if self._is_time("sweep", 60):
                await self._sweep()

    async def _report_storage_error(self) -> None:
        """Sent directly, since the outbox is what has failed."""
        error, self._storage_error = self._storage_error, ""
        if error and self.channels.settings.enabled:
            notice = Notice("unstored", About(language=self._language), str(self.clock()), {"error": error})
            for lane in self.channels.lanes():
                with suppress(Fault):
                    await self.channels.send(lane, self.channels.renderer().message(notice, self.clock()), notice.key)

    def _is_time(self, job: str, seconds: float) -> bool:
        if is_time := abs(self.clock() - self._last_done.get(job, 0)) >= seconds:
            self._last_done[job] = self.clock()
        return is_time

    def _seconds_to_sleep(self) -> float:
        timers = (due - self.clock() for due in (*self.tracker.grace_timers, *self.tracker.idle_timers))
        beat = self.channels.settings.watchdog.beat_seconds
        return min([_CLICK_SECONDS if self._open_prompts.offered else 1, beat, *timers])

    async def _beat(self) -> None:
        # The host is asked first, so a frozen one has no heartbeat either.
        self.web_address = await self.host.web_address() or ""
        settings = self.channels.settings
        file = settings.watchdog.file(self.home) if settings.enabled and settings.watchdog.enabled else None
        piped = self.channels.secrets if self.web_address else None
        await asyncio.to_thread(self._heartbeat.beat, file, self._language, piped)

    async def _sweep(self) -> None:
        for host in await self._hosts.dead():
            await self.raise_notices(await self._hosts.left_open(host))
            await self._prompts.close_all(host)
            await self._hosts.forget(host)
        await self.outbox.prune()
        for request in await self._requests.waiting():
            if not is_alive(request.keeper):  # It may have died before its notice was in the outbox.
                self.tracker.set_language(request.session, request.repeat.language)
                await self._hear(RequestDeferred(request))

    async def _leave(self, how: str) -> None:
        """After a reload, the next sidecar catches up. After a crash, open turns are left for the next start."""
        is_clean = how in ("exit", "dismissed")
        await self.pairing.cancel()
        if how != "reload":
            await self._prompts.close_all(self._name)
            says_goodbye = how == "dismissed" and self.channels.settings.categories.goodbye.enabled
            last = self.tracker.leave(ends_turns=is_clean)
            await self.raise_notices(replace(notice, says_goodbye=says_goodbye) for notice in last)
        if how != "killed":
            goodbye = Notice("goodbye", About(language=self._language), f"{self._name}:{self.clock()}")
            await self.raise_notices([replace(goodbye, suppressed=_NO_GOODBYE.get(how))])
        if is_clean:
            await self._hosts.forget(self._name)
        if is_clean or how == "reload":
            await asyncio.to_thread(self._heartbeat.leave)

    async def _raise(self, notice: Notice) -> None:
        if await self.outbox.knows(notice):
            return
        settings, about = self.channels.settings, notice.about
        category = settings.categories.by_name.get(notice.category)
        repeat = category.repeat_ms / 1000 if isinstance(category, Limited) else 0
        debounce = 0 if notice.category in _NEVER_DEBOUNCED else settings.debounce_ms / 1000
        lanes = self.channels.lanes(about.session.workspace, about.workspace_name)
        reason = (
            notice.suppressed
            or (None if settings.enabled and (not category or category.enabled) else _SWITCHED_OFF)
            or await self.outbox.limit_on(notice, repeat, debounce)
            or (None if lanes else NO_TARGET)
        )
        if reason:
            await self.outbox.suppress(notice, reason)
            return
        notice = await self._with_summary(notice)
        message = await asyncio.to_thread(self.channels.renderer(self.web_address).message, notice, self.clock())
        token, controls = await self._controls(notice, message)
        await self.outbox.add(notice, replace(message, controls=controls), lanes, repeat_seconds=repeat, token=token)
        self.leader.sender.wakeup.set()

    async def _with_summary(self, notice: Notice) -> Notice:
        """The notice goes out even if a part of its summary cannot be had."""
        if not notice.recap:
            return notice
        session, changes, waiting = notice.about.session, Changes(), []
        with suppress(StoreError):
            requests = await self._requests.waiting()
            waiting = [request for request in requests if request.session.conversation == session.conversation]
        with self._contained(), suppress(UserError, OSError):
            async with asyncio.timeout(_RECAP_SECONDS_AT_EXIT if self._leaving or self._is_closing else _RECAP_SECONDS):
                changes = await self._undoer.changes(session)
        values = {**notice.values, "summary": notice.recap.told(changes.paths, waiting), "waits": bool(waiting)}
        return replace(notice, values=values, checkpoint=changes.checkpoint)

    async def _controls(self, notice: Notice, message: Message) -> tuple[str | None, list[Json]]:
        """With the token that their buttons carry."""
        request, is_running = notice.request, self.tracker.is_running(notice.about.session)
        if isinstance(request, Request):
            token = await self._request_cards.prompts.token_for(request.code)
            is_running = request.held_until > self.clock()
        elif request:
            token = await self._open_prompts.offer(request)
        elif message.session:
            token = await self._undo_cards.prompts.token_for(notice.key)
            return token, Controls(token, message.language).to_follow_up(message)
        else:
            return None, []
        return token, Controls(token, message.language).of(request, is_whole=message.is_whole, is_running=is_running)

    async def _receive(self, kind: str, event: Json) -> Json | None:
        await self.refresh(with_secrets=False)
        if kind == "card.action.trigger":
            return await self._clicks.receive(event, self.channels.settings)
        if kind != "im.message.receive_v1":
            return None
        if attempt := await self.pairing.receive(event):
            await self.refresh(with_secrets=False)
            about = About(Session("", attempt.path, ""), "", attempt.title, attempt.language)
            await self.raise_notices([Notice("paired", about, str(attempt.began))])
        else:
            await self.raise_notices(await self._replies.receive(event, self.channels.settings))
        return None
