"""`handrail demo`."""

import sys
from pathlib import Path

import click

from handrail.cli.options import flag, with_dsh_home
from handrail.cli.terminal import say
from handrail.core.language import Text

_REPORT = Text("\nThe test's report: {address}", "\n测试报告：{address}")


@click.command()
@flag("--no-open", help="Do not open the report in a browser.")
@flag("--practice", help="Open a shell in a sample project instead, in which to follow the guides.")
@with_dsh_home
def demo(*, no_open: bool, practice: bool, dsh_home: Path | None) -> None:
    """Take a tour on the real host with a scripted model. Needs no key, and leaves your DSH home alone."""
    if practice:
        from handrail.cli.demo.practice import practise

        practise()
        return
    import asyncio

    from handrail.cli.demo.tour import tour

    held, report = asyncio.run(tour())
    say(_REPORT.format(address=report.as_uri()))
    if sys.stdout.isatty() and not no_open:
        click.launch(report.as_uri())
    sys.exit(0 if held else 1)
