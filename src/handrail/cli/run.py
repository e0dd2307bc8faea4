"""`handrail run`."""

import sys
from pathlib import Path

import click

from handrail.cli.options import with_dsh_home
from handrail.cli.preflight import checked_home
from handrail.cli.terminal import complain, say
from handrail.core.checks import missing_key
from handrail.core.errors import UserError
from handrail.core.language import Text

_EMPTY = Text('Give a task, as in: handrail run "run the tests"', '请给出任务，例如：handrail run "运行测试"')
_ENDED = Text("the turn ended early ({end}). {error}", "本轮提前结束（{end}）。{error}")


@click.command()
@click.argument("task", help="A prompt or a /command.")
@click.option(
    "--grant",
    "grants",
    multiple=True,
    metavar="TERMS",
    help='A desktop grant that also answers for chords, drags and file changes, such as "files 10 500". Repeatable.',
)
@with_dsh_home
def run(*, task: str, grants: tuple[str, ...], dsh_home: Path | None) -> None:
    """Run one task in the current folder with no web page, and print the answer."""
    if not task.strip():
        raise UserError(_EMPTY)
    import asyncio

    sys.exit(asyncio.run(converse(task.strip(), checked_home(dsh_home), grants=grants)))


async def converse(line: str, home: Path, stored: str = "", grants: tuple[str, ...] = ()) -> int | None:
    """Say one thing in a new conversation or a stored one, and return the exit code. None if that cannot be opened."""
    from handrail.cli.person import Person
    from handrail.core.requests.holding import TERMINAL
    from handrail.dsh.driver import drive
    from handrail.dsh.launch import Launch
    from handrail.dsh.rpc import RpcError

    person, launch = Person(), Launch(home, "headless", env={TERMINAL: "1" if sys.stdin.isatty() else ""})
    try:
        async with drive(launch, person.approve, answerer=person.answer) as host:
            if stored and not await host.resume(stored):
                return None
            session = stored or await host.open(Path.cwd())
            for terms in grants:
                if (granted := await host.say(session, f"/desktop-hand authorize {terms} unasked")).end == "refused":
                    raise UserError(Text.plain(f"--grant: {granted.error}"))
            async with person.attending(home, session):
                reply = await host.say(session, line)
                if reply.text:  # The host takes a while to stop.
                    say(reply.text)
    except RpcError as error:
        complain(Text.plain(str(error)))
        return 1
    if reply.end == "refused":
        raise UserError(Text.plain(reply.error))
    if reply.end != "completed":
        complain(missing_key(reply.error) or _ENDED.format(end=reply.end, error=reply.error))
    return 0 if reply.end == "completed" else 1
