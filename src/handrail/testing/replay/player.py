"""Driving a worker from recordings. The engine holds them to the same rules as a model."""

import asyncio

from pydantic import ValidationError

from handrail.core.language import Text
from handrail.core.support.settings import explain
from handrail.testing.assertions import unexpected_errors
from handrail.testing.assertions.comparators import equal
from handrail.testing.engine.arguments import Action, Bind, Define, GiveUp, Read
from handrail.testing.engine.instance_run import Progress
from handrail.testing.engine.sending import filling
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Failed, Missed, Refused, Unusable
from handrail.testing.replay import identifiers
from handrail.testing.replay.placeholders import filled
from handrail.testing.replay.recordings import Move, RecordedStep, parsed
from handrail.testing.replay.repair import Ask, Mender
from handrail.testing.store.results import Finding

STOPPED = Text("The person stopped the run.", "用户停止了测试。")
UNCLEAN = Text("The clean-up was stopped before it was done.", "清理尚未完成就被停止。")
SLOW_STEP = Text("The step took more than {seconds:g} s.", "该步骤超过了 {seconds:g} 秒。")

_UNFIT = Text(
    "The recording does not fit: {error} If the case now takes another path, record it again with --record.",
    "录制内容不适用：{error} 若用例的路径已改变，请用 --record 重新录制。",
)
_NOTHING_TO_CLEAN = Text("There is nothing to clean up.", "无需清理。")
_NOT_OURS = "Nothing was sent, since {item} may not be what this test made."


class Player:
    def __init__(self, worker: Worker, ask: Ask | None = None) -> None:
        """Without `ask`, nothing is repaired."""
        self._worker, self._run = worker, worker.run
        self._mender = Mender(worker, ask if worker.run.settings.replay != "strict" else None)
        self._made_up: dict[str, str] = {}
        self._stops = 0
        self._step: asyncio.Task[None] | None = None

    @property
    def has_work(self) -> bool:
        return bool(self._worker.progress and self._worker.progress.recording)

    async def play(self) -> None:
        """Until no instance is left, or the next has no recording."""
        while (progress := self._worker.progress) and (recording := progress.recording):
            self._made_up = {}
            for one in (one for one in recording.steps if one.addition):
                self._run.add_step(progress.instance, one.step_for(progress.instance, one.id, "business"), one.addition)
            steps = recording.by_id
            while progress.current:
                await self._supervise(progress, steps[progress.step.id])
            await self._worker.move_on()

    def stop(self) -> None:
        """The clean-up still runs, unless this is the second time."""
        self._stops += 1
        self._run.halt(Finding(status="CANCELLED", reason=STOPPED))
        progress = self._worker.progress
        if self._step and progress and progress.current and self._is_stopped(progress):
            self._step.cancel()

    def _is_stopped(self, progress: Progress) -> bool:
        return self._stops > (progress.step.phase == "cleanup")

    async def _supervise(self, progress: Progress, recorded: RecordedStep) -> None:
        step = progress.step
        seconds = self._run.settings.seconds_for(step.phase)
        if not self._is_stopped(progress):
            step.replayed = True
            self._step = task = asyncio.create_task(self._play_step(progress, recorded))
            try:
                await asyncio.wait([task], timeout=seconds)
            finally:
                task.cancel()
            if task.done() and not task.cancelled():
                task.result()
        if progress.current is not step:
            return
        if not self._is_stopped(progress):
            await self._worker.cut_short("ERROR", SLOW_STEP.format(seconds=seconds), timed_out=True)
        elif step.phase == "cleanup":
            await self._worker.cut_short("ERROR", UNCLEAN)
        else:
            await self._worker.cut_short("CANCELLED", STOPPED)

    async def _play_step(self, progress: Progress, recorded: RecordedStep) -> None:
        step = progress.step
        try:
            if (
                step.phase == "cleanup"
                and progress.has_gone_wrong
                and unexpected_errors.has_nothing_to_clean(progress.instance, [])
            ):
                progress.end_step("SKIPPED", _NOTHING_TO_CLEAN)
                return
            if recorded.kind:
                progress.define(Define(step=step.id, kind=recorded.kind, origins=recorded.origins))
            for position, move in enumerate(recorded.moves):
                await self._make(progress, position, move)
            if recorded.skipped:
                progress.give_up(
                    GiveUp(reason=_NOTHING_TO_CLEAN.of(self._run.results.language), because="nothing_to_clean")
                )
            elif recorded.moves and not step.checks and all(move.get("optional") for move in recorded.moves):
                progress.end_step("SUCCEEDED")
            else:
                progress.finish()
        except (Refused, Failed, Unusable) as error:
            if progress.current is step:
                is_unfit = isinstance(error, Refused) and not unexpected_errors.has_done_anything(step)
                progress.end_step("ERROR", _UNFIT.format(error=error) if is_unfit else Text.plain(str(error)))

    async def _make(self, progress: Progress, position: int, recorded: Move) -> None:
        move = filled(recorded, progress.instance.params, self._made_up)
        if any("" in (move.get(key) or {}).values() for key in ("target", "to")):
            raise Refused("An empty value would make its target match other elements.")
        made = _parsed(move)
        if not isinstance(made, Bind) and made.writes:
            _require_ours(progress, move)
        mend = await self._mender.known(recorded, move, position)
        try:
            await self._do(progress, _parsed(move | mend) if mend else made)
        except Missed as miss:
            await self._do(progress, _parsed(move | await self._mender.mend(recorded, move, position, miss)))

    async def _do(self, progress: Progress, made: Action | Bind | Read) -> None:
        match made:
            case Action():
                await self._worker.act(made)
            case Read():
                await self._worker.capture(made)
            case Bind():
                progress.bind(None, made)


def _parsed(move: Move) -> Action | Bind | Read:
    try:
        return parsed(move)
    except ValidationError as error:  # A row's value does not fit where it goes.
        raise Refused(explain(error)) from None


def _require_ours(progress: Progress, move: Move) -> None:
    """If the test made nothing this time, the newest item of a list is somebody else's."""
    for reference, wanted in move.get("provided", {}).items():
        if not equal(filling(progress).data(f"${{{reference}}}"), wanted):
            raise Failed(_NOT_OURS.format(item=reference.rpartition(".")[0]))
    if progress.has_gone_wrong and "provided" not in move and identifiers.is_by_position(move):
        raise Failed(_NOT_OURS.format(item="the item at that position"))
