"""Handrail's requests, and the host's prompts and questions, put to the person at the terminal."""

import asyncio
import sys
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from handrail.cli.terminal import YES_OR_NO, complain, is_yes, pose, read_line
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.requests.holding import race
from handrail.core.requests.model import Answer, Request
from handrail.core.requests.store import RequestStore
from handrail.core.requests.words import entry, question, scope
from handrail.core.support.tasks import Background

_POLL_SECONDS = 0.2

_ALLOW = Text("{call}\n{reason}\nAllow it once?", "{call}\n{reason}\n允许一次吗？")
_ALLOW_OR_ALWAYS = Text(
    "{call}\n{reason}\nThe answer c allows this for the whole conversation:\n{scope}\nAllow it once?",
    "{call}\n{reason}\n回答 c 则在整个对话中允许：\n{scope}\n允许一次吗？",
)
_STILL_WAITS = Text(
    "{entry}\nTo run it and let the agent go on: handrail requests allow {code}",
    "{entry}\n要运行它并让代理继续：handrail requests allow {code}",
)
_APPROVE = Text("{plan}\n\nApprove this plan?", "{plan}\n\n批准这个计划吗？")


class Person:
    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()
        self._line: Future[str] | None = None

    @asynccontextmanager
    async def attending(self, home: Path, conversation: str) -> AsyncIterator[None]:
        """Put the conversation's requests to the person, and at the end say which are still open."""
        store, watching = RequestStore(home, time.time), Background()
        if sys.stdin.isatty():
            watching.start(self._watch(store, conversation))
        try:
            yield
            await watching.finish(0)
            for request in await _waiting(store, conversation):
                complain(_STILL_WAITS.format(entry=entry(request), code=request.code))
        finally:
            await watching.finish(0)
            await store.close()

    async def approve(self, call: str, reason: str) -> bool | None:
        answer = await self._ask(_ALLOW.format(call=call, reason=reason), YES_OR_NO)
        return None if answer is None else is_yes(answer)

    async def answer(self, question: str, plan: str) -> str | bool | None:
        if not plan:
            return await self._ask(Text.plain(question))
        answer = await self._ask(_APPROVE.format(plan=plan), YES_OR_NO)
        return None if answer is None else is_yes(answer) or "cancel"

    async def _watch(self, store: RequestStore, conversation: str) -> None:
        """A request that an earlier host left is not put again: this run may be here to answer it."""
        from handrail.core.support.processes import is_alive

        while True:
            if waiting := [request for request in await _waiting(store, conversation) if is_alive(request.keeper)]:
                with suppress(UserError):
                    await race(store, waiting[0], self._decide(store, waiting[0]))
            await asyncio.sleep(_POLL_SECONDS)

    async def _decide(self, store: RequestStore, request: Request) -> None:
        shown, can_stand = request.shown, "conversation" in request.answers
        values = {"call": f"{shown.tool}: {shown.preview}", "reason": question(request), "scope": scope(request)}
        prompt = _ALLOW_OR_ALWAYS if can_stand else _ALLOW
        try:
            line = await self._ask(prompt.format(**values), YES_OR_NO) or ""
            answer: Answer = "conversation" if can_stand and line.lower() == "c" else "once" if is_yes(line) else "deny"
            await store.answer(request.code, answer, "terminal")
        except UserError as error:
            complain(error.text)
        except asyncio.CancelledError:
            if (now := await store.get(request.code)).state != "open":
                complain(now.outcome)
            raise

    async def _ask(self, question: Text, choices: str = "") -> str | None:
        async with self._one_at_a_time:
            # A question that was answered from a card leaves its reader waiting, and that gets the next line.
            line = self._line if self._line and not self._line.done() else None
            if not pose(question, choices):
                return None
            if line is None:
                self._line = line = Future[str]()
                line.set_running_or_notify_cancel()
                # Not the executor: Python would wait at exit for the line that nobody is going to type.
                threading.Thread(target=_read_into, args=[line], daemon=True).start()
            return await asyncio.wrap_future(line)


async def _waiting(store: RequestStore, conversation: str) -> list[Request]:
    with suppress(UserError):  # The gate reports a store that cannot be used.
        return [request for request in await store.waiting() if request.session.conversation == conversation]
    return []


def _read_into(line: Future[str]) -> None:
    line.set_result(read_line())
