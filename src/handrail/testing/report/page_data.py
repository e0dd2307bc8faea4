"""What the page's scripts read: a summary of the run at once, and an instance's detail when it is chosen."""

from pathlib import Path
from typing import Any

from handrail.testing.report.actual_steps import Record
from handrail.testing.report.attachments import Attachments
from handrail.testing.report.summary import one_line, seconds_of, title_of
from handrail.testing.store.results import InstanceResult, Results, Step


def run_summary(
    results: Results, export: dict[str, Any], attachments: Attachments, folder: Path, suffix: str
) -> dict[str, Any]:
    return {
        **results.stored(without={"instances", "batch"}),
        **results.batch.stored(without={"rows"}),
        "rows": [one_line(", ".join(row.values.values()), 120) for row in results.batch.rows],
        "seconds": seconds_of(results),
        "evidence": attachments.counts(),
        "export": {**export, "instances": []},
        "suffix": suffix,
        "inputs": [name for name in ("plan.json", "input.json", "events.jsonl") if (folder / name).is_file()],
    }


def instance_detail(instance: InstanceResult, record: Record) -> dict[str, Any]:
    return {
        "record": record,
        "approach": instance.approach,
        "started": instance.started,
        "issues": [issue.stored() for issue in instance.issues],
        "steps": [_step(step) for step in instance.steps],
        "unrecorded": instance.unrecorded and {"en": instance.unrecorded.en, "zh": instance.unrecorded.zh},
        "recording": instance.recording and instance.recording.stored(),
        "browser": instance.browser,
        "traces": [trace.path for trace in instance.traces],
        "attempts": [
            {
                "issues": [issue.stored() for issue in attempt.issues],
                "diagnoses": [step.diagnosis.stored() for step in attempt.steps if step.diagnosis],
            }
            for attempt in instance.attempts
        ],
    }


def instance_entry(instance: InstanceResult) -> dict[str, Any]:
    reason = instance.issues[0].reason if instance.issues else None
    return {
        "id": instance.id,
        "name": one_line(title_of(instance), 200),
        **instance.model_dump(include={"place", "tags"}, exclude_defaults=True),
        "case": instance.case,
        "row": instance.row,
        "status": instance.status,
        "seconds": seconds_of(instance),
        "reason": reason and {"en": one_line(reason.en, 200), "zh": one_line(reason.zh, 200)},
    }


def _step(step: Step) -> dict[str, Any]:
    """Its operations and evaluated checks are in the record already."""
    return {
        **step.stored(without={"operations", "checks"}),
        "outcome": step.outcome,
        "seconds": seconds_of(step),
        "notRun": [check.stored() for check in step.checks if check.status == "NOT_RUN"],
    }
