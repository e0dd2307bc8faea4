"""One instance on its way through its steps, recording all that happens. It touches no browser or server."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from pydantic import JsonValue

from handrail.core.feature import Arguments
from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.testing.assertions import unexpected_errors
from handrail.testing.assertions.expectations import Expectation
from handrail.testing.assertions.observations import Observation
from handrail.testing.assertions.values import as_text
from handrail.testing.engine.arguments import Bind, Define, GiveUp, Read
from handrail.testing.engine.checking import Checking
from handrail.testing.engine.origins import origin_of
from handrail.testing.engine.run import Run
from handrail.testing.errors import Failed, Refused, Unsettled
from handrail.testing.plan.batch import fill
from handrail.testing.plan.generated import GENERATED, Generated
from handrail.testing.plan.model import PlannedStep
from handrail.testing.replay.placeholders import changed
from handrail.testing.store import evidence
from handrail.testing.store.encoding import to_json
from handrail.testing.store.history import STEP_PARTS
from handrail.testing.store.results import (
    Call,
    Capture,
    Check,
    CheckStatus,
    InstanceResult,
    Operation,
    Step,
    StepStatus,
)
from handrail.testing.store.statuses import is_optional, status_of
from handrail.testing.store.storable import Storable

_MOST_STORED_INLINE = 10_000
"""Bytes that take less time to store than a trip to another thread."""

_INTENTIONS = frozenset(
    ["step.defined", "call.registered", "call.dispatched", "operation.registered", "capture.configured", "check.bound"]
)
"""Events that a replayed step leaves out of the ledger, since a later event repeats all that they hold."""

_LEADING_KEYS = ("output", "kind", "why")
"""These come first in a recorded capture, which makes the replay file easier to read."""

_NOTHING_SENT = Text("Nothing had been sent, so there is nothing to clean up.", "尚未发送任何操作，无需清理。")


class InstanceRun:
    _checking: Checking
    """The current step's."""

    def __init__(self, run: Run, instance: InstanceResult) -> None:
        self.run, self.instance = run, instance
        self.observations: dict[tuple[str, str], Observation] = {}
        self.current: Step | None = None
        """None once every step is over."""
        self.just_ended: Step | None = None
        self.in_flight: Operation | None = None
        self.was_refused_approval = False
        self.has_gone_wrong = False
        self.plan = run.plan_of(instance)
        self.planned = {name: step for name, _, step in self.plan.numbered()}
        stored = run.recordings.of(instance)
        self.recording = stored or next(run.recordings.drafts.for_row(instance, self.plan), None)
        self.is_draft = self.recording is not stored
        """Its recording was made with another row in this run, and a model stands by."""
        self.obstacle = ""
        """Why that recording could not go on, and the model has taken over."""
        self.moves: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        """What has worked in each step, for a recording."""
        self.repaired: dict[tuple[str, int], dict[str, Any]] = {}
        """The new targets of a recording's moves, by step and position."""
        self.places: dict[tuple[str, str], dict[str, Any]] = {}
        """Where each observation was made, for the second reader."""
        self.contexts: dict[int, str] = {}
        """What stood next to each operation's element, likewise."""
        asked = self.plan.environment
        self._timezone = (asked and asked.timezone) or run.settings.timezone
        self.generated = Generated(self._timezone)
        self._reads: dict[tuple[str, str], Read] = {}
        self._ids = itertools.count(1)
        self.is_over = False
        instance.started = instance.started or self._now()
        run.record("instance.started", instance=instance.id)
        self._advance()

    @property
    def step(self) -> Step:
        assert self.current
        return self.current

    @property
    def words(self) -> str:
        """All that the person said, and the steps that name a generated value, with the values filled in."""
        planned = (text for step in self.instance.steps for text in (step.text, *map(_expected_text, step.checks)))
        return self.reveal("\n".join([self.run.words(self.instance), *filter(GENERATED.search, planned)]))

    @property
    def given_words(self) -> str:
        """Those from which the current step may take a secret. A sign-in's account may stand in any case."""
        words = self.run.words(self.instance)
        return f"{words}\n{self.run.recordings.file_words(self.instance)}" if self.signs_in else words

    @property
    def planned_step(self) -> PlannedStep | None:
        return self.planned.get(self.current.id) if self.current else None

    @property
    def signs_in(self) -> bool:
        return bool(self.planned_step and self.planned_step.sign_in)

    @property
    def has_only_signed_in(self) -> bool:
        """Nothing of the case itself has been done yet."""
        own = (step for step in self.instance.steps if not (step.id in self.planned and self.planned[step.id].sign_in))
        return not self.signs_in and not any(operation.sent for step in own for operation in step.operations)

    @property
    def role(self) -> str:
        """The role of the latest started step that names one."""
        steps = (self.planned.get(step.id) for step in reversed(self.instance.steps) if step.started)
        names = (step.sign_in or step.role for step in steps if step)
        return fill(next(filter(None, names), ""), self.instance.params)

    def reveal(self, text: str) -> str:
        return self.generated.fill(self.run.vault.reveal(text))

    @property
    def error_statuses(self) -> list[int]:
        return self.plan.error_statuses + [mock.status for step in self.planned.values() for mock in step.mocks]

    @property
    def unbound_checks(self) -> list[Check]:
        return self._checking.unbound

    @property
    def hides_replies(self) -> bool:
        """Until the checks are bound, a model sees only a reply's shape. Else it could pick a field that passes."""
        return any(not check.inferred for check in self.unbound_checks)

    @property
    def awaits_inference(self) -> bool:
        return any(check.inferred and check.status == "NOT_RUN" for check in self.instance.checks)

    @property
    def needs_reading(self) -> bool:
        """A model has driven it, and it is about to pass."""
        return not self.recording and status_of(self.instance) == "PASS"

    @property
    def is_recorded(self) -> bool:
        return (self.run.recordings.is_recording or self.signs_in) and not self.step.replayed

    def note(self, move: Arguments, **more: object) -> None:
        if not (self.current and self.is_recorded):
            return
        noted = move.model_dump(exclude_defaults=True) | {key: value for key, value in more.items() if value}
        noted = {key: noted[key] for key in _LEADING_KEYS if key in noted} | noted
        moves = self.moves[self.current.id]
        position = len(moves)
        if "check" in noted:
            # A replay polls a capture only for the checks that are bound by then.
            moves[:] = [earlier for earlier in moves if earlier.get("check") != noted["check"]]
            outputs = [earlier.get("output") for earlier in moves]
            output = str(noted["actual"]).partition(".")[0]
            position = outputs.index(output) if output in outputs else len(moves)
        moves.insert(position, self.generalised(noted))

    def generalised(self, move: dict[str, Any]) -> dict[str, Any]:
        """With placeholders for the generated values in it."""
        general: dict[str, Any] = changed(
            move, lambda _, value: self.generated.generalise(value) if isinstance(value, str) else value
        )
        return general

    # What a driver does

    def define(self, define: Define) -> None:
        step = self.step
        if define.step.rpartition(".")[2] != step.id:
            raise Refused(f"Only the current step, {step.id}, can be worked on.")
        if define.kind == "api" and self.planned_step and self.planned_step.mocks:
            raise Refused("A step with mocks is a browser step.")
        named = [origin_of(self.run.vault.reveal(origin)) for origin in define.origins]
        origins = list(dict.fromkeys(named)) or self.run.origins(self.instance)
        if (define.kind, origins) != (step.kind, step.origins):
            if self._checking.bound or any(capture.state == "observed" for capture in step.captures):
                raise Refused("The step has an observation or a bound check, so its definition is locked.")
            if foreign := [origin for origin in origins if origin not in self.run.origins(self.instance)]:
                raise Refused(f"The person has not named or approved {', '.join(foreign)}.")
        if not origins:
            raise Refused("The task names no address. Ask the person for it with test_ask.")
        step.kind, step.origins, step.why = define.kind, origins, define.reason
        self._record("step.defined", step, step)

    def bind(self, call: Call | None, bind: Bind) -> None:
        check = self._checking.bind(call, bind)
        if binding := check.binding:
            self._record("check.bound", check, self.step)
            actual, other = (
                reference.removeprefix(f"{self.step.id}.")
                for reference in (binding.actual, binding.expected_from or "")
            )
            self.note(bind, actual=actual, expected_from=other)

    def finish(self) -> None:
        step = self.step
        self._checking.require_complete()
        if not (step.checks or unexpected_errors.has_done_anything(step)):
            raise Refused("Nothing was done in this step. Do it, or fail it.")
        if self._checking.holds and (
            overlooked := unexpected_errors.overlooked(step, self.error_statuses, self.expectations_of)
        ):
            raise Refused(f"{overlooked} Put that right, or fail the step.")
        self.end_step("SUCCEEDED")

    def give_up(self, give_up: GiveUp) -> None:
        reason = Text.plain(give_up.reason)
        if give_up.because == "unobservable":
            if not (undecided := self._checking.undecided):
                raise Refused("The step has no check that still needs a value. Finish it.")
            self._checking.leave_open(undecided, reason)
            self.end_step("SUCCEEDED")
            return
        if give_up.because != "nothing_to_clean":
            is_blocked = self.was_refused_approval or give_up.because == "precondition"
            self.end_step("BLOCKED" if is_blocked else "ERROR", reason)
            return
        seen = [observation for (step, _), observation in self.observations.items() if step == self.step.id]
        if self.step.phase != "cleanup" or not unexpected_errors.has_nothing_to_clean(self.instance, seen):
            raise Refused(
                "Only a clean-up step can be skipped, and only after a capture shows that the thing is not there."
            )
        self.end_step("SKIPPED", reason)

    def end_step(self, status: StepStatus, reason: Text | None = None, *, timed_out: bool = False) -> None:
        step = self.step
        for check in self._checking.evaluate(even_unobserved=status == "ERROR"):
            self._record("check.evaluated", check, step)
        step.status, step.reason, step.ended, self.just_ended = status, reason, self._now(), step
        self._record("step.timed_out" if timed_out else "step.finished", step, step)
        went_wrong = status != "SUCCEEDED" or self._checking.has_failed
        if went_wrong and step.phase != "cleanup" and (status == "CANCELLED" or not is_optional(step)):
            self.has_gone_wrong = True
            ahead = [other for other in self.instance.steps if other.phase != "cleanup"]
            self._pass_over(ahead, "CANCELLED" if status == "CANCELLED" else "BLOCKED")
        self._advance()

    def leave_open(self, output: str, reason: Text) -> None:
        """The checks on this output can have no verdict."""
        judged = self.expectations_of(output)
        checks = [check for check in self.step.checks if self._checking.bound.get(check.id) in judged]
        self._checking.leave_open(checks, reason)

    def lower(self, step: Step, check: Check, status: CheckStatus, reason: Text) -> None:
        check.status, check.reason, check.audit = status, reason, None
        self._record("check.evaluated", check, step)

    def abandon(self, reason: Text) -> None:
        """End here, with no clean-up."""
        self._pass_over(self.instance.steps, "BLOCKED")
        if self.current:
            self.end_step("ERROR", reason)

    def unbind(self, check: Check) -> None:
        """For a replay's binding that a model is to make afresh."""
        del self._checking.bound[check.id]
        check.binding = None

    @property
    def bound(self) -> dict[int, Expectation]:
        return self._checking.bound

    # What a worker records

    @contextmanager
    def calling(self, tool: str) -> Iterator[Call]:
        step, call = self.step, Call(id=next(self._ids), tool=tool)
        step.calls.append(call)
        self._record("call.registered", call, step)
        try:
            call.state = "dispatched"
            self._record("call.dispatched", call, step)
            yield call
            call.state = "succeeded"
        except BaseException as error:
            call.state, call.error = "refused" if isinstance(error, Refused) else "error", _said(error)
            raise
        finally:
            self._record("call.finished", call, step)

    @contextmanager
    def operating(self, call: Call, **fields: Any) -> Iterator[Operation]:
        """Call `send` just before the operation leaves."""
        step, operation = self.step, Operation(id=next(self._ids), call=call.id, **fields)
        step.operations.append(operation)
        try:
            yield operation
            operation.state = "succeeded"
        except BaseException as error:
            is_known = isinstance(error, Failed) and not isinstance(error, Unsettled)
            operation.outcome = _said(error)
            if operation.sent and is_known:
                operation.state = "error"
            raise
        finally:
            operation.ended, self.in_flight = self._now(), None
            self._record("operation.finished", operation, step)

    def send(self, operation: Operation) -> None:
        self._record("operation.registered", operation, self.step)
        operation.state, operation.sent = "unknown", self._now()
        self._record("operation.dispatched", operation, self.step, durable=operation.writes)
        self.in_flight = operation

    @contextmanager
    def capturing(self, call: Call, read: Read, source: JsonValue) -> Iterator[Capture]:
        """Call `observe` with what was read."""
        step = self.step
        self._checking.require_readable(read)
        capture = Capture(
            id=next(self._ids), call=call.id, output=read.output, kind=read.kind, why=read.why, source=source
        )
        step.captures.append(capture)
        self._record("capture.configured", capture, step)
        try:
            yield capture
        except BaseException as error:
            capture.state, capture.error = "failed", _said(error)
            self._record("capture.failed", capture, step)
            raise
        self._reads[step.id, read.output] = read
        self.places.setdefault((step.id, read.output), {"kind": read.kind, "request": source})
        self._record("observation.saved", capture, step)

    async def observe(
        self, capture: Capture, value: JsonValue, picture: bytes | None = None, language: str = ""
    ) -> None:
        keep = partial(evidence.keep, self.run.folder, self.run.vault, value, picture)
        is_large = picture or len(to_json(value)) > _MOST_STORED_INLINE
        capture.evidence = await asyncio.to_thread(keep) if is_large else keep()
        capture.state = "observed"
        if self.current:
            self.observations[self.current.id, capture.output] = Observation(capture, value, language)

    def expectations_of(self, output: str) -> list[Expectation]:
        return self._checking.of(output)

    def judges_of(self, output: str) -> list[Expectation]:
        """The expectations whose actual value is this output."""
        key = self.step.id, output
        return [expectation for expectation in self._checking.of(output) if expectation.actual.key == key]

    # Moving on

    def _advance(self) -> None:
        self.current = next((step for step in self.instance.steps if step.status == "PENDING"), None)
        self.was_refused_approval = False
        if self.current is None:
            return
        has_sent = any(operation.sent for step in self.instance.steps for operation in step.operations)
        if self.current.phase == "cleanup" and not has_sent:
            self._pass_over(self.instance.steps, "SKIPPED", _NOTHING_SENT)
            self.current = None
            return
        self._checking = Checking(
            self.run, self.instance, self.current, self.observations, self._reads, self.reveal, self._timezone
        )
        self.current.status, self.current.started = "RUNNING", self._now()
        self._record("step.started", self.current, self.current)

    def _pass_over(self, steps: Sequence[Step], status: StepStatus, reason: Text | None = None) -> None:
        for step in steps:
            if step.status == "PENDING":
                step.status, step.reason = status, reason
                self._record("step.finished", step, step)

    def _record(self, kind: str, part: Storable, step: Step, *, durable: bool = False) -> None:
        if step.replayed and kind in _INTENTIONS:
            return
        kind = f"{kind.partition('.')[0]}.late" if self.is_over else kind
        payload = part.stored(self.run.vault, without=STEP_PARTS if part is step else None)
        self.run.record(kind, payload, durable=durable, instance=self.instance.id, phase=step.phase, step=step.id)

    def _now(self) -> str:
        return iso(self.run.clock())


def _said(error: BaseException) -> str:
    return str(error) or type(error).__name__


def _expected_text(check: Check) -> str:
    return as_text(check.planned and check.planned.expected)
