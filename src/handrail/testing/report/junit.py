"""JUnit XML, in which nothing but PASS looks like a pass."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from handrail.core.language import Language
from handrail.testing.report import words
from handrail.testing.report.spool import Spool
from handrail.testing.report.summary import seconds_of, title_of
from handrail.testing.store.results import Check, InstanceResult, Results, Status

_OUTCOMES: dict[Status, str] = {"FAIL": "failure", "SKIPPED": "skipped"}
# XML 1.0 cannot hold these, not even as character references.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Junit:
    def __init__(self, results: Results, folder: Path) -> None:
        self._results = results
        self._cases = Spool(folder)
        self._outcomes: Counter[str] = Counter()

    def add(self, instance: InstanceResult) -> None:
        self._add(_case(instance, self._results.language))

    def xml(self) -> Iterator[bytes]:
        results, outcomes = self._results, self._outcomes
        if not results.complete:
            self._add(_incomplete(results.language))
        totals = (
            f'tests="{outcomes["testcase"]}" failures="{outcomes["failure"]}" errors="{outcomes["error"]}" '
            f'skipped="{outcomes["skipped"]}" time="{seconds_of(results) or 0:.3f}"'
        )
        yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="handrail" {totals}>\n'.encode()
        yield f'  <testsuite name="{escape(results.id)}" {totals} timestamp="{escape(results.started)}">\n'.encode()
        yield from self._cases
        yield b"  </testsuite>\n</testsuites>\n"

    def _add(self, case: Element) -> None:
        self._outcomes.update(element.tag for element in case.iter())
        indent(case, level=2)
        text = _FORBIDDEN.sub(lambda found: f"\\u{ord(found[0]):04x}", tostring(case, encoding="unicode"))
        self._cases.add(f"    {text}\n".encode())


def _case(instance: InstanceResult, language: Language) -> Element:
    file, _, id = (instance.place or instance.id).rpartition("::")
    case = Element(
        "testcase",
        {"file": file} if file else {},
        classname=file or f"handrail.case{instance.case}",
        name=f"{id} {title_of(instance)}",
        time=f"{seconds_of(instance) or 0:.3f}",
    )
    if instance.tags:
        properties = SubElement(case, "properties")
        properties.extend(Element("property", name="tag", value=tag) for tag in instance.tags)
    findings = [
        " ".join(filter(None, [issue.status, issue.step])) + f": {issue.reason.of(language)}"
        for issue in instance.issues
    ]
    for attempt in instance.attempts:
        # As Maven's Surefire writes them, which Jenkins and others read.
        tag = ("flaky" if instance.status == "FLAKY" else "rerun") + (
            "Failure" if attempt.status == "FAIL" else "Error"
        )
        SubElement(case, tag, type=attempt.status, message=attempt.issues[0].reason.of(language))
    if instance.status not in ("PASS", "FLAKY"):
        message = instance.issues[0].reason.of(language) if instance.issues else instance.status
        outcome = SubElement(case, _OUTCOMES.get(instance.status, "error"), type=instance.status, message=message)
        outcome.text = "\n".join(findings)
    warnings = findings if instance.status in ("PASS", "FLAKY") else []
    lines = [instance.task, *filter(None, [instance.browser]), "", *_steps(instance, language), *warnings]
    SubElement(case, "system-out").text = "\n".join(
        lines + [f"[[ATTACHMENT|{trace.path}]]" for trace in instance.traces]
    )
    return case


def _incomplete(language: Language) -> Element:
    """Without it, a run that died after its last instance passed would turn a CI server green."""
    case = Element("testcase", classname="handrail.run", name=words.RUN_INCOMPLETE.of(language), time="0.000")
    SubElement(case, "error", type="INCOMPLETE", message=words.RUN_INCOMPLETE_WHY.of(language))
    return case


def _steps(instance: InstanceResult, language: Language) -> Iterator[str]:
    for step in instance.steps:
        yield f"{step.id} {step.status}: {step.text}"
        for check in step.checks:
            yield f"  {step.id}.{check.id} {check.status}: {check.text}{_operands(check, language)}"
            if check.assertion:
                yield f"    {check.assertion.of(language)}"
        if diagnosis := step.diagnosis:
            yield from (f"  {line}" for line in (*diagnosis.console, *diagnosis.requests))
            if diagnosis.screenshot:
                yield f"[[ATTACHMENT|{diagnosis.screenshot.path}]]"


def _operands(check: Check, language: Language) -> str:
    if not check.binding or check.status not in ("PASS", "FAIL"):
        return ""
    actual, expected = (json.dumps(value, ensure_ascii=False) for value in (check.actual, check.expected))
    said = words.OPERANDS.of(language).format(actual=actual, comparator=check.binding.comparator, expected=expected)
    return f" ({said})"
