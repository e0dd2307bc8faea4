"""`handrail doctor`."""

import json
from typing import Annotated

import typer

from handrail.cli.terminal import AsJson, DshHome, say
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.places import STORES, find_dsh_home

_NO_FEATURE = Text("The features are: {features}", "可用的功能有：{features}")
_LINE = Text.plain("{mark} {name}: {detail}")
_FIX = Text("     Fix: {fix}", "     解决办法：{fix}")


def doctor(
    feature: Annotated[str | None, typer.Argument(help="Only the checks that this feature needs.")] = None,
    as_json: AsJson = False,
    dsh_home: DshHome = None,
) -> None:
    """Prove that the gate is live, check each dependency, and name each fix. Exits 1 if anything fails."""
    from handrail.cli.diagnosis import diagnose

    if feature not in (None, *STORES):
        raise UserError(_NO_FEATURE.format(features=", ".join(STORES)))
    if feature == "desktop":
        from handrail.cli.doctor_desktop import self_check

        raise typer.Exit(0 if self_check(find_dsh_home(dsh_home)) else 1)
    steps = list(diagnose(find_dsh_home(dsh_home), feature))
    healthy = all(step.ok or step.optional for step in steps)
    if as_json:
        language = system_language()
        rows = [
            {"name": one.name, "ok": one.ok, "detail": one.detail.of(language), "fix": one.fix and one.fix.of(language)}
            for one in steps
        ]
        say(json.dumps({"ok": healthy, "steps": rows}, indent=2, ensure_ascii=False))
    else:
        for step in steps:
            mark = "ok  " if step.ok else "note" if step.optional else "FAIL"
            say(_LINE.format(mark=mark, name=step.name, detail=step.detail))
            if step.fix:
                say(_FIX.format(fix=step.fix))
    raise typer.Exit(0 if healthy else 1)
