"""The run in the title bar, which stays when an approval or a review hides the dock."""

import asyncio
from contextlib import suppress
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.views import HEADER, Fragment, View, Visit
from handrail.testing.engine.run import runs_folder
from handrail.testing.settings import read_settings
from handrail.testing.views.progress import LatestRun


class Header(View):
    name, place = "test-header", HEADER

    def __init__(self, latest: LatestRun, home: Path) -> None:
        self._latest, self._home = latest, home

    async def draw(self, visit: Visit) -> Fragment:
        if conversation := visit.session and self._latest(visit.session):
            run = conversation.run
            has_picture = run.settings.live_view and run.camera and run.camera.frame
            return Fragment({"id": run.results.id, "has_picture": has_picture}, refresh=1)
        has_runs = await asyncio.to_thread(self._has_runs, Path(visit.session.workspace)) if visit.session else False
        return Fragment({"has_picture": False} if has_runs else {}, refresh=1)

    def _has_runs(self, workspace: Path) -> bool:
        with suppress(UserError):  # The sidebar and the settings say what is wrong with the file.
            return any(runs_folder(workspace, read_settings(self._home)).glob("run-*"))
        return False
