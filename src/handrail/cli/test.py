"""`handrail test`, `report` and `release`."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from handrail.cli.options import PATH, flag, with_dsh_home, with_json
from handrail.cli.terminal import complain, confirm, say
from handrail.core.checks import missing_key
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.places import find_dsh_home

if TYPE_CHECKING:
    from handrail.api import Outcome, Suite

_EITHER = Text("Give either --strict or --record.", "--strict 与 --record 只能选一个。")
_ONE_FILE = Text(
    "--data and --export go with one case file. With several, each takes the .csv or .tsv of its own name.",
    "--data 和 --export 只能用于单个用例文件。有多个文件时，各自使用同名的 .csv 或 .tsv。",
)
_FILES = Text(
    "Files: {passed} passed, {others} did not pass, {left} not run.",
    "文件：{passed} 个通过，{others} 个未通过，{left} 个未运行。",
)
_EXISTS = Text("{file} exists. Delete it, or name another file.", "{file} 已存在。请删除它，或换一个文件名。")
_EXPORTED = Text("Exported. Run it with: pytest {file}", "已导出。运行方式：pytest {file}")
_STOPPED = Text("Stopped before the run began.", "测试尚未开始就已停止。")
_CLEAR = Text("Testing is not quarantined.", "测试环境没有被隔离。")
_CONFIRM = Text("Has its work stopped, and is the application in order?", "其工作是否已停止、被测应用是否已恢复？")
_UNCONFIRMED = Text(
    "Nothing was released. Confirm with --yes, or give a statement.", "未解除隔离。请用 --yes 确认，或提供解除声明。"
)
_RELEASED = Text("Released. Record: {record}", "已解除隔离。记录：{record}")


@click.command("test")
@click.argument("files", nargs=-1, required=True, type=PATH, help="Case files, or folders of them.")
@click.option("--data", type=PATH, help="A .csv or .tsv file. Each case runs for each row.")
@flag("--list", "only_list", help="Only show the instances.")
@click.option("--only", multiple=True, metavar="ID", help="A case or an instance, such as c2, c2r3 or TC-7.")
@click.option("--title", "titles", multiple=True, metavar="TEXT", help="The cases with this in their title.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="The cases with this tag.")
@flag("--strict", help="Only replay: ask no model and repair nothing.")
@flag("--record", help="Have the model do the cases afresh.")
@flag("--audit", help="Confirm that each check can fail.")
@click.option("--workers", type=click.IntRange(1, 16), default=1, help="Instances that run at once.")
@click.option("--shard", default="1/1", metavar="I/N", help="Only the I-th of every N instances.")
@click.option("--base-url", metavar="URL", help="The application that a case means if it names none.")
@click.option(
    "--browser-endpoint",
    envvar="HANDRAIL_BROWSER_ENDPOINT",
    show_envvar=True,
    metavar="URL",
    help="A Playwright server, as ws://HOST:PORT.",
)
@click.option("--export", type=PATH, help="Only write the recordings to this new pytest module.")
@with_json
@with_dsh_home
def run_tests(
    *,
    files: tuple[Path, ...],
    data: Path | None,
    only_list: bool,
    only: tuple[str, ...],
    titles: tuple[str, ...],
    tags: tuple[str, ...],
    strict: bool,
    record: bool,
    audit: bool,
    workers: int,
    shard: str,
    base_url: str | None,
    browser_endpoint: str | None,
    export: Path | None,
    as_json: bool,
    dsh_home: Path | None,
) -> None:
    """Run test cases, from their recordings if they have any. Exits 0 if all pass, 1 if any fails, and 3 otherwise."""
    if strict and record:
        raise UserError(_EITHER)
    are_several = len(files) > 1 or files[0].is_dir()
    if are_several and (data or export):
        raise UserError(_ONE_FILE)
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)
    options: dict[str, Any] = {
        "only": only,
        "titles": titles,
        "tags": tags,
        "shard": (int(numbers[1]), int(numbers[2])) if numbers else (0, 0),
        "replay": "strict" if strict else "record" if record else None,
        "audit": audit or None,
        "base_url": base_url,
        "browser_endpoint": browser_endpoint,
        "dsh_home": dsh_home,
    }

    @cache
    def suites() -> list["Suite"]:
        from handrail import api

        found = api.suites(*files, **options) if are_several else [api.Suite(files[0], data, **options)]
        for note in (note for suite in found for note in suite.notes):
            complain(note)
        return found

    if only_list:
        say(_json_listing(suites(), are_several) if as_json else "\n".join(_listing(suites(), are_several)))
    elif export:
        source = suites()[0].export()
        if export.exists():
            raise UserError(_EXISTS.format(file=export))
        export.write_text(source, encoding="utf-8", errors="backslashreplace")
        say(_EXPORTED.format(file=export))
    elif are_several:
        _run_each(suites(), workers, as_json)
    elif outcome := _run(lambda: suites()[0], files[0], workers):
        _conclude(outcome, as_json)
    else:
        sys.exit(3)


def _run(suite: Callable[[], "Suite"], file: Path, workers: int) -> "Outcome | None":
    import asyncio

    from handrail.cli.unattended import run_at_the_terminal
    from handrail.testing.errors import Broken

    try:
        return asyncio.run(run_at_the_terminal(suite, file, workers))
    except (Broken, asyncio.CancelledError) as error:
        complain(error.text if isinstance(error, Broken) else _STOPPED)
        return None


def _run_loaded(suite: "Suite", workers: int) -> "Outcome | None":
    return _run(lambda: suite, Path(suite.cases), workers)


def _run_each(suites: list["Suite"], workers: int, as_json: bool) -> None:
    """Each file is a run of its own. One that is stopped or breaks leaves the files after it."""
    outcomes: list[Outcome] = []
    for suite in suites:
        if not as_json:
            say(f"== {suite.cases}")
        try:
            outcome = _run_loaded(suite, workers)
        except UserError as error:
            if not outcomes:
                raise
            complain(error.text)
            break
        if outcome is None:
            break
        outcomes.append(outcome)
        if not as_json:
            say(outcome.summary)
        if outcome.totals["CANCELLED"] or not outcome.complete:
            break
    passed = sum(outcome.passed for outcome in outcomes)
    if as_json:
        runs = [
            {"file": Path(suite.cases).as_posix(), **_places(outcome), **json.loads(outcome.results_file.read_bytes())}
            for suite, outcome in zip(suites, outcomes, strict=False)
        ]
        left = [Path(suite.cases).as_posix() for suite in suites[len(outcomes) :]]
        say(json.dumps({"runs": runs, "notRun": left}, ensure_ascii=False))
    else:
        say(_FILES.format(passed=passed, others=len(outcomes) - passed, left=len(suites) - len(outcomes)))
    if advice := next(filter(None, (missing_key(outcome.summary) for outcome in outcomes)), None):
        complain(advice)
    sys.exit(0 if passed == len(suites) else 1 if any(outcome.exit_code == 1 for outcome in outcomes) else 3)


def _json_listing(suites: list["Suite"], are_several: bool) -> str:
    instances: list[dict[str, Any]] = []
    cases: list[dict[str, Any]] = []
    for suite in suites:
        file = {"file": Path(suite.cases).as_posix()} if are_several else {}
        listed = suite.instances()
        instances += [
            file | instance.model_dump(include={"id", "case", "row", "params"}) | {"task": instance.task}
            for instance in listed
        ]
        for number, case in {instance.case: suite.case_of(instance) for instance in listed}.items():
            if case.label or case.steps or case.expectations:
                cases.append(file | {"case": number} | case.model_dump(exclude={"text"}))
    return json.dumps({"instances": instances} | ({"cases": cases} if cases else {}), ensure_ascii=False, indent=2)


def _listing(suites: list["Suite"], are_several: bool) -> Iterator[str]:
    for suite in suites:
        file = f"{suite.cases}::" if are_several else ""
        instances, assertions = suite.instances(), suite.assertions(system_language())
        for instance in instances:
            yield f"{file}{instance.id}\t{' '.join(instance.task.split())}"
            yield from ("\t" + " ".join(f"{quote} → {said}".split()) for quote, said in assertions.get(instance.id, ()))


@click.command()
@click.argument("runs", nargs=-1, required=True, help="A run's id or folder, or those of several shards.")
@with_json
@with_dsh_home
def report(*, runs: tuple[str, ...], as_json: bool, dsh_home: Path | None) -> None:
    """Rebuild a run's report beside the originals, or merge several runs into one, which then exits as `test` does."""
    from handrail import api

    outcome = api.report(*runs, dsh_home=dsh_home)
    if runs[1:]:
        api.tidy(dsh_home=dsh_home)
    _conclude(outcome, as_json, is_a_verdict=bool(runs[1:]))


