"""The second reading of an instance that a model has driven: where each value was read, and what was done."""

import json
from typing import Any

from handrail.core.language import Text
from handrail.testing.assertions.observations import Reference
from handrail.testing.assertions.values import as_text
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.reading.places import described
from handrail.testing.reading.reader import UNREAD, SecondReader
from handrail.testing.store.results import Check, Finding, Operation, Step

_LONGEST_VALUE = 600
_LONGEST_REPLY = 1500

_TOLD = ("request", "element", "appeared_after", "was_there_before", "notices_after_the_action")

_ELSEWHERE = Text("The second reader does not accept what was read: {reading}", "复核不认可读取到的内容：{reading}")
_OPPOSITE = Text("The second reader finds that it did not happen: {reading}", "复核认为它并未发生：{reading}")
_UNDONE = Text(
    "The second reader finds that the steps were not carried out: {reading}", "复核认为步骤没有照做：{reading}"
)


async def read_run(reader: SecondReader, instance_run: InstanceRun) -> list[Finding]:
    """It lowers the checks that the reader does not accept, and returns what concerns no check."""
    instance, pages = instance_run.instance, dict[str, str]()
    passed = {f"{step.id}.{check.id}": (step, check) for step in instance.steps for check in _passed(step)}
    steps = [
        {
            "id": step.id,
            "action": step.text,
            "done": [
                _done(operation, instance_run.contexts.get(operation.id, ""))
                for operation in step.operations
                if operation.state == "succeeded"
            ],
            "checks": [_shown(instance_run, step, check, pages) for check in _passed(step)],
        }
        for step in instance.steps
    ]
    question = {
        "id": instance.id,
        "case": instance_run.run.words(instance),
        "steps": steps,
        "pages": {name: page.splitlines() for page, name in pages.items()},
    }
    answers = await reader.answers("run", instance_run.generalised(question), [*passed, instance.id])
    for name, (step, check) in passed.items():
        if not answers:
            instance_run.lower(step, check, "INCONCLUSIVE", UNREAD)
        elif answers[name].verdict == "opposite" and check.inferred:
            instance_run.lower(step, check, "FAIL", _OPPOSITE.format(reading=answers[name].reading))
        elif not answers[name].agrees:
            instance_run.lower(step, check, "INCONCLUSIVE", _ELSEWHERE.format(reading=answers[name].reading))
    if answers and not (whole := answers[instance.id]).agrees:
        return [Finding(status="INCONCLUSIVE", reason=_UNDONE.format(reading=whole.reading))]
    return []


def _passed(step: Step) -> list[Check]:
    return [check for check in step.checks if check.status == "PASS"]


def _done(operation: Operation, context: str) -> dict[str, Any]:
    given = operation.template or operation.input
    inputs = {key: value for key, value in given.items() if key != "target"} if isinstance(given, dict) else {}
    element = operation.element
    told = {"on": element and f'{element.role} "{element.name}"', "next_to": context, "outcome": operation.outcome}
    return {"action": operation.action, **{key: value for key, value in told.items() if value}, **inputs}


def _shown(instance_run: InstanceRun, step: Step, check: Check, pages: dict[str, str]) -> dict[str, Any]:
    assert check.binding
    assert check.assertion
    shown: dict[str, Any] = {"id": f"{step.id}.{check.id}", "quote": check.text, "assertion": check.assertion.en}
    for side, text, value in (
        ("read", check.binding.actual, check.actual),
        ("compared_with", check.binding.expected_from, check.expected),
    ):
        if text:
            place = _place(instance_run, Reference.parse(text, step.id), pages, is_inferred=check.inferred)
            shown[side] = place | {"value": as_text(value)[:_LONGEST_VALUE]}
    return shown | ({"inferred": True} if check.inferred else {})


def _place(
    instance_run: InstanceRun, reference: Reference, pages: dict[str, str], *, is_inferred: bool
) -> dict[str, Any]:
    noted = instance_run.places[reference.key]
    place = {"in_step": reference.step, "what": described(noted)} | {key: noted[key] for key in _TOLD if key in noted}
    if page := noted.get("page"):
        place["page"] = pages.setdefault(page, f"page {len(pages) + 1}")
    if reference.path:
        place["path"] = ".".join(reference.path)
    if is_inferred and isinstance(reply := instance_run.observations[reference.key].value, dict):
        told = instance_run.run.vault.redact({key: value for key, value in reply.items() if key != "headers"})
        place["reply"] = json.dumps(told, ensure_ascii=False)[:_LONGEST_REPLY]
    return place
