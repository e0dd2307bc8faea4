"""One workspace's recorder on a thread of its own, with every wait for it bounded."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from handrail.guard.checkpoints.recorder import Recorder

T = TypeVar("T")

_log = logging.getLogger(__name__)
_URGENT = 1.0
"""How long the recorder may spend on the paths of one call."""
_CLOSING = 10.0


class Worker:
    """A fault drops the recorder, which to the store is the same as a crash. The next job opens a new one."""

    def __init__(self, open_recorder: Callable[[], "Recorder"], wait_seconds: float) -> None:
        self.sessions: set[str] = set()
        """Those with a running turn."""
        self.fault: Exception | None = None
        self.last_used = 0.0
        self._open_recorder = open_recorder
        self._wait_seconds = wait_seconds
        self._recorder: Recorder | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="checkpoints")
        self._jobs: set[asyncio.Future[Any]] = set()
        self._overdue: asyncio.Future[Any] | None = None
        self._sweeping: asyncio.Task[None] | None = None
        self._asked = 0
        self._deadline: float | None = None
        self._released = False
        self._closed = False

    @property
    def is_idle(self) -> bool:
        return not (self.sessions or self._sweeping or self._jobs)

    def begin(self, session: str, *, resume: bool = False) -> None:
        self.sessions.add(session)
        self.fault = None
        self._deadline = None
        self._sweep_after(lambda recorder: recorder.begin(session, resume))

    async def end(self, session: str) -> None:
        now = time.time_ns()
        self.sessions.discard(session)
        await asyncio.wait([self._sweep_after(lambda recorder: recorder.end(session, now))], timeout=self._wait_seconds)

    async def ready(self, paths: Sequence[str]) -> None:
        if self._sweeping and not self._released:
            self._deadline = self._deadline or time.monotonic() + self._wait_seconds
            await asyncio.wait([self._sweeping], timeout=max(0, self._deadline - time.monotonic()))
            if self._sweeping and not self._released:
                self._released, now = True, time.time_ns()
                self._submit(lambda recorder: recorder.release(now))
        if self._sweeping and paths:
            await self._urgently(lambda recorder: recorder.pin(paths, _URGENT))

    async def secure(self, session: str, paths: Sequence[str]) -> set[str]:
        """The paths that are held."""
        if not self.sessions:
            self.begin(session, resume=True)
        await self.ready(())
        if paths:
            return await self._urgently(lambda recorder: recorder.save(session, paths, _URGENT)) or set()
        if not self._sweeping:
            self._deadline = None
            self._sweep_after(lambda recorder: recorder.save_everything(session))
            await self.ready(())
        return set()

    def beat(self) -> None:
        if self.sessions and not self._is_stuck():
            self._submit(lambda recorder: recorder.beat())

    async def close(self) -> None:
        """A sweep that is cut short here is finished by whoever opens the store next."""
        if sweeping := self._sweeping:
            sweeping.cancel()
            await asyncio.wait([sweeping])
        self.beat()
        self._closed = True
        dropped = asyncio.wrap_future(self._thread.submit(self._drop))
        self._thread.shutdown(wait=False)
        await asyncio.wait([dropped], timeout=_CLOSING)

    def _sweep_after(self, entry: Callable[["Recorder"], None]) -> asyncio.Task[None]:
        self._submit(entry)
        self._asked += 1
        self._released = False
        self._sweeping = self._sweeping or asyncio.create_task(self._sweep())
        return self._sweeping

    async def _sweep(self) -> None:
        try:
            while True:
                asked = self._asked
                more = await self._submit(lambda recorder: recorder.advance(lambda: len(self._jobs) > 1))
                if not more and asked == self._asked:
                    return
        finally:
            self._sweeping = None

    async def _urgently(self, job: Callable[["Recorder"], T]) -> T | None:
        """None if the recorder fails or does not answer in time."""
        if self._is_stuck():
            return None
        answer = self._submit(job)
        await asyncio.wait([answer], timeout=2 * _URGENT)
        if answer.done():
            return answer.result()
        self._overdue = answer
        return None

    def _is_stuck(self) -> bool:
        return self._overdue is not None and not self._overdue.done()

    def _submit(self, job: Callable[["Recorder"], T]) -> asyncio.Future[T | None]:
        if self._closed:
            return asyncio.ensure_future(asyncio.sleep(0))
        answer = asyncio.wrap_future(self._thread.submit(self._run, job))
        self._jobs.add(answer)
        answer.add_done_callback(self._jobs.discard)
        return answer

    def _run(self, job: Callable[["Recorder"], T]) -> T | None:
        try:
            self._recorder = self._recorder or self._open_recorder()
            return job(self._recorder)
        except Exception as error:
            _log.warning("A checkpoint failed: %s", error)
            self.fault = error.with_traceback(None)
            self.sessions.clear()
            self._drop()
            return None

    def _drop(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            with suppress(Exception):
                recorder.close()
