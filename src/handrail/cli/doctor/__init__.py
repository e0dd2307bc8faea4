"""`handrail doctor`."""

import json
import sys
from itertools import chain, groupby
from pathlib import Path

import click

from handrail.cli.options import flag, with_dsh_home, with_json
from handrail.cli.terminal import say
from handrail.core.checks import Check
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.places import STORES, find_dsh_home

_NO_FEATURE = Text("The features are: {features}", "可用的功能有：{features}")
_LINE = Text.plain("{mark} {name}: {detail}")
_WRITTEN = Text(
    "Wrote {file}. Nothing was sent. Read it, and attach it to your bug report.",
    "已写入 {file}，没有发送任何内容。请先查看，再把它附在问题反馈中。",
)
_FIX = Text("     Fix: {fix}", "     解决办法：{fix}")


@click.command()
@click.argument("feature", required=False, help="Only the checks that this feature needs.")
@flag("--report", help="Also run harmless self-tests, and write a redacted file to attach to a bug.")
@with_json
@with_dsh_home
def doctor(*, feature: str | None, report: bool, as_json: bool, dsh_home: Path | None) -> None:
    """Prove that the gate is live, check each dependency, and name each fix. Exits 1 if anything fails."""
    from handrail.cli.doctor.diagnosis import diagnose

    if feature not in (None, *STORES):
        raise UserError(_NO_FEATURE.format(features=", ".join(STORES)))
    if feature == "desktop" and not report:
        from handrail.cli.doctor.desktop import self_check

        sys.exit(0 if self_check(find_dsh_home(dsh_home)) else 1)
    home, language, healthy, rows, taken = find_dsh_home(dsh_home), system_language(), True, [], []
    findings = diagnose(home, feature)
    if report:
        from handrail.cli.doctor.self_tests import self_tests

        findings = chain(findings, (("self-test", step) for step in self_tests(home)))
    for part, steps in groupby(findings, key=lambda pair: pair[0]):
        if not as_json:
            say(f"[{part}]")
        for _, step in steps:
            taken.append((part, step))
            healthy &= step.ok or step.optional
            said = {"detail": step.detail.of(language), "fix": step.fix and step.fix.of(language)}
            rows.append({"feature": part, "name": step.name, "ok": step.ok, **said})
            if not as_json:
                _show(step)
    result = {"ok": healthy, "steps": rows}
    if report:
        from handrail.cli.doctor.report import write_report

        result["report"] = str(write_report(home, taken))
    if as_json:
        say(json.dumps(result, indent=2, ensure_ascii=False))
    elif report:
        say(_WRITTEN.format(file=result["report"]))
    sys.exit(0 if healthy else 1)


def _show(step: Check) -> None:
    mark = "ok  " if step.ok else "note" if step.optional else "FAIL"
    say(_LINE.format(mark=mark, name=step.name, detail=step.detail))
    if step.fix:
        say(_FIX.format(fix=step.fix))
