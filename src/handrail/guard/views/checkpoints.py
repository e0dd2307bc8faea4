"""A workspace's checkpoints, what undoing one would change, and undoing it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.support.masking import mask
from handrail.core.undoer import Undoer
from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.guard.checkpoints import Checkpoints
from handrail.guard.checkpoints.undo.plan import shown
from handrail.guard.undoing import fingerprint

_FIRST = 5
_MOST_FILES = 200
_MOST_DIFFERENCES = 30


class CheckpointsView(View):
    name, place, order = "checkpoints", SIDEBAR, 30

    def __init__(
        self,
        checkpoints: Callable[[], Awaitable[Checkpoints]],
        workspace: Callable[[Session], Awaitable[str]],
        undoer: Undoer,
    ) -> None:
        self._checkpoints = checkpoints
        self._workspace = workspace
        self._undoer = undoer

    async def draw(self, visit: Visit) -> Fragment:
        checkpoints, workspace = await self._checkpoints(), await self._workspace(visit.conversation)
        history = await asyncio.to_thread(checkpoints.history, workspace)
        listed = history if visit.shown.get("all") else history[:_FIRST]
        chosen = next((checkpoint.id for checkpoint in listed if checkpoint.id == visit.shown.get("checkpoint")), None)
        values = {"listed": listed, "total": len(history), "chosen": chosen}
        if chosen:  # A preview stands still while it is read.
            return Fragment(values | await asyncio.to_thread(_preview, checkpoints, workspace, chosen))
        status = await asyncio.to_thread(checkpoints.status, workspace) if visit.shown.get("coverage") else None
        return Fragment(values | {"status": status}, refresh=2)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        return await self._undoer.confirm(visit.conversation, form.get("checkpoint", ""), form.get("plan", ""))


def _preview(checkpoints: Checkpoints, workspace: str, checkpoint: str) -> dict[str, object]:
    plan = checkpoints.plan_undo(workspace, checkpoint)
    steps = plan.shown_steps()
    rewritten = (step for step, _ in steps[:_MOST_FILES] if step.path not in plan.sources)
    compared = [step for step in rewritten if any(state.has_content or state.is_file for state in step[1:])]
    compared = compared[:_MOST_DIFFERENCES]
    differences = dict(zip(compared, checkpoints.differences(workspace, compared), strict=True))
    return {
        "steps": [
            *((line, []) for undo in plan.git for line in undo.lines),
            *((line, [*map(mask, differences.get(step) or ())]) for step, line in steps[:_MOST_FILES]),
        ],
        "left": [(shown(path), why) for path, why in plan.left[:_MOST_FILES]],
        "unlisted": len(steps[_MOST_FILES:]) + len(plan.left[_MOST_FILES:]),
        "notes": plan.notes,
        "fingerprint": fingerprint(plan),
    }
