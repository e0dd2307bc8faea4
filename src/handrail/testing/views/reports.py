"""A workspace's run folders behind the login, and rebuilding a report."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import RUN_FOLDER
from handrail.core.support.paths import NATIVE
from handrail.core.views import File, Fragment, View, Visit
from handrail.testing.agent.announcements import REPORTS_VIEW, report_address
from handrail.testing.engine.run import runs_folder
from handrail.testing.report.page import policies
from handrail.testing.settings import STORE, read_settings
from handrail.testing.store.history import publish
from handrail.testing.store.ledger import LEDGER
from handrail.testing.store.quarantine import RunRegistry
from handrail.testing.views.listing import listed, run_folders
from handrail.testing.views.places import DETAIL

_REPORTS = ("report.html", "report-rebuilt.html")
_FIRST = 20
_MEDIA = {".jpg": "image/jpeg", ".mp4": "video/mp4"}

_NO_RUN = Text("This workspace has no run {run}.", "此工作区中没有测试记录 {run}。")
_REBUILT = Text("Rebuilt, beside the originals: {report}", "已重建，位于原文件旁：{report}")
_FOREIGN = Text(
    "This report was not written by a known version of Handrail. Rebuild it in the Test tab, or open {file}.",
    "此报告不是由已知版本的 Handrail 生成的。请在“测试”标签页中重建，或直接打开 {file}。",
)


class Reports(View):
    name, place, order = REPORTS_VIEW, DETAIL, 10

    def __init__(self, home: Path) -> None:
        self._home = home

    async def draw(self, visit: Visit) -> Fragment:
        most = visit.shown.get("most", "")
        values = await asyncio.to_thread(self._listed, visit.conversation, int(most) if most.isdecimal() else _FIRST)
        return Fragment(values, refresh=5)

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        return await asyncio.to_thread(self._rebuild, visit.conversation, form.get("run", "").strip())

    async def file(self, session: Session, path: str) -> File | None:
        return await asyncio.to_thread(self._file, session, path)

    def _runs(self, session: Session) -> Path:
        return runs_folder(Path(session.workspace), read_settings(self._home))

    def _folder(self, session: Session, run: str) -> Path | None:
        folder = self._runs(session) / run
        return folder if RUN_FOLDER.fullmatch(run) and folder.resolve() == folder and folder.is_dir() else None

    def _listed(self, session: Session, most: int) -> dict[str, object]:
        def addresses(folder: Path) -> list[str]:
            return [report_address(session, folder.name, name) for name in _REPORTS if (folder / name).is_file()]

        folders = run_folders(self._runs(session))
        return {"runs": [(listed(folder), addresses(folder)) for folder in folders[:most]], "total": len(folders)}

    def _rebuild(self, session: Session, run: str) -> Text:
        if not (folder := self._folder(session, run)) or not (folder / LEDGER).is_file():
            raise UserError(_NO_RUN.format(run=run[:80]))
        RunRegistry(self._home / STORE).require_inactive(run)
        return _REBUILT.format(report=publish(folder, "-rebuilt")[1])

    def _file(self, session: Session, path: str) -> File | None:
        run, _, inside = path.partition("/")
        if not (folder := self._folder(session, run)):
            return None
        file = Path(NATIVE.resolve(inside, str(folder)))
        if not (NATIVE.contains(str(folder), str(file)) and file.is_file()):
            return None
        if inside not in _REPORTS:
            return File(file, _MEDIA.get(file.suffix, "application/octet-stream"))
        # The agent can write in a workspace. Whatever the file holds, only the report's own script may run.
        with file.open("rb") as report:
            head = report.read(2048)
        if not (policy := next((policy for policy in policies() if policy.encode() in head), None)):
            raise UserError(_FOREIGN.format(file=file))
        return File(file, "text/html", policy)
