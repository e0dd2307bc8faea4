"""`handrail demo`."""

import sys
from typing import Annotated

import typer

from handrail.cli.terminal import DshHome, say
from handrail.core.language import Text

_REPORT = Text("\nThe test's report: {address}", "\n测试报告：{address}")


def demo(
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the report in a browser.")] = False,
    dsh_home: DshHome = None,
) -> None:
    """Take a tour on the real host with a scripted model. Needs no key, and leaves your DSH home alone."""
    import asyncio

    from handrail.cli.tour import tour

    held, report = asyncio.run(tour())
    say(_REPORT.format(address=report.as_uri()))
    if sys.stdout.isatty() and not no_open:
        typer.launch(report.as_uri())
    raise typer.Exit(0 if held else 1)
