"""`handrail inspect`."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import click

from handrail.cli.options import flag, with_dsh_home, with_json
from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import find_dsh_home

_BAD_SCOPE = Text("--scope takes a comma-separated list of: {scopes}", "--scope 应为以下各项的逗号分隔列表：{scopes}")


@click.command()
@with_json
@flag("--redact", help="Replace paths, titles and ids with labels.")
@click.option("--workspace", default="", show_default=False, help="Only this workspace: its path, id or title.")
@click.option("--max-sessions", type=click.IntRange(0), default=500, help="How many session headers to read.")
@flag("--no-headers", help="Read no session header.")
@click.option("--scope", default="workspaces,sessions,storage,layout,processes", help="The parts to report.")
@with_dsh_home
def inspect(
    *,
    as_json: bool,
    redact: bool,
    workspace: str,
    max_sessions: int,
    no_headers: bool,
    scope: str,
    dsh_home: Path | None,
) -> None:
    """Show first-hand evidence about DSH's storage. Writes nothing, and works while DSH is down."""
    from handrail.core.support.settings import load_settings, settings_file
    from handrail.guard.settings import STORE, GuardSettings
    from handrail.guard.storage.inspection import InspectArgs, inspect_storage
    from handrail.guard.storage.report import SCOPES
    from handrail.guard.storage.summary import summarise

    wanted = {part.strip().lower() for part in scope.split(",")}
    if not wanted <= set(SCOPES):
        raise UserError(_BAD_SCOPE.format(scopes=", ".join(SCOPES)))
    args = InspectArgs(
        scope=[part for part in SCOPES if part in wanted],
        workspace=workspace,
        maxSessions=max_sessions,
        includeHeaders=not no_headers,
        redact=redact,
    )
    home, settings = find_dsh_home(dsh_home), GuardSettings()
    # This is the command for when things are broken, so a bad settings file does not stop it.
    with suppress(UserError):
        settings = load_settings(GuardSettings, settings_file(home, STORE))
    report = inspect_storage(str(home), args, ports=settings.ports)
    say(json.dumps(report.model_dump(), indent=2, ensure_ascii=False) if as_json else summarise(report))
    sys.exit(0 if report.concluded else 1)
