"""An instance's status, computed from its records alone."""

import json
from collections.abc import Iterator, Sequence

from handrail.core.language import Text
from handrail.testing.assertions.expectations import DIFFERS
from handrail.testing.store.results import Attempt, Check, Finding, InstanceResult, Status, Step

_PRECEDENCE = ("SKIPPED", "ERROR", "FAIL", "CANCELLED", "BLOCKED", "INCONCLUSIVE", "FLAKY", "WARNING")
_LONGEST_VALUE = 300

_CHECK = Text("{text}: {reason}", "{text}：{reason}")
_VALUES = Text("Expected: {assertion}. Actual: {actual}.", "预期：{assertion}。实际：{actual}。")
_FLAKY = Text(
    "It passed only at attempt {number}. The first was {status}: {reason}",
    "它到第 {number} 次才通过。第一次为 {status}：{reason}",
)
_NOT_RUN = Text("It was never checked.", "从未检查。")
_NO_CHECKS = Text("There is no required check.", "没有任何必需的检查。")
_CANNOT_FAIL = Text(
    "The audit found no value that would fail it. Make the case stricter, or record it again.",
    "审计没有找到任何会使它失败的值。请把用例写得更严格，或重新录制。",
)
_UNFINISHED = Text("The step was never finished.", "该步骤未完成。")


def settle(instance: InstanceResult, further: Sequence[Finding] = ()) -> None:
    """`further` are findings that no step holds. For an instance that never started, they are the only ones."""
    findings = [*further, *(_findings(instance) if instance.started or not further else ())]
    if instance.attempts and _leading(findings) not in ("FAIL", "ERROR"):
        first = instance.attempts[0]
        reason = _FLAKY.format(number=len(instance.attempts) + 1, status=first.status, reason=first.issues[0].reason)
        findings += [Finding(status="FLAKY", reason=reason)] if _leading(findings) == "PASS" else first.issues[:1]
    instance.issues = sorted(findings, key=lambda finding: _PRECEDENCE.index(finding.status))
    instance.status = _leading(findings)


def set_aside(instance: InstanceResult) -> None:
    """Keep a settled instance's steps as an earlier attempt."""
    instance.attempts.append(Attempt(status=instance.status, issues=instance.issues, steps=instance.steps))
    instance.status, instance.issues, instance.steps, instance.ended = "INCONCLUSIVE", [], [], None


def explanation(check: Check) -> Text:
    """Why it did not pass, with the values that were compared."""
    if check.status != "FAIL" or not check.assertion:
        return check.reason or _NOT_RUN
    actual = json.dumps(check.actual, ensure_ascii=False)
    actual = actual if len(actual) <= _LONGEST_VALUE else f"{actual[:_LONGEST_VALUE]}…"
    values = _VALUES.format(assertion=check.assertion, actual=actual)
    return Text.lines(values, check.reason, separator=" ") if check.reason and check.reason != DIFFERS else values


def status_of(instance: InstanceResult) -> Status:
    """As its steps stand."""
    return _leading(list(_findings(instance)))


def _leading(findings: Sequence[Finding]) -> Status:
    leading = min(findings, key=lambda finding: _PRECEDENCE.index(finding.status)).status if findings else "WARNING"
    return "PASS" if leading == "WARNING" else leading


def _findings(instance: InstanceResult) -> Iterator[Finding]:
    for step in instance.steps:
        # A step that was passed over has its cause in an earlier one.
        if step.started and step.status in ("ERROR", "CANCELLED", "BLOCKED"):
            status = "ERROR" if step.phase == "cleanup" else step.status
            yield Finding(
                status="WARNING" if is_optional(step) else status, step=step.id, reason=step.reason or _UNFINISHED
            )
        elif step.status in ("PENDING", "RUNNING"):
            yield Finding(status="INCONCLUSIVE", step=step.id, reason=_UNFINISHED)
        if step.status != "SKIPPED":
            yield from (_about(step, check) for check in step.checks if check.status != "PASS")
        for check in (check for check in step.checks if check.audit == "missed"):
            reason = _CHECK.format(text=check.text, reason=_CANNOT_FAIL)
            yield Finding(status="INCONCLUSIVE" if check.required else "WARNING", step=step.id, reason=reason)
    if not any(check.required for step in instance.steps if step.phase == "business" for check in step.checks):
        yield Finding(status="INCONCLUSIVE", reason=_NO_CHECKS)


def is_optional(step: Step) -> bool:
    return bool(step.addition) and not any(check.required for check in step.checks)


def _about(step: Step, check: Check) -> Finding:
    reason = _CHECK.format(text=check.text, reason=explanation(check))
    finding = Finding(status="INCONCLUSIVE", step=step.id, reason=reason)
    if not check.required:
        finding.status = "WARNING"
    elif check.status == "ERROR" or (step.phase == "cleanup" and check.status != "NOT_RUN"):
        finding.status = "ERROR"
    elif check.status == "FAIL":
        finding.status = "BLOCKED" if step.phase == "setup" else "FAIL"
    return finding
