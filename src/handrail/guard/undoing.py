"""Listing checkpoints, and `/guard undo`."""

import time

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.guard.checkpoints import Checkpoints, UndoPlan

_ROW = Text(
    "{id:>6}  {time}  {reason} ({changed} changed){label}", "{id:>6}  {time}  {reason}（{changed} 项改动）{label}"
)
_USAGE = Text("Usage: /guard undo [id] [--yes]", "用法：/guard undo [id] [--yes]")
_CONFIRM = Text(
    "Nothing has changed yet. To go ahead: /guard undo {id} --yes", "尚未做任何改动。确认请输入：/guard undo {id} --yes"
)


def listing(checkpoints: Checkpoints, workspace: str) -> Text:
    rows = (
        _ROW.format(
            id=checkpoint.id,
            time=time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(checkpoint.time)),
            reason=checkpoint.reason,
            changed=checkpoint.changed,
            label=Text.lines("", checkpoint.label, separator="  ") if checkpoint.label else "",
        )
        for checkpoint in checkpoints.history(workspace)
    )
    return Text.lines(*rows, checkpoints.status(workspace))


def planned(checkpoints: Checkpoints, workspace: str, session: Session, words: list[str]) -> UndoPlan:
    ids = [word for word in words if word != "--yes"]
    if len(ids) > 1:
        raise UserError(_USAGE)
    return checkpoints.plan_undo(workspace, ids[0] if ids else None, session.conversation)


def offer(plan: UndoPlan) -> Text:
    return plan.preview() if plan.is_empty else Text.lines(plan.preview(), _CONFIRM.format(id=plan.checkpoint_id))
