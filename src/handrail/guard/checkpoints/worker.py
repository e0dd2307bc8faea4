"""One workspace's recorder on a thread of its own, with every wait for it bounded."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from handrail.guard.checkpoints.calls import Call, Kept

if TYPE_CHECKING:
    from handrail.guard.checkpoints.turns import Turns

T = TypeVar("T")

_log = logging.getLogger(__name__)
PATIENCE = 40.0
"""How long a call waits for its checkpoint. The gate allows a minute."""
_STUCK = 10.0
"""How much longer than that the recorder may take to answer."""
_CLOSING = 10.0


class Worker:
    """A fault drops the recorder, which to the store is the same as a crash. The next job opens a new one."""

    def __init__(self, open_turns: Callable[[], "Turns"], wait_seconds: float) -> None:
        self.fault: Exception | None = None
        self.last_used = 0.0
        self._running: set[str] = set()
        """The sessions that have a turn, and the calls that are not over."""
        self._open_turns = open_turns
        self._wait_seconds = wait_seconds
        self._turns: Turns | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="checkpoints")
        self._jobs: set[asyncio.Future[Any]] = set()
        self._sweeping: asyncio.Task[None] | None = None
        self._repaying: asyncio.Task[None] | None = None
        self._entered: asyncio.Future[bool | None]
        """The latest job that sweeps. It tells whether more is to be done."""
        self._beat: asyncio.Future[Any] | None = None
        self._closed = False

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._sweeping or self._repaying or self._jobs)

    def begin(self, session: str) -> None:
        self._running.add(session)
        self.fault = None
        self._submit(lambda turns: turns.begin(session))
        self._sweep_after(lambda _: None)

    def label(self, session: str, title: str, message: str) -> None:
        self._submit(lambda turns: turns.label(session, title, message))

    async def end(self, session: str) -> None:
        now = time.time_ns()
        self._running.discard(session)
        await asyncio.wait([self._sweep_after(lambda turns: turns.end(session, now))], timeout=self._wait_seconds)

    async def open(self, call: Call, *, regardless: bool) -> Kept:
        """If the recorder fails, nothing counts as held."""
        self._running |= {call.session, call.id}
        deadline = time.monotonic() + PATIENCE
        answer = self._submit(lambda turns: turns.open(call, deadline - time.monotonic(), regardless=regardless))
        await asyncio.wait([answer], timeout=PATIENCE + _STUCK)
        kept = (answer.result() or Kept()) if answer.done() else Kept(is_unfinished=True)
        if kept.is_unfinished:
            self._sweep_after(lambda _: None)
        return kept

    def close_call(self, call: str, outward: Sequence[str], *, is_cut_short: bool) -> None:
        now = time.time_ns()
        self._running.discard(call)
        self._sweep_after(lambda turns: turns.close(call, now, outward, is_cut_short=is_cut_short))

    def linger(self, call: str) -> None:
        now = time.time_ns()
        self._sweep_after(lambda turns: turns.linger(call, now))

    async def settled(self) -> None:
        if self._sweeping:
            await asyncio.wait([self._sweeping], timeout=PATIENCE)

    def beat(self) -> None:
        if self._running and self._turns and (self._beat is None or self._beat.done()):
            self._beat = self._submit(lambda turns: turns.recorder.beat())

    async def close(self) -> None:
        """A sweep that is cut short here is finished by whoever opens the store next."""
        if tasks := [task for task in (self._sweeping, self._repaying) if task]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        self.beat()
        self._closed = True
        dropped = asyncio.wrap_future(self._thread.submit(self._drop))
        self._thread.shutdown(wait=False)
        await asyncio.wait([dropped], timeout=_CLOSING)

    def _sweep_after(self, entry: Callable[["Turns"], None]) -> asyncio.Task[None]:
        self._entered = self._submit(lambda turns: turns.recorder.advance(self._is_wanted, lambda: entry(turns)))
        self._sweeping = self._sweeping or asyncio.create_task(self._sweep())
        return self._sweeping

    async def _sweep(self) -> None:
        try:
            while True:
                entered = self._entered
                is_unfinished = await asyncio.shield(entered)
                if entered is self._entered:
                    if not is_unfinished:
                        break
                    self._entered = self._submit(lambda turns: turns.recorder.advance(self._is_wanted))
            if self._turns and self._turns.recorder.is_owing:
                self._repaying = self._repaying or asyncio.create_task(self._repay())
        finally:
            self._sweeping = None

    async def _repay(self) -> None:
        try:
            while await self._submit(lambda turns: turns.recorder.repay(self._is_wanted)):
                pass
        finally:
            self._repaying = None

    def _is_wanted(self) -> bool:
        return len(self._jobs) > 1

    def _submit(self, job: Callable[["Turns"], T]) -> asyncio.Future[T | None]:
        if self._closed:
            return asyncio.ensure_future(asyncio.sleep(0))
        answer = asyncio.wrap_future(self._thread.submit(self._run, job))
        self._jobs.add(answer)
        answer.add_done_callback(self._jobs.discard)
        return answer

    def _run(self, job: Callable[["Turns"], T]) -> T | None:
        try:
            self._turns = self._turns or self._open_turns()
            return job(self._turns)
        except Exception as error:
            _log.warning("A checkpoint failed: %s", error)
            self.fault = error.with_traceback(None)
            self._drop()
            return None

    def _drop(self) -> None:
        turns, self._turns = self._turns, None
        if turns:
            with suppress(Exception):
                turns.recorder.close()
