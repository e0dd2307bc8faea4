"""The `handrail` command. Each subcommand has a module or a package, which imports what it needs only when it runs."""

import io
import locale
import os
import sys

import click

from handrail import __version__
from handrail.cli import (
    calibrate,
    check,
    checkpoints,
    demo,
    doctor,
    inspect,
    install,
    pair,
    requests,
    run,
    test,
    watchdog,
    web,
)
from handrail.cli.help import worded
from handrail.cli.terminal import complain
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language

_INTERRUPTED = 130


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    context_settings={"show_default": True},
    commands=[
        web.web,
        run.run,
        requests.requests,
        demo.demo,
        install.install,
        install.uninstall,
        doctor.doctor,
        check.check,
        inspect.inspect,
        checkpoints.checkpoints,
        checkpoints.undo,
        test.run_tests,
        test.report,
        test.release,
        calibrate.calibrate,
        pair.pair,
        watchdog.watchdog,
    ],
)
@click.version_option(__version__, message="handrail %(version)s", help="Print the version.")
def cli() -> None:
    """Hand work to a DeepSeek Harness agent and walk away."""


def _as_typed(argument: str) -> str:
    """Words that are not UTF-8, and name no file, were typed in the locale's encoding."""
    typed = os.fsencode(argument)
    if typed.decode(errors="replace") == argument or os.path.lexists(argument):
        return argument
    return typed.decode(locale.getencoding(), "surrogateescape")


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys.orig_argv:  # The host knows no other paths.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    sys.argv[1:] = map(_as_typed, sys.argv[1:])
    # Pipes on Windows default to a code page that cannot carry every path.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, Click would replace `*`, `~` and variables even in a task or a command that is to be checked.
        worded(cli, system_language()).main(prog_name="handrail", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except (UserError, OSError) as error:
        complain(error.text if isinstance(error, UserError) else Text.plain(str(error)))
        sys.exit(2)
