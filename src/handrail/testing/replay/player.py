"""Driving a worker from recordings. The engine holds them to the same rules as a model."""

import asyncio

from pydantic import ValidationError

from handrail.core.language import Text
from handrail.core.support.settings import explain
from handrail.testing.assertions import unexpected_errors
from handrail.testing.assertions.values import equal
from handrail.testing.engine.arguments import Action, Bind, Define, GiveUp, Read
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.sending import substitution_for
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Failed, Missed, Refused, Stale, Unsound, Unusable
from handrail.testing.reading.reader import Ask
from handrail.testing.replay import identifiers, takeover
from handrail.testing.replay.placeholders import filled
from handrail.testing.replay.recordings import Move, RecordedCase, RecordedStep, parsed
from handrail.testing.replay.repair import Repairer
from handrail.testing.store.results import Finding

STOPPED = Text("The person stopped the run.", "用户停止了测试。")
UNCLEAN = Text("The clean-up was stopped before it was done.", "清理尚未完成就被停止。")
SLOW_STEP = Text("The step took more than {seconds:g} s.", "该步骤超过了 {seconds:g} 秒。")

_UNFIT = Text(
    "The recording does not fit: {error} If the case now takes another path, record it again with --record.",
    "录制内容不适用：{error} 若用例的路径已改变，请用 --record 重新录制。",
)
_CANNOT_FAIL = Text(
    "It is about the whole page's being there, and so cannot fail. Record the case again with --record.",
    "它只检查整个页面是否存在，因此不可能失败。请用 --record 重新录制该用例。",
)
_NOT_NEW = Text(
    "Its evidence was there before the action, so it shows nothing. If an earlier run left it, ask for a unique name "
    "or a clean-up.",
    "推断依据在操作之前就已存在，因此不能说明问题。若它是先前的运行留下的，请在用例中要求唯一的名称或清理。",
)
_NOTHING_TO_CLEAN = Text("There is nothing to clean up.", "无需清理。")
_NOT_OURS = "Nothing was sent, since {item} may not be what this test made."


