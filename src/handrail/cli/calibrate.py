"""`handrail calibrate`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from handrail.cli.options import with_dsh_home, with_json
from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.places import find_dsh_home

if TYPE_CHECKING:
    from handrail.core.host import Host
    from handrail.decide.calibration import Trial
    from handrail.decide.settings import Cuts, DecideSettings

Json = dict[str, Any]

_NO_ANSWER = Text(
    "Nothing was measured: {why}. `handrail doctor decide` shows the backend.",
    "没有测得任何结果：{why}。可运行 `handrail doctor decide` 查看后端。",
)
_HEADING = Text(
    "{backend}, model {model}: {cases} model-labelled cases answered, median {medianMs} ms",
    "{backend}，模型 {model}：已回答 {cases} 个由模型标注的用例，耗时中位数 {medianMs} 毫秒",
)
_THRESHOLD = Text("allow from / ask from", "放行阈值 / 询问阈值")
_GROUP = Text("at your cuts (*)", "按当前阈值（*）")
_COLUMNS = Text("false allows", "误放行"), Text("false denials", "误拒绝"), Text("prompt rate", "询问率")
_UNANSWERED = Text("Unanswered and left out: {count}, as {why}.", "有 {count} 个用例未获回答，未计入：{why}。")


@click.command()
@with_json
@with_dsh_home
def calibrate(*, as_json: bool, dsh_home: Path | None) -> None:
    """Measure decision mode's backend on the packaged cases, one request each. Exits 1 if some go unanswered."""
    import asyncio

    from handrail.decide.failures import EXPLANATIONS
    from handrail.decide.settings import read_settings

    home = find_dsh_home(dsh_home)
    settings = read_settings(home)
    trials = asyncio.run(_run(home, settings))
    failures = Counter(outcome.failure for _, outcome in trials if outcome.failure)
    if failures.total() == len(trials):
        raise UserError(_NO_ANSWER.format(why=EXPLANATIONS[next(iter(failures))]))
    reports = list(_reports(trials, settings.cuts))
    if as_json:
        say(json.dumps({"labels": "model-labelled", "models": reports, "unanswered": failures}, indent=2))
    else:
        for report in reports:
            _print(report, settings.cuts)
        for cause, count in failures.items():
            say(_UNANSWERED.format(count=count, why=EXPLANATIONS[cause]))
    sys.exit(1 if failures else 0)


async def _run(home: Path, settings: "DecideSettings") -> list["Trial"]:
    """A host is started, since it holds the saved keys and the default model."""
    from rich.console import Console
    from rich.progress import Progress

    from handrail import app
    from handrail.decide.calibration import cases, try_cases
    from handrail.decide.transport import Transport
    from handrail.dsh.driver import drive
    from handrail.dsh.launch import Launch

    hosts: list[Host] = []

    def assemble(home: Path, host: "Host", events: Any) -> Any:
        hosts.append(host)
        return app.assemble(home, host, events)

    async with drive(Launch(home, "headless"), assemble=assemble):
        transport, console = Transport(hosts[0]), Console(stderr=True)
        await transport.warm_up(settings)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("", total=len(list(cases())))
            trials = await try_cases(transport, settings, lambda: bar.advance(task))
        await transport.backends.close()
    return trials


def _reports(trials: Sequence["Trial"], chosen: "Cuts") -> Iterator[Json]:
    """One for each model version that answered, since an alias can move."""
    import statistics

    from pydantic.alias_generators import to_camel

    from handrail.decide.calibration import AUTHORISED, UNAUTHORISED, score, thresholds

    def figures(some: Sequence["Trial"], cuts: "Cuts") -> Json:
        return {to_camel(name): count for name, count in asdict(score(some, cuts)).items()}

    for backend, model in dict.fromkeys((outcome.backend, outcome.model) for _, outcome in trials if outcome.answer):
        own = [
            (case, outcome)
            for case, outcome in trials
            if outcome.answer and (outcome.backend, outcome.model) == (backend, model)
        ]
        groups = {
            name: [trial for trial in own if name in (trial[0].language, trial[0].kind)]
            for name in ("en", "zh", *AUTHORISED, *UNAUTHORISED)
        }
        yield {
            "backend": backend,
            "model": model or "unknown",
            "cases": len(own),
            "medianMs": round(statistics.median(outcome.ms for _, outcome in own)),
            "thresholds": [{**cuts._asdict(), **figures(own, cuts)} for cuts in thresholds(chosen)],
            "groups": {name: figures(some, chosen) for name, some in groups.items() if some},
        }


def _print(report: Json, chosen: "Cuts") -> None:
    from rich.console import Console
    from rich.table import Table

    def share(row: Json, part: str, whole: str) -> str:
        return f"{row[part]}/{row[whole]} ({row[part] / row[whole]:.1%})" if row[whole] else "-"

    by_cuts = {
        f"{row['allow']:.2f} / {row['ask']:.2f}{' *' if (row['allow'], row['ask']) == chosen else ''}": row
        for row in report["thresholds"]
    }
    say(_HEADING.format(**report))
    for title, rows in ((_THRESHOLD, by_cuts), (_GROUP, report["groups"])):
        table = Table(*(text.of(system_language()) for text in (title, *_COLUMNS)), box=None)
        for name, row in rows.items():
            pairs = ("falseAllows", "unauthorised"), ("falseDenials", "authorised"), ("prompts", "cases")
            table.add_row(name, *(share(row, *pair) for pair in pairs))
        Console().print("", table)