def _places(outcome: "Outcome") -> dict[str, str]:
    return {"folder": str(outcome.folder), "report": str(outcome.report)}


def _conclude(outcome: "Outcome", as_json: bool, *, is_a_verdict: bool = True) -> None:
    if as_json:
        where = json.dumps(_places(outcome), ensure_ascii=False)
        with outcome.results_file.open(encoding="utf-8") as results:
            print(f"{where[:-1]},", end=results.read(1).removeprefix("{"))
            shutil.copyfileobj(results, sys.stdout)
    say("" if as_json else outcome.summary)
    if is_a_verdict and (advice := missing_key(outcome.summary)):
        complain(advice)
    sys.exit(outcome.exit_code if is_a_verdict else 0)


@click.command()
@click.argument("statement", required=False, help="A JSON file that states who checked what.")
@flag("--yes", help="The old work has stopped, and the application is in order.")
@with_dsh_home
def release(*, statement: str | None, yes: bool, dsh_home: Path | None) -> None:
    """Lift the quarantine that follows a test run which did not end in order."""
    from handrail.testing.inputs import workspace_file
    from handrail.testing.settings import STORE
    from handrail.testing.store.quarantine import RunRegistry, Statement

    registry = RunRegistry(find_dsh_home(dsh_home) / STORE)
    written = Statement.read(workspace_file(Path.cwd(), statement)) if statement else None
    if not (quarantine := registry.quarantine()):
        say(_CLEAR)
        return
    say(quarantine.text)
    if not (written or yes or confirm(_CONFIRM)):
        say(_UNCONFIRMED)
        sys.exit(1)
    say(_RELEASED.format(record=registry.release(quarantine, written)))
