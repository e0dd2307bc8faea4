"""Comparing the registry with the session headers, so that evidence replaces totals."""

import dataclasses
import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic.alias_generators import to_camel

from handrail.core.errors import UserError
from handrail.core.feature import Arguments
from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.core.support.paths import NATIVE, is_junction
from handrail.guard.storage import liveness, report
from handrail.guard.storage.findings import finding
from handrail.guard.storage.registry import Workspace, folder_name, read_registry, space_name
from handrail.guard.storage.sessions import Header, SessionFolder, Store, Unread, read_header, scan_store
from handrail.guard.storage.summary import describe_split

MAX_IDENTITIES = 200

_STATES = {
    "missing": Text("missing", "不存在"),
    "unreadable": Text("unreadable", "无法读取"),
    "invalid": Text("not valid JSON of the expected shape", "不是预期结构的有效 JSON"),
}
_NO_WORKSPACE = Text(
    "No registered workspace or session space matches {workspace}. Inspect without it to list them all.",
    "没有与 {workspace} 匹配的已登记工作区或会话空间。不带该参数检查即可列出全部。",
)


class InspectArgs(Arguments):
    scope: list[report.Scope] = Field(default=list(report.SCOPES), min_length=1)
    """The parts to report."""
    workspace: str = ""
    """Only this workspace: its absolute path, id or title."""
    max_sessions: int = Field(default=500, ge=0, alias="maxSessions")
    """How many session headers to read. Unregistered sessions come first."""
    include_headers: bool = Field(default=True, alias="includeHeaders")
    """Read headers. Without them, conversations cannot be told from internal records."""
    redact: bool = False
    """Replace paths, titles and ids with labels, for sharing."""


def inspect_storage(
    home: str, args: InspectArgs, *, ports: Collection[int] = (), version: str | None = None, live: bool = False
) -> report.Report:
    """`live` says that the request came through a running host, which is proof in itself."""
    survey = _Survey(home, args)
    criteria = liveness.probe(home, ports, store=survey.store) if "processes" in args.scope else None
    return report.Report(
        generated_at=iso(time.time()),
        dsh=report.Host(
            home=survey.hide("path", home),
            version=version,
            app_running=live or (criteria.running if criteria else None),
            liveness={to_camel(k): v for k, v in dataclasses.asdict(criteria).items()} if criteria else None,
            registry_readable=survey.known,
            profiles=survey.profiles() if "storage" in args.scope else None,
        ),
        workspaces=list(survey.rows.values()) if "workspaces" in args.scope and survey.known else None,
        sessions=survey.sessions() if "sessions" in args.scope and survey.can_count else None,
        layout=survey.layout() if "layout" in args.scope else None,
        findings=[*survey.workspace_findings(), *survey.session_findings()],
        concluded=survey.known or bool(survey.store.spaces) or survey.store.has_database,
    )


def layout_of(spaces: dict[str, list[SessionFolder]]) -> list[report.SpaceLayout]:
    return [
        report.SpaceLayout(
            space=space,
            sessions=len(folders),
            bytes=sum(folder.bytes for folder in folders),
            latest_mtime=iso(max(folder.modified for folder in folders)) if folders else None,
        )
        for space, folders in spaces.items()
    ]


