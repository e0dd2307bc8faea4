"""What the model is told: the task, the current step, and what it has read."""

import json

from pydantic import JsonValue

from handrail.testing.assertions.values import json_type
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.run import Run
from handrail.testing.store.results import Check, InstanceResult, Step

_ROWS_SHOWN = 30
_LONGEST_VALUE = 2500
_DULL_HEADERS = {
    "access-control-expose-headers", "cache-control", "connection", "content-length", "date", "keep-alive", "server",
    "transfer-encoding", "vary", "x-content-type-options", "x-frame-options",
}  # fmt: skip


def task(run: Run) -> str:
    batch = run.batch
    lines = [run.results.command.partition("\n")[0], "Plan this test, and submit the plan with test_submit_plan."]
    lines.append(setting(run))
    unplanned = run.unplanned
    for number in dict.fromkeys(instance.case for instance in unplanned):
        lines += ["", f"Case c{number}:", batch.cases[number - 1].text]
    if rows := sorted({instance.row for instance in unplanned if instance.row}):
        lines += [
            "",
            f"Each case runs once for each of {len(rows)} data rows. One plan with the placeholders serves all,",
            "and you then carry it out for each row.",
        ]
        lines += [f"r{n}: {_json(run.vault.redact({**batch.rows[n - 1].values}))}" for n in rows[:_ROWS_SHOWN]]
    lines += [f"\nThe person has since said: {words}" for words in run.amendments]
    return run.vault.hide("\n".join(lines))


def setting(run: Run) -> str:
    base, background = run.settings.base_url, run.batch.background
    lines = ["Write all that the person reads in the language of their case's sentences."]
    lines += [f"Unless a case says otherwise, the application is at {base}"] if base else []
    if background:
        lines += ["", "Background for every case:", background]
    return run.vault.hide("\n".join(lines))


def position(instance_run: InstanceRun, *, in_full: bool) -> str:
    """The current step. `in_full` adds the instance's task and its further steps."""
    run, instance, step = instance_run.run, instance_run.instance, instance_run.step
    lines = []
    if in_full:
        lines += [f"Instance {instance.id}, with a fresh browser if it needs one: {instance.text}"]
        if instance.params:
            lines.append(f"Its data: {_json(run.vault.redact({**instance.params}))}")
        lines += [f"Origins: {', '.join(run.origins(instance)) or 'none is known'}"]
    lines += [f"Current step: {_step(step)}"]
    later = [other for other in instance.steps if other.status == "PENDING"]
    lines += [f"Then {_step(upcoming)}" for upcoming in (later if in_full else ())]
    return run.vault.hide("\n".join(lines))


def state(instance_run: InstanceRun) -> str:
    step = instance_run.step
    lines = [position(instance_run, in_full=True), f"Phase: {step.phase}. Defined as: {step.kind or 'not yet'}."]
    lines += [f"Check {check.id} is bound to {check.binding.actual}." for check in step.checks if check.binding]
    for (step_id, output), observation in instance_run.observations.items():
        is_hidden = step_id == step.id and instance_run.hides_replies and observation.capture.kind == "http"
        lines.append(
            f"Observed {step_id}.{output}: {observed(instance_run.run, observation.value, only_shape=is_hidden)[:300]}"
        )
    todo = "define it" if not step.kind else "act, and capture for each check"
    return "\n".join([*lines, f"Next: {todo}, then finish the step."])


def observed(run: Run, value: JsonValue, *, only_shape: bool) -> str:
    if isinstance(value, dict) and isinstance(headers := value.get("headers"), dict):
        value = {**value, "headers": {name: header for name, header in headers.items() if name not in _DULL_HEADERS}}
    value = run.vault.redact(_with_lists_cut(value))
    text = _json(_shape(value) if only_shape else value)
    return f"{text[:_LONGEST_VALUE]}… (cut)" if len(text) > _LONGEST_VALUE else text


def outcome(run: Run, instance: InstanceResult, step: Step) -> str:
    lines = [f"{step.id} is {'done' if step.status == 'SUCCEEDED' else step.status}."]
    for check in step.checks:
        line = f"Check {check.id}: {check.status}"
        if check.reason and check.status != "PASS":
            line += f" (actual {_json(check.actual)[:200]}; {check.reason.en})"
        lines.append(line)
    if instance.ended:
        lines.append(f"Instance {instance.id}: {instance.status}.")
    return run.vault.hide(" ".join(lines))


def _step(step: Step) -> str:
    checks = "".join(f"\n  check {check.id}: {_check(check)}" for check in step.checks)
    return f"{step.id}{' (clean-up)' if step.phase == 'cleanup' else ''}: {step.text}{checks}"


def _check(check: Check) -> str:
    assert check.planned
    assert check.assertion
    if check.planned.comparator == "unobservable":
        return f"{check.text} (cannot be observed: capture nothing for it)"
    if check.inferred:
        return f"{check.text} (inferred: see the page first, then capture with `evidence`)"
    earlier = " (capture that reading in time, and name it in `expected_from`)" if check.planned.compared_with else ""
    return f"{check.assertion.en}{earlier}"


def _with_lists_cut(value: JsonValue) -> JsonValue:
    """Drops the items that lie beyond what is shown, so that they need not be redacted."""
    if isinstance(value, dict):
        return {key: _with_lists_cut(item) for key, item in value.items()}
    return list(map(_with_lists_cut, value[: _LONGEST_VALUE // 2])) if isinstance(value, list) else value


def _shape(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _shape(item) for key, item in value.items()}
    return list(map(_shape, value[:1])) if isinstance(value, list) else json_type(value)


def _json(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