class Player:
    def __init__(self, worker: Worker, ask: Ask | None = None) -> None:
        """Without `ask`, nothing is repaired."""
        self._worker, self._run = worker, worker.run
        self._repairer = Repairer(worker, ask if worker.run.settings.replay != "strict" else None)
        self._made_up: dict[str, str] = {}
        self._tried: list[RecordedCase] = []
        self._stops = 0
        self._step: asyncio.Task[None] | None = None

    @property
    def has_work(self) -> bool:
        return bool(self._worker.instance_run and _recorded_step(self._worker.instance_run))

    async def play(self) -> None:
        """Until no instance is left, or the next step is for a model."""
        begun = None
        while instance_run := self._worker.instance_run:
            if instance_run is not begun:
                self._begin(begun := instance_run)
            if not instance_run.current:
                await self._worker.move_on()
            elif recorded := _recorded_step(instance_run):
                await self._supervise(instance_run, recorded)
                await self._worker.diagnose()
            else:
                return

    def _begin(self, instance_run: InstanceRun) -> None:
        self._made_up, self._tried = {}, []
        for added in (
            step for step in (instance_run.recording.steps if instance_run.recording else ()) if step.addition
        ):
            self._run.add_step(
                instance_run.instance, added.step_for(instance_run.instance, added.id, "business"), added.addition
            )

    def stop(self) -> None:
        """The clean-up still runs, unless this is the second time."""
        self._stops += 1
        self._run.halt(Finding(status="CANCELLED", reason=STOPPED))
        instance_run = self._worker.instance_run
        if self._step and instance_run and instance_run.current and self._is_stopped(instance_run):
            self._step.cancel()

    def _is_stopped(self, instance_run: InstanceRun) -> bool:
        stops_needed = 2 if instance_run.step.phase == "cleanup" else 1
        return self._stops >= stops_needed

    async def _supervise(self, instance_run: InstanceRun, recorded: RecordedStep) -> None:
        step = instance_run.step
        seconds = self._run.settings.seconds_for(step.phase)
        if not self._is_stopped(instance_run):
            step.replayed = True
            self._step = task = asyncio.create_task(self._play_step(instance_run, recorded))
            try:
                await asyncio.wait([task], timeout=seconds)
            finally:
                task.cancel()
            if task.done() and not task.cancelled():
                task.result()
                return
        if instance_run.current is not step:
            return
        if not self._is_stopped(instance_run):
            await self._worker.cut_short("ERROR", SLOW_STEP.format(seconds=seconds), timed_out=True)
        elif step.phase == "cleanup":
            await self._worker.cut_short("ERROR", UNCLEAN)
        else:
            await self._worker.cut_short("CANCELLED", STOPPED)

    async def _play_step(self, instance_run: InstanceRun, recorded: RecordedStep) -> None:
        step = instance_run.step
        try:
            if (
                step.phase == "cleanup"
                and instance_run.has_gone_wrong
                and unexpected_errors.has_nothing_to_clean(instance_run.instance, [])
            ):
                instance_run.end_step("SKIPPED", _NOTHING_TO_CLEAN)
                return
            if recorded.kind:
                instance_run.define(Define(step=step.id, kind=recorded.kind, origins=recorded.origins))
                await self._worker.prepare()
            if not (recorded.is_shared and await self._worker.resume_session(recorded)):
                await self._make_moves(instance_run, recorded)
            if recorded.skipped:
                instance_run.give_up(
                    GiveUp(reason=_NOTHING_TO_CLEAN.of(self._run.results.language), because="nothing_to_clean")
                )
            elif recorded.moves and not step.checks and all(move.get("optional") for move in recorded.moves):
                instance_run.end_step("SUCCEEDED")
            else:
                instance_run.finish()
        except (Refused, Failed, Unusable) as error:
            if instance_run.current is not step:
                return
            if instance_run.is_draft and not (instance_run.has_gone_wrong or recorded.is_shared or self._stops):
                self._give_way(instance_run, error)
            else:
                is_unfit = isinstance(error, Refused) and not unexpected_errors.has_done_anything(step)
                instance_run.end_step("ERROR", _UNFIT.format(error=error) if is_unfit else Text.plain(str(error)))

    def _give_way(self, instance_run: InstanceRun, error: Exception) -> None:
        """Hand the instance over to another row's recording, or else to the model."""
        assert instance_run.recording
        self._tried.append(instance_run.recording)
        takeover.withdraw(instance_run)
        instance_run.recording = takeover.other_way(instance_run, self._tried)
        if not instance_run.recording:
            instance_run.is_draft, instance_run.step.replayed, instance_run.obstacle = False, False, str(error)

    async def _make_moves(self, instance_run: InstanceRun, recorded: RecordedStep) -> None:
        done = instance_run.moves[recorded.id]
        for position, move in list(enumerate(recorded.moves))[len(done) :]:
            await self._make(instance_run, position, move)
            if instance_run.is_draft:
                done.append(filled(move, instance_run.instance.params))
                takeover.require_evidence(instance_run)
        if recorded.is_shared:
            await self._worker.save_session(recorded)

    async def _make(self, instance_run: InstanceRun, position: int, recorded: Move) -> None:
        move = filled(recorded, instance_run.instance.params, self._made_up)
        if any("" in (move.get(key) or {}).values() for key in ("target", "to")):
            raise Refused("An empty value would make its target match other elements.")
        made = _parsed(move)
        if not isinstance(made, Bind) and made.writes:
            _require_ours(instance_run, move)
        repair = await self._repairer.known(recorded, move, position)
        try:
            await self._do(instance_run, _parsed(move | repair) if repair else made)
        except Unsound:
            instance_run.leave_open(move["output"], _CANNOT_FAIL)
        except Missed as miss:
            if instance_run.is_draft and not instance_run.signs_in:  # It is the row that differs, not the page.
                raise
            await self._do(instance_run, _parsed(move | await self._repairer.repair(recorded, move, position, miss)))

    async def _do(self, instance_run: InstanceRun, made: Action | Bind | Read) -> None:
        match made:
            case Action():
                await self._worker.act(made)
            case Read():
                try:
                    await self._worker.capture(made)
                except Stale:
                    instance_run.leave_open(made.output, _NOT_NEW)
            case Bind():
                instance_run.bind(None, made)


def _recorded_step(instance_run: InstanceRun) -> RecordedStep | None:
    if not (step := instance_run.current):
        return None
    if instance_run.recording:
        return instance_run.recording.by_id[step.id]
    if step.calls or not (planned := instance_run.planned_step):  # A model has begun it.
        return None
    return instance_run.run.recordings.sign_in_for(instance_run.instance, step.id, planned)


def _parsed(move: Move) -> Action | Bind | Read:
    try:
        return parsed(move)
    except ValidationError as error:  # A row's value does not fit where it goes.
        raise Refused(explain(error)) from None


def _require_ours(instance_run: InstanceRun, move: Move) -> None:
    """If the test made nothing this time, the newest item of a list is somebody else's."""
    for reference, wanted in move.get("provided", {}).items():
        if not equal(substitution_for(instance_run).data(f"${{{reference}}}"), wanted):
            raise Failed(_NOT_OURS.format(item=reference.rpartition(".")[0]))
    if instance_run.has_gone_wrong and "provided" not in move and identifiers.is_by_position(move):
        raise Failed(_NOT_OURS.format(item="the item at that position"))
