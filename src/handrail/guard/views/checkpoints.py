"""What undoing a checkpoint would change, file by file, and undoing it."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.undoer import Undoer
from handrail.core.views import CHANGES, Fragment, View, Visit
from handrail.guard.checkpoints import Checkpoints
from handrail.guard.checkpoints.undo.plan import shown
from handrail.guard.undoing import fingerprint
from handrail.guard.views.comparison import Comparison, compare

_FILES_TO_A_PAGE = 50
_LINES, _LINES_OF_A_CHOSEN_FILE, _LINES_TO_A_PAGE = 100, 5000, 2000
_MOST_LEFT = 200
_REDO = Text(
    "To take this back, press Redo under “What happened” in the Handrail tab.",
    "如需反悔，请在 Handrail 标签页的“发生了什么”中点击“重做”。",
)


class CheckpointsView(View):
    name, place = "checkpoints", CHANGES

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
        """The page does not refresh by itself, so that it stays as it is while the person reads it."""
        checkpoints, workspace = await self._checkpoints(), await self._workspace(visit.conversation)
        return Fragment(await asyncio.to_thread(_preview, checkpoints, workspace, visit))

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        report = await self._undoer.confirm(visit.conversation, form.get("checkpoint", ""), form.get("plan", ""))
        return _without_the_command(report)


def _without_the_command(report: Text) -> Text:
    """If anything was undone, the last line says what to type to take that back. The page has a button for it."""
    if not re.search(r"handrail undo \d+$", report.en):
        return report
    return Text.lines(Text(*(said.rpartition("\n")[0] or said for said in (report.en, report.zh))), _REDO)


def _preview(checkpoints: Checkpoints, workspace: str, visit: Visit) -> dict[str, object]:
    plan = checkpoints.plan_undo(workspace, visit.shown.get("checkpoint") or None, visit.conversation.conversation)
    steps, page = plan.shown_steps(), visit.shown.get("page", "")
    first = int(page) if page.isdecimal() and int(page) < len(steps) else 0
    files: list[tuple[str, Text, Comparison | None]] = []
    room = _LINES_TO_A_PAGE
    for step, line in steps[first : first + _FILES_TO_A_PAGE]:
        is_chosen, comparison = shown(step.path) == visit.shown.get("file"), None
        if step.path in plan.sources:
            comparison = Comparison()
        elif is_chosen or room > 0:
            most = _LINES_OF_A_CHOSEN_FILE if is_chosen else _LINES
            comparison = compare(step, checkpoints.contents(workspace, step), most)
            room -= 0 if is_chosen else len(comparison.rows)
        files.append((shown(step.path), line, comparison))
    return {
        "plan": plan,
        "fingerprint": fingerprint(plan),
        "files": files,
        "paging": (first, _FILES_TO_A_PAGE, len(steps)),
        "left": [(shown(path), why) for path, why in plan.left[:_MOST_LEFT]],
    }
