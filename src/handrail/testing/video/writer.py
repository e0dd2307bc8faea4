"""One instance's recording. The encoder has a process of its own, so its faults cannot reach the run."""

import asyncio
import struct
import time
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.children import APART, PYTHON
from handrail.core.support.files import write_atomically
from handrail.testing.engine.run import Run
from handrail.testing.store.history import digest_of
from handrail.testing.store.results import Recording

_ENCODER = Path(__file__).with_name("encoder.py")
_HEADER = struct.Struct("<II")
"""Milliseconds and bytes, before each picture."""
_HOLD_SECONDS = 1
_MOST_WAITING = 50
_SECONDS_TO_FINISH = 30

_NO_PICTURE = Text("The browser sent no picture.", "浏览器没有发送任何画面。")
_UNFINISHED = Text("The run ended before the video was written.", "视频写完之前，测试就已终止。")
_GAPS = Text("Some pictures are missing.", "缺少部分画面。")
_FAULT = Text("The video could not be written: {error}", "无法写入视频：{error}")


class VideoWriter:
    def __init__(self, run: Run, instance: str) -> None:
        self._run, self._instance = run, instance
        self._path = f"evidence/{instance}.mp4"
        self._waiting: asyncio.Queue[bytes] = asyncio.Queue()
        self._last: tuple[bytes, float] | None = None
        self._began = 0.0
        self._is_whole = True
        self.encoding = asyncio.create_task(self._write())

    def add(self, jpeg: bytes) -> None:
        """The same picture is repeated only now and then, so that a still page has a length and can be sought in."""
        now = time.monotonic()
        if self._last is None:
            self._began = now
        elif jpeg is self._last[0] and now - self._last[1] < _HOLD_SECONDS:
            return
        if self._waiting.qsize() < _MOST_WAITING:
            self._send(jpeg, now)
        else:
            self._is_whole = False

    def end(self, *, is_whole: bool) -> None:
        self._is_whole &= is_whole
        if self._last:  # The last picture stays long enough to be seen.
            self._send(self._last[0], time.monotonic() + _HOLD_SECONDS / 2)
        self._waiting.put_nowait(b"")
        asyncio.get_running_loop().call_later(_SECONDS_TO_FINISH, self.encoding.cancel)

    def _send(self, jpeg: bytes, moment: float) -> None:
        self._last = jpeg, moment
        self._waiting.put_nowait(_HEADER.pack(round((moment - self._began) * 1000), len(jpeg)) + jpeg)

    async def _write(self) -> None:
        self._record("started", Recording(state="failed", reason=_UNFINISHED))
        file = self._run.folder / self._path
        try:
            fault = await self._encode(file)
        except (OSError, asyncio.CancelledError) as error:
            fault = str(error) or "the encoder took too long"
        if fault or not self._last:
            with suppress(OSError):
                file.unlink()
            recording = Recording(state="failed", reason=_FAULT.format(error=fault) if fault else _NO_PICTURE)
        else:
            recording = await asyncio.to_thread(self._describe, file, self._last[1] - self._began)
        self._record("finished", recording)

    async def _encode(self, file: Path) -> str:
        """Returns what went wrong, if anything did."""
        write_atomically(file, b"", durable=False)
        process = await asyncio.create_subprocess_exec(*PYTHON, _ENCODER, file, stdin=PIPE, stderr=PIPE, **APART)
        try:
            _, complaint = await self._feed(process)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        return last_line or f"the encoder ended with {process.returncode}" if process.returncode else ""

    async def _feed(self, process: Process) -> tuple[bytes, bytes]:
        assert process.stdin
        with suppress(ConnectionError):
            while picture := await self._waiting.get():
                process.stdin.write(picture)
                await process.stdin.drain()
        process.stdin.close()
        return await process.communicate()

    def _describe(self, file: Path, seconds: float) -> Recording:
        return Recording(
            state="complete" if self._is_whole else "partial",
            reason=None if self._is_whole else _GAPS,
            path=self._path,
            seconds=round(seconds, 3),
            sha256=digest_of(file),
            size=file.stat().st_size,
        )

    def _record(self, event: str, recording: Recording) -> None:
        with suppress(UserError):  # The next record that matters meets the same failure.
            self._run.record(f"recording.{event}", {"of": self._instance, **recording.stored(self._run.vault)})