class _Survey:
    def __init__(self, home: str, args: InspectArgs) -> None:
        self._home, self._redact = home, args.redact
        self._labels: dict[tuple[str, str], str] = {}
        self.registry, self.store = read_registry(home), scan_store(home)
        self.known = self.registry.state == "ok"
        self.can_count = "." not in self.store.unlisted and not self.store.has_database
        listed = self.registry.archived.union(*(workspace.session_ids for workspace in self.registry.workspaces))
        self._listed = set(map(folder_name, listed))
        self._workspaces, self._spaces = self._narrow(args.workspace)
        self._folders = sorted(
            Store(self._spaces, []).folders, key=lambda folder: (folder.name in self._listed, -folder.modified)
        )
        wanted = self._folders[: args.max_sessions if args.include_headers else 0]
        self._headers: dict[SessionFolder, Header | Unread] = {folder: read_header(folder) for folder in wanted}
        self.rows = {workspace: self._row(workspace) for workspace in self._workspaces}

    def hide(self, kind: str, text: str) -> str:
        """With redaction on, a label that is the same wherever the text recurs."""
        return self._labels.setdefault((kind, text), f"<{kind} {len(self._labels) + 1}>") if self._redact else text

    def profiles(self) -> list[str]:
        folders = sorted(manifest.parent for manifest in Path(self._home).glob("profiles/*/package.json"))
        return [self.hide("profile", folder.name) for folder in folders]

    def layout(self) -> list[report.SpaceLayout]:
        return layout_of({self.hide("space", space): folders for space, folders in self._spaces.items()})

    def sessions(self) -> report.Sessions:
        states = Counter(header if isinstance(header, str) else "decoded" for header in self._headers.values())
        return report.Sessions(
            **self._split(self._folders).model_dump(),
            decoded=states["decoded"],
            truncated=len(self._folders) - len(self._headers),
            unreadable=states["unreadable"],
            incomplete=states["incomplete"],
            unregistered=self._unregistered(self._folders),
            orphan_spaces=self._orphans(),
            identities=[self._identity(folder) for folder in list(self._headers)[:MAX_IDENTITIES]],
        )

    def workspace_findings(self) -> Iterator[report.Finding]:
        if not self.known:
            state = self.registry.state
            yield finding("registry-unreadable", grave=state == "invalid", state=_STATES[state])
        on_disk = {folder.name for folder in self.store.folders}
        for workspace, row in self.rows.items():
            if row.kind in ("symlink", "junction") or (row.exists and not row.real_path_matches):
                yield finding("reparse-point-in-workspace", path=row.path)
            elif row.kind in ("missing", "file"):
                yield finding("path-as-identity-mismatch", path=row.path)
            missing = set(map(folder_name, workspace.session_ids)) - on_disk
            if missing and self.can_count and not self.store.unlisted:
                yield finding("registered-session-missing-on-disk", path=row.path, count=len(missing))

    def session_findings(self) -> Iterator[report.Finding]:
        if self.store.has_database:
            yield finding("sessions-in-database")
        headers, unregistered = list(self._headers.values()), self._unregistered(self._folders)
        counts = {
            "session-header-unreadable": headers.count("unreadable") + len(self.store.unlisted),
            "session-header-incomplete": headers.count("incomplete"),
            "unregistered-conversation-records": unregistered.conversations if unregistered else 0,
            "unregistered-subagent-records": unregistered.subagents if unregistered else 0,
        }
        yield from (finding(code, count=count) for code, count in counts.items() if count)
        for orphan in self._orphans():
            yield finding("orphan-session-space", space=orphan.space, split=describe_split(orphan.sessions))

    def _narrow(self, wanted: str) -> tuple[tuple[Workspace, ...], dict[str, list[SessionFolder]]]:
        if not wanted:
            return self.registry.workspaces, self.store.spaces
        path = os.path.abspath(os.path.expanduser(wanted))
        workspaces = tuple(
            workspace
            for workspace in self.registry.workspaces
            if wanted in (workspace.id, workspace.title) or NATIVE.same(workspace.path, path)
        )
        names = {space_name(workspace.path) for workspace in workspaces} or {space_name(path)}
        spaces = {name: folders for name, folders in self.store.spaces.items() if name in names}
        if not (workspaces or spaces):
            raise UserError(_NO_WORKSPACE.format(workspace=self.hide("path", wanted)))
        return workspaces, spaces

    def _row(self, workspace: Workspace) -> report.WorkspaceRow:
        space, kind = space_name(workspace.path), _kind(workspace.path)
        counted = self.can_count and space not in self.store.unlisted
        # `/a/b` and `/a-b` share a space, so the header decides whose a session is.
        others = {workspace.path for workspace in self.registry.workspaces} - {workspace.path}
        folders = [
            folder
            for folder in self._spaces.get(space, ())
            if not (isinstance(header := self._headers.get(folder), Header) and header.cwd in others)
        ]
        exists = None if kind == "unknown" else os.path.exists(workspace.path)
        return report.WorkspaceRow(
            id=self.hide("workspace", workspace.id),
            title=self.hide("title", workspace.title),
            path=self.hide("path", workspace.path),
            exists=exists,
            kind=kind,
            real_path_matches=NATIVE.same(NATIVE.resolve(workspace.path), workspace.path) if exists else None,
            space=self.hide("space", space),
            registered=len(workspace.session_ids),
            on_disk=len(folders) if counted else None,
            archived=len(workspace.session_ids & self.registry.archived),
            sessions=self._split(folders) if counted else None,
            unregistered=self._unregistered(folders) if counted else None,
        )

    def _split(self, folders: Iterable[SessionFolder]) -> report.Split:
        headers = map(self._headers.get, folders)
        kinds = Counter(header.is_conversation if isinstance(header, Header) else None for header in headers)
        return report.Split(total=kinds.total(), conversations=kinds[True], subagents=kinds[False], unknown=kinds[None])

    def _unregistered(self, folders: Iterable[SessionFolder]) -> report.Split | None:
        return self._split(folder for folder in folders if folder.name not in self._listed) if self.known else None

    def _orphans(self) -> list[report.OrphanSpace]:
        claimed = {space_name(workspace.path) for workspace in self.registry.workspaces}
        return [
            report.OrphanSpace(space=self.hide("space", space), sessions=self._split(folders))
            for space, folders in self._spaces.items()
            if self.known and space not in claimed
        ]

    def _identity(self, folder: SessionFolder) -> report.Identity:
        read = self._headers[folder]
        header = read if isinstance(read, Header) else None
        return report.Identity(
            id=self.hide("session", header.id if header else folder.name),
            space=self.hide("space", folder.space),
            registered=folder.name in self._listed if self.known else None,
            origin=header.origin if header else None,
            depth=header.depth if header else None,
            parent=self.hide("session", header.parent) if header and header.parent else None,
            cwd=self.hide("path", header.cwd) if header and header.cwd else None,
            format_version=header.version if header else None,
            counts_as_conversation=header.is_conversation if header else None,
        )


def _kind(path: str) -> Literal["dir", "file", "symlink", "junction", "missing", "unknown"]:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except (OSError, ValueError):
        return "unknown"
    if is_junction(status):
        return "junction"
    return "symlink" if stat.S_ISLNK(status.st_mode) else "dir" if stat.S_ISDIR(status.st_mode) else "file"
