"""A test run at the terminal: its progress bar, Ctrl+C, and the terminal's closing."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.language import Text, system_language
from handrail.core.places import REPLAY_SUFFIX

if TYPE_CHECKING:
    from handrail.api import Outcome, Suite
    from handrail.unattended import Unattended

_REFRESH_SECONDS = 0.1
_BYTES_TO_GLANCE_AT = 100_000
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's 700, a tenth of a replay's time goes on looking for cycles."""

_PLANNING = Text("Planning", "规划中")


async def run_at_the_terminal(suite: Callable[[], "Suite"], cases: Path, workers: int) -> "Outcome":
    """Calling `suite` imports the engine, which is slow, so Playwright's driver is started before that."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Playwright's driver must outlive the terminal for the clean-up's sake, and has no option for that.
    loop = asyncio.get_running_loop()
    loop.subprocess_exec = partial(loop.subprocess_exec, start_new_session=True)  # type: ignore[method-assign]
    async with AsyncExitStack() as stack:
        if _will_browse(cases):
            from handrail.testing.browser.driver import started_ahead

            await stack.enter_async_context(started_ahead())
        from handrail.api import Outcome

        unattended = suite().unattended()
        gc.freeze()
        work = asyncio.create_task(unattended.run_all(workers))
        with _stopping_on_signals(unattended, work):
            if sys.stderr.isatty():
                await _show_progress(unattended, work)
            return Outcome(*await work)


def _will_browse(cases: Path) -> bool:
    recordings = Path(f"{cases}{REPLAY_SUFFIX}")
    with suppress(OSError, ValueError):
        if recordings.is_file():
            with recordings.open("rb") as file:
                return b'"kind": "browser"' in file.read(_BYTES_TO_GLANCE_AT)
    return False


async def _show_progress(unattended: "Unattended", work: asyncio.Task[object]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        while not (await asyncio.wait([work], timeout=_REFRESH_SECONDS))[0]:
            if run := unattended.run:
                steps = (
                    worker.instance_run.current.text
                    for worker in unattended.workers
                    if worker.instance_run and worker.instance_run.current
                )
                activity = run.vault.hide(next(steps, "" if run.plan else _PLANNING.of(system_language())))
                bar.update(task, total=run.count, completed=run.finished, description=" ".join(activity.split())[:50])


@contextmanager
def _stopping_on_signals(unattended: "Unattended", work: asyncio.Task[object]) -> Iterator[None]:
    """Ctrl+C is the Stop button: the clean-up still runs, unless it is pressed again."""
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        loop.call_soon_threadsafe(unattended.stop if unattended.run else work.cancel)

    def hang_up(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # The shell and the system each send one.
        for stream in terminals:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        stop()

    terminals = set(filter(os.isatty, (1, 2)))
    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    # Under nohup it stays ignored.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        earlier[signal.SIGHUP] = signal.signal(signal.SIGHUP, hang_up)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, handler)
