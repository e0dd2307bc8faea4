"""`handrail test`, `report` and `release`."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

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
_EXPORTED = Text("Exported. Run it with: pytest {file}", "已导出。运行方式：pytest {file}")
_STOPPED = Text("Stopped before the run began.", "测试尚未开始就已停止。")
_CLEAR = Text("Testing is not quarantined.", "测试环境没有被隔离。")
_CONFIRM = Text("Has its work stopped, and is the application in order?", "其工作是否已停止、被测应用是否已恢复？")
_UNCONFIRMED = Text(
    "Nothing was released. Confirm with --yes, or give a statement.", "未解除隔离。请用 --yes 确认，或提供解除声明。"
)
_RELEASED = Text("Released. Record: {record}", "已解除隔离。记录：{record}")


@click.command("test")
@click.argument("file", type=PATH, help="A .md or .txt file of cases.")
@click.option("--data", type=PATH, help="A .csv or .tsv file. Each case runs for each row.")
@flag("--list", "only_list", help="Only show the instances.")
@click.option("--only", multiple=True, metavar="ID", help="A case or an instance, such as c2 or c2r3.")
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
    file: Path,
    data: Path | None,
    only_list: bool,
    only: tuple[str, ...],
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
    import asyncio

    from handrail.cli.unattended import run_at_the_terminal
    from handrail.testing.errors import Broken

    if strict and record:
        raise UserError(_EITHER)
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)

    def suite() -> "Suite":
        from handrail.api import Suite

        return Suite(
            file,
            data,
            only=only,
            shard=(int(numbers[1]), int(numbers[2])) if numbers else (0, 0),
            replay="strict" if strict else "record" if record else None,
            audit=audit or None,
            base_url=base_url,
            browser_endpoint=browser_endpoint,
            dsh_home=dsh_home,
        )

    if only_list:
        say(_listing(suite(), as_json))
    elif export:
        source = suite().export()
        if export.exists():
            raise UserError(_EXISTS.format(file=export))
        export.write_text(source, encoding="utf-8", errors="backslashreplace")
        say(_EXPORTED.format(file=export))
    else:
        try:
            _conclude(asyncio.run(run_at_the_terminal(suite, file, workers)), as_json)
        except (Broken, asyncio.CancelledError) as error:
            complain(error.text if isinstance(error, Broken) else _STOPPED)
            sys.exit(3)


def _listing(suite: "Suite", as_json: bool) -> str:
    instances = suite.instances()
    if as_json:
        fields = {"id", "case", "row", "params"}
        listed = [instance.model_dump(include=fields) | {"task": instance.task} for instance in instances]
        return json.dumps({"instances": listed}, ensure_ascii=False, indent=2)
    assertions, lines = suite.assertions(system_language()), []
    for instance in instances:
        lines.append(f"{instance.id}\t{' '.join(instance.task.split())}")
        lines += ["\t" + " ".join(f"{quote} → {said}".split()) for quote, said in assertions.get(instance.id, ())]
    return "\n".join(lines)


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


def _conclude(outcome: "Outcome", as_json: bool, *, is_a_verdict: bool = True) -> None:
    if as_json:
        where = json.dumps({"folder": str(outcome.folder), "report": str(outcome.report)}, ensure_ascii=False)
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
