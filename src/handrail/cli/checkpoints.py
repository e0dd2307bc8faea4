"""`handrail checkpoints` and `handrail undo`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from handrail.cli.options import flag, with_dsh_home
from handrail.cli.terminal import confirm, say
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import Places, find_dsh_home

if TYPE_CHECKING:
    from handrail.guard.checkpoints import Checkpoints

_GO_AHEAD = Text("Go ahead?", "继续吗？")
_WOULD_CLEAR = Text(
    "This deletes every workspace's checkpoints in {folder}. No earlier turn can be undone afterwards.",
    "这将删除 {folder} 中所有工作区的检查点。之后将无法撤销此前的任何回合。",
)
_CLEARED = Text("Deleted all checkpoints in {folder}.", "已删除 {folder} 中的全部检查点。")
_BUSY = Text(
    "A turn or a background job is running in {workspaces}, so those checkpoints are still there. All others are "
    "deleted. Run this again once it has ended.",
    "{workspaces} 中有回合或后台任务正在运行，因此那里的检查点仍然保留，其余均已删除。请在其结束后再次运行此命令。",
)
_NEEDS_YES = Text("Nothing was changed. Add --yes to go ahead.", "未做任何改动。确认请加上 --yes。")


@click.command()
@flag("--clear", help="Delete the checkpoints of every workspace, with all the copies of files in them.")
@flag("--yes", help="Do not ask.")
@with_dsh_home
def checkpoints(*, clear: bool, yes: bool, dsh_home: Path | None) -> None:
    """List the current workspace's checkpoints, and what they do not cover."""
    from handrail.guard.undoing import listing

    store, workspace = _here(dsh_home)
    if not clear:
        say(listing(store, workspace))
        return
    if not yes:
        _require_consent(_WOULD_CLEAR.format(folder=store.folder))
    if busy := store.clear():
        raise UserError(_BUSY.format(workspaces=", ".join(busy)))
    say(_CLEARED.format(folder=store.folder))


@click.command()
@click.argument(
    "checkpoint", required=False, metavar="[ID]", help="Default: the start of the last turn that changed files."
)
@flag("--yes", help="Do not ask.")
@with_dsh_home
def undo(*, checkpoint: str | None, yes: bool, dsh_home: Path | None) -> None:
    """Revert what a turn did to the current workspace. Shows a preview, and can itself be undone."""
    store, workspace = _here(dsh_home)
    plan = store.plan_undo(workspace, checkpoint)
    if not (yes or plan.is_empty):
        _require_consent(plan.preview())
    say(store.undo(plan))


def _require_consent(preview: Text) -> None:
    say(preview)
    if (answer := confirm(_GO_AHEAD)) is None:
        raise UserError(_NEEDS_YES)
    if not answer:
        sys.exit(1)


def _here(dsh_home: Path | None) -> tuple["Checkpoints", str]:
    from handrail.guard.setup import Setup

    store = Setup.saved(Places.here(find_dsh_home(dsh_home))).checkpoints
    return store, store.workspace_of(os.path.realpath("."))
