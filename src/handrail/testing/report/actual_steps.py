"""The record of what was really done: every operation and every evaluated check, with retries and failures."""

from collections.abc import Collection
from typing import Any, Literal

from handrail.core.language import Language
from handrail.testing.report import words
from handrail.testing.report.order import in_order, observations_of
from handrail.testing.report.summary import title_of
from handrail.testing.store.results import Check, CheckStatus, InstanceResult, Operation, Phase, Results, Step

VERSION = 1

Rating = Literal["COMPLETE", "PARTIAL", "NOT_RECORDED"]
Record = dict[str, Any]
"""One instance in `actual-steps.json`."""
_Row = dict[str, Any]

_LISTS: dict[Phase, str] = {"setup": "setup", "business": "steps", "cleanup": "cleanup"}
# A row's state says whether the comparison could be made, and its result how that came out.
_CHECK_STATES: dict[CheckStatus, str] = {
    "PASS": "succeeded",
    "FAIL": "succeeded",
    "ERROR": "error",
    "INCONCLUSIVE": "unknown",
}


def heading(results: Results, ratings: Collection[Rating]) -> dict[str, Any]:
    """What stands in `actual-steps.json` before the instances that have these ratings."""
    return {
        "version": VERSION,
        "kind": "actual-steps",
        "run": results.id,
        "runComplete": results.complete,
        "rating": next((rating for rating in ("PARTIAL", "COMPLETE") if rating in ratings), "NOT_RECORDED"),
    }


def record_of(instance: InstanceResult, language: Language) -> Record:
    lists: dict[str, list[_Row]] = {name: [] for name in (*_LISTS.values(), "unsent")}
    observations = observations_of(instance)
    for step in instance.steps:
        rows = lists[_LISTS[step.phase]]
        for item in in_order(step, observations):
            if isinstance(item, Check):
                if item.status != "NOT_RUN":
                    rows.append(_check_row(len(rows) + 1, step, item))
            elif item.state == "unsent":
                lists["unsent"].append(_operation_row(None, step, item, language))
            else:
                rows.append(_operation_row(len(rows) + 1, step, item, language))
    return {
        "id": instance.id,
        "name": title_of(instance),
        "case": instance.case,
        "row": instance.row,
        "params": instance.params,
        "background": instance.background,
        "text": instance.text,
        "status": instance.status,
        "rating": _rating(instance),
        **lists,
    }


def _rating(instance: InstanceResult) -> Rating:
    states = {operation.state for step in instance.steps for operation in step.operations} - {"unsent"}
    if "unknown" in states:
        return "PARTIAL"
    return "COMPLETE" if states or any(check.status != "NOT_RUN" for check in instance.checks) else "NOT_RECORDED"


def _operation_row(number: int | None, step: Step, operation: Operation, language: Language) -> _Row:
    return {
        "number": number,
        "type": "operation",
        "step": step.id,
        "plannedStep": step.text,
        **operation.stored(),
        "expectation": words.TO_BE_SUPPLIED.of(language),
    }


def _check_row(number: int, step: Step, check: Check) -> _Row:
    stored = check.stored()
    return {
        "number": number,
        "type": "check",
        "step": step.id,
        "plannedStep": step.text,
        "id": check.id,
        "call": check.binding.call if check.binding else None,
        "description": check.text,
        "input": stored["binding"],
        "state": _CHECK_STATES[check.status],
        "expectation": check.text,
        "result": check.status,
        **{
            key: stored[key]
            for key in ("assertion", "inferred", "required", "actual", "expected", "reason", "evidence", "audit")
        },
    }
