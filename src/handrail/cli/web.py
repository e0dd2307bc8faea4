"""`handrail web`."""

from collections.abc import Iterator
from pathlib import Path

import click

from handrail.cli.options import flag, with_dsh_home
from handrail.cli.preflight import MEND_PORT, checked_home, other_hosts, taken_port
from handrail.cli.terminal import confirm
from handrail.core.errors import UserError
from handrail.core.language import Text

_NEWER = Text("A newer DSH has written to {home}.", "更新版本的 DSH 写入过 {home}。")
_IN_USE = Text("Another DSH (process {pid}) is using {home}.", "另一个 DSH（进程 {pid}）正在使用 {home}。")
_GO_ON = Text(
    "{doubt} Opening it with the bundled DSH could damage it. Go on?", "{doubt}用内置的 DSH 打开可能损坏它。继续吗？"
)
_NOT_STARTED = Text(
    "{doubt} Not started. Use --dsh-home for a separate home, `handrail install` to add Handrail to that DSH, "
    "or --yes to go on anyway.",
    "{doubt}未启动。可用 --dsh-home 指定单独的目录，"
    "用 `handrail install` 把 Handrail 装入那个 DSH，或用 --yes 强行继续。",
)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 picks a free port.")
@flag("--no-open", help="Do not open a browser.")
@flag("--yes", help="Open a home that another DSH wrote or is using.")
@with_dsh_home
def web(*, port: int | None, no_open: bool, yes: bool, dsh_home: Path | None) -> None:
    """Start DSH's web app with Handrail loaded, and print its login URL."""
    from handrail.core.support.children import hand_over
    from handrail.dsh.launch import OPENER, Launch, find_dsh, is_bundled

    home, is_ours = checked_home(dsh_home), is_bundled(find_dsh())
    if is_ours and not yes and (doubt := next(_doubts(home), None)) and not confirm(_GO_ON.format(doubt=doubt)):
        raise UserError(_NOT_STARTED.format(doubt=doubt))
    if flaw := taken_port(home, port):
        raise UserError(Text.lines(flaw, MEND_PORT, separator=": "))
    args = ["--no-open"] if no_open or is_ours else []  # Any other DSH can open a browser itself.
    if port is not None:
        args += ["--port", str(port)]
    launch = Launch(home, "web", args, [OPENER] if is_ours and not no_open else [])
    hand_over(launch.argv(), launch.environment())


def _doubts(home: Path) -> Iterator[Text]:
    from handrail.dsh.compatibility import is_newer_than_bundled, sightings
    from handrail.guard.storage import registry, sessions

    store = sessions.scan_store(home)
    newest = max((folder.newest_version for folder in store.folders), default=0)
    is_newer = newest > sessions.KNOWN_VERSION or registry.read_registry(home).version > registry.KNOWN_VERSION
    if is_newer or store.has_database or any(is_newer_than_bundled(host.version) for host in sightings(home)):
        yield _NEWER.format(home=home)
    for process in other_hosts(home):
        yield _IN_USE.format(pid=process.pid, home=home)
