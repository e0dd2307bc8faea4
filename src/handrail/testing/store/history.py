"""From a run's ledger to its results and reports. A run that has just ended takes the same way as a rebuild."""

import hashlib
import itertools
import json
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.files import write_atomically
from handrail.testing.plan.batch import Instance
from handrail.testing.plan.model import CasePlan, Plan
from handrail.testing.store.encoding import from_json
from handrail.testing.store.ledger import LEDGER, Event, damaged, read_lines
from handrail.testing.store.migration import plan_from_version_1
from handrail.testing.store.results import (
    Call,
    Capture,
    Check,
    Diagnosis,
    Evidence,
    Finding,
    InstanceResult,
    Operation,
    Recording,
    Results,
    Step,
)
from handrail.testing.store.statuses import set_aside, settle
from handrail.testing.store.storable import Redactor

Part = TypeVar("Part", Call, Operation, Capture, Check)

STEP_PARTS = {"checks", "calls", "operations", "captures", "diagnosis"}
"""These have events of their own, so that no event repeats a whole step."""

_KEPT_OF_EACH_SORT = 10
_OF_AN_INSTANCE = re.compile(rb'\{[^{]{0,300}"instance": ?"')

_DIED = Finding(status="ERROR", reason=Text("The process ended while this was running.", "运行期间进程已终止。"))
_NEVER_REACHED = Finding(
    status="BLOCKED", reason=Text("The process ended before this began.", "尚未开始，进程就已终止。")
)
_ALTERED = Text("{file} is missing or does not match its recorded hash.", "{file} 缺失，或与记录的哈希不符。")


def publish(folder: Path, suffix: str = "", *, whole: bool = True) -> tuple[Results, Path]:
    """Write the results and the reports, and return the former and the HTML's path."""
    history = History(folder)
    return publish_instances(history.results, history.instances(), folder, suffix, whole=whole)


def publish_instances(
    results: Results, instances: Iterable[InstanceResult], folder: Path, suffix: str = "", *, whole: bool
) -> tuple[Results, Path]:
    """Unless they are to be `whole`, the results keep only the first few instances of each sort, and count the rest."""
    from handrail.testing.report.writing import write_reports

    def counted() -> Iterator[InstanceResult]:
        sorts: Counter[object] = Counter()
        for instance in instances:
            sort = instance.status, bool(instance.unrecorded), any(step.repairs for step in instance.steps)
            sorts[sort] += 1
            if whole or sorts[sort] <= _KEPT_OF_EACH_SORT:
                results.instances.append(instance)
            else:
                results.omitted.update(instance.tally)
            yield instance

    return results, write_reports(results, folder, suffix, counted())


def write_json(file: Path, value: object) -> None:
    write_atomically(file, json.dumps(value, ensure_ascii=False, indent=1).encode())


def stored_instances(file: Path) -> Iterator[InstanceResult]:
    return map(_revived, from_json(file.read_bytes())["instances"])


def redacted(instance: InstanceResult, redactor: Redactor) -> InstanceResult:
    return _revived(instance.stored(redactor))


def _revived(stored: Event) -> InstanceResult:
    return InstanceResult.model_validate({key: stored[key] for key in stored.keys() - {"revisions", "requiredChecks"}})


def digest_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _fault(folder: Path, path: str, digest: str | None) -> Text | None:
    file = folder / "evidence" / Path(path).name
    return None if file.is_file() and digest_of(file) == digest else _ALTERED.format(file=file)


def result_for(instance: Instance) -> InstanceResult:
    return InstanceResult(**vars(instance))


def insert_step(instance: InstanceResult, step: Step) -> None:
    """After the step that it names, and after those already added there."""
    assert step.addition
    position = [other.id for other in instance.steps].index(step.addition.after) + 1
    while position < len(instance.steps) and instance.steps[position].addition:
        position += 1
    instance.steps.insert(position, step)


