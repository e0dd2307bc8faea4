"""The `handrail` command. Each subcommand has a module, which imports what it needs only when it runs."""

import io
import os
import sys

import typer

from handrail import __version__
from handrail.cli import calibrate, check, checkpoints, demo, doctor, inspect, install, run, test, watchdog, web
from handrail.cli.help import worded
from handrail.cli.terminal import complain
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language

cli = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for subcommand in (
    web.web,
    run.run,
    demo.demo,
    install.install,
    install.uninstall,
    doctor.doctor,
    check.check,
    inspect.inspect,
    checkpoints.checkpoints,
    checkpoints.undo,
    test.report,
    test.release,
    calibrate.calibrate,
):
    cli.command()(subcommand)
cli.command("test")(test.run_tests)
cli.command(cls=watchdog.WatchdogCommand)(watchdog.watchdog)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"handrail {__version__}")
        raise typer.Exit


@cli.callback()
def _handrail(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Hand work to a DeepSeek Harness agent and walk away."""


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys.orig_argv:  # No Chinese path could be named.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Pipes on Windows default to a code page that cannot carry every path.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        worded(typer.main.get_command(cli), system_language())(prog_name="handrail")
    except (UserError, OSError) as error:
        complain(error.text if isinstance(error, UserError) else Text.plain(str(error)))
        sys.exit(2)
