"""In Handrail's sidebar: the workspace's latest run, the way to the others, and a quarantine."""

import asyncio
from pathlib import Path

from handrail.core.views import SIDEBAR, Fragment, View, Visit
from handrail.testing.engine.run import runs_folder
from handrail.testing.settings import STORE, read_settings
from handrail.testing.store.quarantine import RunRegistry
from handrail.testing.views.listing import listed, run_folders


class Overview(View):
    name, place, order = "test-overview", SIDEBAR, 25

    def __init__(self, home: Path) -> None:
        self._home = home

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment(await asyncio.to_thread(self._values, Path(visit.conversation.workspace)), refresh=5)

    def _values(self, workspace: Path) -> dict[str, object]:
        folders = run_folders(runs_folder(workspace, read_settings(self._home)))
        latest = listed(folders[0]) if folders else None
        return {"count": len(folders), "latest": latest, "quarantine": RunRegistry(self._home / STORE).quarantine()}
