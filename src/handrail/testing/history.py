"""From a run's ledger to its results and reports. A run that has just ended takes the same way as a rebuild."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import TypeVar

from handrail.core.errors import UserError
from handrail.core.files import write_atomically
from handrail.core.language import Text
from handrail.testing.ledger import LEDGER, Event, damaged, read_events
from handrail.testing.plan import Plan
from handrail.testing.results import Call, Capture, Check, Finding, InstanceResult, Operation, Recording, Results, Step
from handrail.testing.statuses import settle

Part = TypeVar("Part", Call, Operation, Capture, Check)

STEP_PARTS = {"checks", "calls", "operations", "captures"}
"""These have events of their own, so that no event repeats a whole step."""

_DIED = Finding(status="ERROR", reason=Text("The process ended while this was running.", "运行期间进程已终止。"))
_NEVER_REACHED = Finding(
    status="BLOCKED", reason=Text("The process ended before this began.", "尚未开始，进程就已终止。")
)
_ALTERED = Text("{file} is missing or does not match its recorded hash.", "{file} 缺失，或与记录的哈希不符。")


def publish(folder: Path, suffix: str = "") -> tuple[Results, Path]:
    """Write the results and the reports, and return the former and the HTML's path."""
    from handrail.testing.report import write_reports

    results = read_results(folder)
    write_json(folder / f"results{suffix}.json", results.stored())
    return results, write_reports(results, folder, suffix)


def write_json(file: Path, value: object) -> None:
    write_atomically(file, json.dumps(value, ensure_ascii=False, indent=1).encode())


def read_results(folder: Path) -> Results:
    events = read_events(folder)
    if (first := next(events, None)) is None:
        raise damaged(folder / LEDGER, 1)
    history = _History(Results.model_validate(first["payload"]))
    for event in events:
        history.take(event)
    results = history.close()
    captures = (capture for instance in results.instances for step in instance.steps for capture in step.captures)
    for path, digest in {one.path: one.sha256 for capture in captures for one in capture.evidence}.items():
        if fault := _fault(folder, path, digest):
            raise UserError(fault)
    for instance in results.instances:
        if (video := instance.recording) and video.path and (fault := _fault(folder, video.path, video.sha256)):
            instance.recording = Recording(state="failed", reason=fault)
    return results


def digest_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _fault(folder: Path, path: str, digest: str | None) -> Text | None:
    file = folder / "evidence" / Path(path).name
    return None if file.is_file() and digest_of(file) == digest else _ALTERED.format(file=file)


def instances_of(results: Results) -> list[InstanceResult]:
    return [InstanceResult(**dict(instance)) for instance in results.batch.instances()]


def insert_step(instance: InstanceResult, step: Step) -> None:
    """After the step that it names, and after those already added there."""
    assert step.addition
    position = [one.id for one in instance.steps].index(step.addition.after) + 1
    while position < len(instance.steps) and instance.steps[position].addition:
        position += 1
    instance.steps.insert(position, step)


class _History:
    def __init__(self, results: Results) -> None:
        self._results = results
        results.instances, results.ended = instances_of(results), results.started
        self._instances = {instance.id: instance for instance in results.instances}
        self._steps: dict[tuple[str, str], Step] = {}
        self._further: defaultdict[str, list[Finding]] = defaultdict(list)
        self._unstarted = _NEVER_REACHED
        self._is_sealed = False

    def take(self, event: Event) -> None:
        if self._is_sealed:
            return
        results, payload = self._results, event["payload"]
        results.ended = event["time"]
        match event["type"].split("."):
            case ["model", "asked"]:
                results.model_calls += 1
            case [_, "late"]:
                return
            case ["plan", "approved" | "announced"]:
                Plan(plans=payload["plans"]).apply_to(results.instances)
            case ["plan", "revised"]:
                insert_step(self._instances[event["instance"]], Step.model_validate(payload))
            case ["instance", "started"]:
                self._instances[event["instance"]].started = event["time"]
            case ["instance", "finished"]:
                self._instances[event["instance"]].ended = event["time"]
                self._further[event["instance"]] += map(Finding.model_validate, payload["findings"])
            case ["recording", _]:
                self._instances[event["instance"]].recording = Recording.model_validate(payload)
            case ["run", "finished"]:
                self._is_sealed, results.complete = True, payload["complete"]
                self._unstarted = Finding.model_validate(payload["unstarted"] or _NEVER_REACHED)
            case [subject, _] if event.get("step"):
                self._change(self._step(event["instance"], event["step"]), subject, payload)

    def close(self) -> Results:
        for instance in self._results.instances:
            if not instance.started:
                self._further[instance.id].append(self._unstarted)
            elif not instance.ended:
                self._further[instance.id].append(_DIED)
            for step in instance.steps:
                if step.status == "RUNNING":
                    step.status, step.reason = "ERROR", _DIED.reason
                elif step.status == "PENDING":
                    step.status = "CANCELLED" if self._unstarted.status == "CANCELLED" else "BLOCKED"
            settle(instance, self._further[instance.id])
        return self._results

    def _step(self, instance: str, step: str) -> Step:
        if (instance, step) not in self._steps:
            self._steps |= {(instance, one.id): one for one in self._instances[instance].steps}
        return self._steps[instance, step]

    def _change(self, step: Step, subject: str, payload: Event) -> None:
        match subject:
            case "step":
                for name, value in Step.model_validate(payload):
                    if name not in STEP_PARTS:
                        setattr(step, name, value)
            case "call":
                _put(step.calls, Call.model_validate(payload))
            case "operation":
                _put(step.operations, Operation.model_validate(payload))
            case "capture" | "observation":
                _put(step.captures, Capture.model_validate(payload))
            case "check":
                _put(step.checks, Check.model_validate(payload))


def _put(parts: list[Part], part: Part) -> None:
    position = next((at for at in reversed(range(len(parts))) if parts[at].id == part.id), len(parts))
    parts[position : position + 1] = [part]
