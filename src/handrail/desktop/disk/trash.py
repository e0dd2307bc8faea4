"""The trash: each item is a folder with its `payload` and `meta.json`."""

import json
import logging
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import private_folder, write_atomically
from handrail.core.support.jsonl import JsonLog, Record
from handrail.core.support.masking import mask
from handrail.desktop.disk import moving
from handrail.desktop.refusals import Refusal

log = logging.getLogger(__name__)

VERSION = 1

_ID = re.compile(r"[0-9]{8}T[0-9]{6}-[0-9a-f]{8}")

_BAD_ID = Text(
    "A trash id looks like 20260131T235959-0a1b2c3d. Take it from desktop_hand_list_trash.",
    "回收站 id 形如 20260131T235959-0a1b2c3d。请从 desktop_hand_list_trash 获取。",
)
_NO_ITEM = Text(
    "The trash holds no readable item {id}. See desktop_hand_list_trash.",
    "回收站中没有可读取的项目 {id}。请查看 desktop_hand_list_trash。",
)


@dataclass(frozen=True, slots=True)
class Item:
    folder: Path
    meta: Record

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def payload(self) -> str:
        return str(self.folder / "payload")

    @property
    def original_path(self) -> str:
        return str(self.meta["originalPath"])

    @property
    def is_held(self) -> bool:
        return not self.meta.get("restoredAt") and os.path.lexists(self.payload)

    def save(self, **changes: object) -> None:
        self.meta.update(changes)
        write_atomically(self.folder / "meta.json", json.dumps(self.meta, indent=2).encode())


class Trash:
    def __init__(self, folder: Path, clock: Clock) -> None:
        self.folder = folder
        self._clock = clock

    def put(
        self, call: ToolCall, path: str, shown: str, reason: str, rule: Record | None, *, keep: bool = False
    ) -> Item:
        """With `keep` the trash gets a copy, for a file that is about to be replaced."""
        item = self._describe(call, path, shown, reason, rule)

        def arrived(kind: moving.MoveKind) -> None:
            if kind != item.meta["moveKind"]:
                item.save(moveKind=kind)
            self._index("quarantine", item, originalPath=path, sessionId=call.session.id)

        try:
            # The record comes first, so that no crash leaves a payload that nothing explains.
            private_folder(item.folder)
            item.save()
            if keep:
                moving.copy(path, item.payload)
                arrived("copy")
            else:
                moving.move(path, item.payload, arrived)
        except OSError:
            if not item.is_held:
                with suppress(OSError):
                    moving.remove(str(item.folder))
            raise
        return item

    def restore(self, item: Item, destination: str) -> None:
        def arrived(kind: moving.MoveKind) -> None:
            count = item.meta.get("restoreCount", 0) + 1
            item.save(restoredAt=iso(self._clock()), restoredTo=destination, restoreCount=count, lastRestoreKind=kind)
            self._index("restore", item, restoredTo=destination)

        os.makedirs(os.path.dirname(destination), exist_ok=True)
        moving.move(item.payload, destination, arrived)

    def find(self, id: str) -> Item:
        if not _ID.fullmatch(id):
            raise Refusal("invalid-argument", _BAD_ID)
        if item := _read(self.folder / "items" / id):
            return item
        raise Refusal("not-found", _NO_ITEM.format(id=id))

    def items(self) -> Iterator[Item]:
        """In no order, and with those that were restored."""
        return filter(None, (_read(folder) for folder in self.folder.glob("items/*") if _ID.fullmatch(folder.name)))

    def older_than(self, moment: float) -> list[Item]:
        return [item for item in self.items() if item.meta["deletedAt"] < iso(max(moment, 0))]

    def purge(self, item: Item) -> None:
        """The payload loses its name first, so that no crash leaves a part of it to be restored as the whole."""
        doomed = str(item.folder / "purged")
        with suppress(FileNotFoundError):
            os.rename(item.payload, doomed)
        moving.discard(doomed)
        moving.remove(str(item.folder))
        self._index("purge", item)

    def _describe(self, call: ToolCall, path: str, shown: str, reason: str, rule: Record | None) -> Item:
        now = iso(self._clock())
        item = Item(self.folder / "items" / f"{re.sub('[-:]', '', now)[:15]}-{secrets.token_hex(4)}", {})
        item.meta.update(
            version=VERSION,
            id=item.id,
            originalPath=path,
            displayPath=shown,
            payloadPath=item.payload,
            size=moving.size_of(path),
            type=moving.kind_of(path),
            mtime=moving.mtime_of(os.lstat(path)),
            deletedAt=now,
            sessionId=call.session.id,
            callId=call.id,
            tool=call.tool,
            reason=mask(reason),
            policyRule=rule,
            mode="trash",
            moveKind="rename",
            restoredAt=None,
            restoredTo=None,
        )
        return item

    def _index(self, action: str, item: Item, **fields: object) -> None:
        """Never fails, since what it records has happened, and `meta.json` tells of it too."""
        line = {"action": action, "id": item.id, "version": VERSION, "ts": iso(self._clock()), **fields}
        try:
            JsonLog(self.folder / "index.jsonl", sys.maxsize).append(lambda _: line)
        except OSError as error:
            log.warning("[desktop-hand] the trash's index cannot be written: %s", error)


def _read(folder: Path) -> Item | None:
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    match meta:
        case {"originalPath": str(), "deletedAt": str()} if meta.get("version", VERSION) == VERSION:
            return Item(folder, meta)
    return None
