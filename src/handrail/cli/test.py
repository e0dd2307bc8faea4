"""`handrail test`, `report` and `release`."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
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
_EXISTS = Text("{file} exists. Delete it, or name another file.", "{file} 已存在。请删除它，或换一个文件名。")
_UNWRITABLE = Text("{file} cannot be written: {reason}", "无法写入 {file}：{reason}")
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
@click.option(
    "--retries", type=click.IntRange(0, 10), help="Times to replay a failed case again. A pass is then FLAKY."
)
@flag("--trace", help="Keep a Playwright trace of each browser instance.")
@flag("--headed", help="Show the browser.")
@click.option("--viewport", metavar="WxH", help="The window's size, such as 1920x1080.")
@click.option("--device", metavar="NAME", help='A device to emulate, such as "iPhone 13".')
@click.option("--locale", metavar="TAG", help="The browser's language, such as zh-CN.")
@click.option(
    "--model", metavar="PROVIDER/MODEL", help="The model that records and repairs, in place of DSH's default."
)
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
    strict: bool,
    record: bool,
    audit: bool,
    trace: bool,
    headed: bool,
    workers: int,
    shard: str,
    export: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run test cases, from their recordings if they have any. Exits 0 if all pass, 1 if any fails, and 3 otherwise."""
    if strict and record:
        raise UserError(_EITHER)
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)

    def read() -> "Suite":
        from handrail.api import Suite

        suite = Suite(
            files,
            data,
            shard=(int(numbers[1]), int(numbers[2])) if numbers else (0, 0),
            replay="strict" if strict else "record" if record else None,
            audit=audit or None,
            trace=trace or None,
            headed=headed or None,
            **options,
        )
        for note in suite.notes:
            complain(note)
        return suite

    if only_list:
        say(_json_listing(read()) if as_json else "\n".join(_listing(read())))
    elif export:
        _export(read().export(), export)
    elif outcome := _run(read, files[0], workers):
        _conclude(outcome, as_json)
    else:
        sys.exit(3)


def _export(source: str, file: Path) -> None:
    if file.exists():
        raise UserError(_EXISTS.format(file=file))
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UserError(_UNWRITABLE.format(file=file, reason=error.strerror)) from None
    say(_EXPORTED.format(file=file))


def _run(suite: Callable[[], "Suite"], file: Path, workers: int) -> "Outcome | None":
    import asyncio

    from handrail.cli.unattended import run_at_the_terminal
    from handrail.testing.errors import Broken

    try:
        return asyncio.run(run_at_the_terminal(suite, file, workers))
    except (Broken, asyncio.CancelledError) as error:
        complain(error.text if isinstance(error, Broken) else _STOPPED)
        return None


def _json_listing(suite: "Suite") -> str:
    instances: list[dict[str, Any]] = []
    cases: dict[int, dict[str, Any]] = {}
    for instance in suite.instances():
        name, _, id = (instance.place or instance.id).rpartition("::")
        number, _, row = id[1:].partition("r")
        file = {"file": name} if name else {}
        position = {"id": id, "case": int(number), "row": int(row) if row else None}
        instances.append(file | position | {"params": instance.params, "task": instance.task})
        if (case := suite.case_of(instance)).label or case.steps or case.expectations:
            cases[instance.case] = file | {"case": int(number)} | case.model_dump(exclude={"text"})
    listed = {"instances": instances} | ({"cases": list(cases.values())} if cases else {})
    return json.dumps(listed, ensure_ascii=False, indent=2)


def _listing(suite: "Suite") -> Iterator[str]:
    instances, assertions = suite.instances(), suite.assertions(system_language())
    for instance in instances:
        yield f"{instance.place or instance.id}\t{' '.join(instance.task.split())}"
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
            # The results can be large, so they are copied unparsed, with our keys put after their opening brace.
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