class History:
    """Reads the ledger twice: at once for the run as a whole, and then for one instance after another."""

    def __init__(self, folder: Path, wait: Callable[[], None] | None = None) -> None:
        """With `wait`, it reads once, behind a run that is going on, and `results` is whole only after `instances`."""
        self._folder = folder
        self._plan: Plan | None = None
        self._unstarted = _NEVER_REACHED
        self._open: dict[str, InstanceResult] = {}
        self._steps: dict[str, dict[str, Step]] = {}
        self._finished: dict[str, InstanceResult] = {}
        self._videos: dict[str, Recording] = {}
        lines = read_lines(folder, wait)
        if (line := next(lines, None)) is None:
            raise damaged(folder / LEDGER, 1)
        self.results = Results.model_validate(from_json(line)["payload"])
        """With no instances."""
        self._lines = self._of_instances(lines, line)
        if not wait:
            count = sum(1 for _ in self._lines)
            self._lines = itertools.islice(filter(_OF_AN_INSTANCE.match, read_lines(folder)), count)

    def instances(self) -> Iterator[InstanceResult]:
        """In the batch's order, each as soon as it is over."""
        events = map(from_json, self._lines)
        for instance in self.results.part.of(self.results.batch):
            while instance.id not in self._finished and (event := next(events, None)):
                if not event["type"].endswith(".late"):
                    self._follow(self._begun(event["instance"], instance), event)
            if finished := self._finished.pop(instance.id, None):
                yield self._verified(finished)
            elif instance.id in self._open or not self.results.part.on_demand:
                left = self._begun(instance.id, instance)
                yield self._verified(self._close(left, [_DIED if left.started else self._unstarted]))
        deque(self._lines, maxlen=0)

    def _of_instances(self, lines: Iterator[bytes], last: bytes) -> Iterator[bytes]:
        """The events of the run as a whole are taken on the way."""
        for last in lines:
            if _OF_AN_INSTANCE.match(last):
                yield last
            elif not self._take(from_json(last)):
                break
        self.results.ended = from_json(last)["time"]

    def _take(self, event: Event) -> bool:
        """Whether the run goes on after this event."""
        results, payload = self.results, event["payload"]
        match event["type"]:
            case "model.asked":
                results.model_calls += 1
            case "model.answered":
                results.input_tokens += payload["inputTokens"]
                results.output_tokens += payload["outputTokens"]
            case "plan.approved" | "plan.announced":
                plans = map(plan_from_version_1, payload["plans"]) if results.version == 1 else payload["plans"]
                self._plan = Plan.model_construct(plans=list(map(CasePlan.model_validate, plans)))
            case "browser.started":
                results.versions["browser"] = payload["name"]
            case "replay.saved":
                results.replay_note = Text(**payload)
            case "recording.started" | "recording.finished":  # A video is finished after its instance.
                instance = payload.pop("of")
                self._videos[instance] = Recording.model_validate(payload)
            case "run.finished":
                results.complete = payload["complete"]
                self._unstarted = Finding.model_validate(payload["unstarted"] or _NEVER_REACHED)
                return False
        return True

    def _begun(self, id: str, likely: Instance) -> InstanceResult:
        if id not in self._open:
            self._open[id] = instance = result_for(likely if id == likely.id else self.results.batch.instance(id))
            self._lay_out(instance)
        return self._open[id]

    def _lay_out(self, instance: InstanceResult) -> None:
        if plan := self._plan and self._plan.of(instance):
            plan.apply_to(instance)
        for check in instance.checks if self.results.version == 1 else ():
            check.assertion = None
        self._steps[instance.id] = {step.id: step for step in instance.steps}

    def _follow(self, instance: InstanceResult, event: Event) -> None:
        payload = event["payload"]
        match event["type"]:
            case "plan.revised":
                self._steps[instance.id][payload["id"]] = step = Step.model_validate(payload)
                insert_step(instance, step)
            case "instance.started":
                instance.started = instance.started or event["time"]
            case "instance.retried":
                settle(instance, list(map(Finding.model_validate, payload["findings"])))
                set_aside(instance)
                self._lay_out(instance)
            case "browser.opened":
                instance.browser = payload["name"]
            case "trace.saved":
                instance.traces.append(Evidence.model_validate(payload))
            case "replay.declined":
                instance.unrecorded = Text(**payload)
            case "instance.finished":
                instance.ended = instance.started and event["time"]
                findings = list(map(Finding.model_validate, payload["findings"]))
                self._finished[instance.id] = self._close(instance, findings)
            case kind if event.get("step"):
                self._change(self._steps[instance.id][event["step"]], kind.partition(".")[0], payload)

    def _close(self, instance: InstanceResult, findings: list[Finding]) -> InstanceResult:
        del self._open[instance.id], self._steps[instance.id]
        for step in instance.steps:
            if step.status == "RUNNING":
                step.status, step.reason = "ERROR", _DIED.reason
            elif step.status == "PENDING":
                step.status = "CANCELLED" if self._unstarted.status == "CANCELLED" else "BLOCKED"
        settle(instance, findings)
        return instance

    def _verified(self, instance: InstanceResult) -> InstanceResult:
        for evidence in instance.evidence:
            if fault := _fault(self._folder, evidence.path, evidence.sha256):
                raise UserError(fault)
        instance.recording = video = self._videos.get(instance.id)
        if video and video.path and (fault := _fault(self._folder, video.path, video.sha256)):
            instance.recording = Recording(state="failed", reason=fault)
        return instance

    def _change(self, step: Step, subject: str, payload: Event) -> None:
        match subject:
            case "step":
                vars(step).update(
                    field for field in vars(Step.model_validate(payload)).items() if field[0] not in STEP_PARTS
                )
            case "call":
                _put(step.calls, Call.model_validate(payload))
            case "operation":
                _put(step.operations, Operation.model_validate(payload))
            case "capture" | "observation":
                _put(step.captures, Capture.model_validate(payload))
            case "diagnosis":
                step.diagnosis = Diagnosis.model_validate(payload)
            case "check":
                _put(step.checks, Check.model_validate(payload))


def _put(parts: list[Part], part: Part) -> None:
    position = next((at for at in reversed(range(len(parts))) if parts[at].id == part.id), len(parts))
    parts[position : position + 1] = [part]
