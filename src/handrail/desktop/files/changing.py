"""The file tools that change something. Each checks the policy and returns the change, not yet made."""

import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.policy import Deletion, Place, locate
from handrail.desktop.access.zones import Verb
from handrail.desktop.arguments import DeletePath, MovePath, RestorePath, WriteFile
from handrail.desktop.disk import moving
from handrail.desktop.disk.trash import Item
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal

_WRITE = Text("Write {size} bytes to {path}.", "向 {path} 写入 {size} 字节。")
_MOVE = Text("Move {path} to {to}.", "将 {path} 移动到 {to}。")
_COPY = Text("Copy {path} to {to}.", "将 {path} 复制到 {to}。")
_TRASH = Text("Move {path} to the trash. Reason: {reason}", "将 {path} 移入回收站。理由：{reason}")
_DESTROY = Text(
    "PERMANENTLY delete {path}, with no trash. Reason: {reason}", "永久删除 {path}，不经回收站。理由：{reason}"
)
_RESTORE = Text("Restore {path} from the trash to {to}.", "将 {path} 从回收站恢复到 {to}。")
_REPLACING = Text("{change} What is there now goes to the trash.", "{change}该处现有的内容将移入回收站。")
_LONGEST_SHOWN = 4096

_MISSING = Text('"{path}" does not exist.', '"{path}" 不存在。')
_EXISTS = Text('"{path}" already exists. {remedy}', '"{path}" 已存在。{remedy}')
_OVERWRITE = Text("Choose another path, or pass overwrite: true.", "请换一个路径，或传入 overwrite: true。")
_ELSEWHERE = Text("A restore never overwrites; pass another destination.", "恢复不会覆盖，请传入其他 destination。")
_NOT_A_FILE = Text('"{path}" is not an ordinary file.', '"{path}" 不是普通文件。')
_NESTED = Text("The source and the destination lie in one another.", "源路径与目标路径互相包含。")
_NOT_UNICODE = Text("The content holds half of a surrogate pair.", "内容中含有不成对的代理字符。")
_RESTORED = Text("{id} is no longer in the trash; it has been restored.", "{id} 已不在回收站中，它已被恢复。")
_UNCONFIRMED = Text(
    'The delete mode for "{path}" is direct, so this cannot be undone. If that is meant, pass confirm_direct: true.',
    '"{path}" 的删除模式为 direct，删除后无法恢复。如确需删除，请传入 confirm_direct: true。',
)
_LOCKED = Text(
    "Permanent deletion is locked. The person can unlock it with "
    "`/desktop-hand authorize files <minutes> <actions> direct-delete`.",
    "永久删除未解锁。用户可运行 `/desktop-hand authorize files <分钟> <次数> direct-delete` 解锁。",
)


@dataclass(frozen=True, slots=True)
class Change:
    action: str
    summary: Text
    make: Callable[[], tuple[Record, Record]]
    """Gives the tool's result and the audit's fields."""
    source: str | None = None
    """What it moves, copies or removes."""
    destination: str | None = None
    replaces: bool = False


class FileChanger:
    """Made afresh each time that a call is checked, so that links and zones are as the call finds them."""

    def __init__(self, authority: Authority, call: ToolCall) -> None:
        self._authority = authority
        self._call = call
        self._trash = authority.trash
        self._policy = authority.policy(call.session)

    def write_file(self, args: WriteFile) -> Change:
        place = self._writable("write", args.file_path, follow=True)
        try:
            data = args.content.encode()
        except UnicodeEncodeError:
            raise Refusal("invalid-argument", _NOT_UNICODE) from None
        if os.path.lexists(place.real) and moving.kind_of(place.real) != "file":
            raise Refusal("invalid-argument", _NOT_A_FILE.format(path=place.given))
        replaced = self._replaced(place, overwrite=args.overwrite)

        def make() -> tuple[Record, Record]:
            os.makedirs(folder := os.path.dirname(place.real), exist_ok=True)
            draft, old = Path(folder, f".handrail-{secrets.token_hex(6)}"), None
            try:
                with draft.open("xb") as file:
                    if replaced:
                        shutil.copymode(place.real, draft)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                if replaced:
                    old = self._trash.put(
                        self._call, place.real, place.given, "overwritten", _rule(replaced), keep=True
                    )
                (os.replace if replaced else moving.move)(str(draft), place.real)
            finally:
                draft.unlink(missing_ok=True)
            done = {"path": place.real, "bytes": len(data), **_id_of(old)}
            return done, done

        summary = _summary(_WRITE.format(size=len(data), path=_shown(place)), replaced)
        return Change("write_file", summary, make, None, place.real, bool(replaced))

    def move_path(self, args: MovePath) -> Change:
        source = self._writable("move", args.source)
        destination = self._writable("move", args.destination)
        _require_present(source)
        paths, replaced = self._authority.places.paths, None
        name, new_name = paths.name(source.real), paths.name(destination.given)
        if paths.same(source.real, destination.real) and paths.same(name, new_name) and name != new_name:
            # Only the case changes, and resolving has put the old one back.
            destination = Place(destination.given, paths.join(paths.parent(source.real), new_name))
        else:
            self._require_apart(source, destination)
            replaced = self._replaced(destination, overwrite=args.overwrite)

        return self._transfer("move_path", _MOVE, moving.move, source, destination, replaced)

    def copy_path(self, args: MovePath) -> Change:
        source = locate(args.source, self._call.cwd, self._authority.places, follow=False)
        self._policy.require_readable("copy", source, whole=True)
        destination = self._writable("copy", args.destination)
        _require_present(source)
        self._require_apart(source, destination)
        replaced = self._replaced(destination, overwrite=args.overwrite)
        return self._transfer("copy_path", _COPY, moving.copy, source, destination, replaced)

    def delete_path(self, args: DeletePath, *, always_trash: bool = False) -> Change:
        place = self._writable("delete", args.path)
        deletion = self._policy.deletion(place)
        _require_present(place)
        fields = {"path": place.real, "policy": deletion.rule, "reason": args.reason}
        words = {"path": _shown(place), "reason": quoted(args.reason)}

        def to_trash() -> tuple[Record, Record]:
            item = self._trash.put(self._call, place.real, place.given, args.reason, _rule(deletion))
            done = {"trashId": item.id, "trashPath": str(item.folder)}
            done |= {key: item.meta[key] for key in ("size", "mtime", "type")}
            hint = f'desktop_hand_restore_path({{ trash_id: "{item.id}" }})'
            return {"mode": "trash", "path": place.real, **done, "restoreHint": hint}, fields | done

        def for_good() -> tuple[Record, Record]:
            moving.remove(place.real)
            return {"mode": "direct", "path": place.real}, fields

        if deletion.mode == "trash" or always_trash:
            return Change("delete_trash", _TRASH.format(**words), to_trash, place.real)
        if not args.confirm_direct:
            raise Refusal("confirm-required", _UNCONFIRMED.format(path=place.given))
        needs_unlock = self._authority.settings.policy.delete.direct_delete_requires_unlock
        if needs_unlock and not self._authority.grants.scope(self._call.session, "files").direct_delete:
            raise Refusal("direct-delete-locked", _LOCKED)
        return Change("delete_direct", _DESTROY.format(**words), for_good, place.real)

    def restore_path(self, args: RestorePath) -> Change:
        item = self._trash.find(args.trash_id)
        if zone := self._policy.zone_of(item):
            raise zone.refusal("restore", item.id)
        if not item.is_held:
            raise Refusal("already-restored", _RESTORED.format(id=item.id))
        place = self._writable("restore", args.destination or item.original_path)
        if os.path.lexists(place.real):
            raise Refusal("destination-exists", _EXISTS.format(path=place.given, remedy=_ELSEWHERE))

        def make() -> tuple[Record, Record]:
            self._trash.restore(item, place.real)
            done = {"trashId": item.id, "restoredTo": place.real, "originalPath": item.original_path}
            return done | {"restoreCount": item.meta["restoreCount"]}, done | {"path": place.real}

        summary = _RESTORE.format(path=quoted(item.original_path, _LONGEST_SHOWN), to=_shown(place))
        return Change("restore_path", summary, make, item.payload, place.real)

    def _transfer(
        self,
        action: str,
        sentence: Text,
        carry: Callable[[str, str], None],
        source: Place,
        destination: Place,
        replaced: Deletion | None,
    ) -> Change:
        def make() -> tuple[Record, Record]:
            os.makedirs(os.path.dirname(destination.real), exist_ok=True)
            old = None
            if replaced:
                old = self._trash.put(self._call, destination.real, destination.given, "overwritten", _rule(replaced))
            try:
                carry(source.real, destination.real)
            except OSError:
                if old:
                    with suppress(OSError):
                        self._trash.restore(old, destination.real)
                raise
            done = {"source": source.real, "destination": destination.real, **_id_of(old)}
            return done, done

        summary = _summary(sentence.format(path=_shown(source), to=_shown(destination)), replaced)
        return Change(action, summary, make, source.real, destination.real, bool(replaced))

    def _writable(self, verb: Verb, path: str, *, follow: bool = False) -> Place:
        place = locate(path, self._call.cwd, self._authority.places, follow=follow)
        self._policy.require_writable(verb, place, whole=verb != "write")
        return place

    def _require_apart(self, source: Place, destination: Place) -> None:
        paths = self._policy.paths
        if paths.contains(source.real, destination.real) or paths.contains(destination.real, source.real):
            raise Refusal("invalid-argument", _NESTED)

    def _replaced(self, place: Place, *, overwrite: bool) -> Deletion | None:
        """An overwrite is a deletion of the old content."""
        if not os.path.lexists(place.real):
            return None
        if not overwrite:
            raise Refusal("destination-exists", _EXISTS.format(path=place.given, remedy=_OVERWRITE))
        return self._policy.deletion(place)


def _require_present(place: Place) -> None:
    if not os.path.lexists(place.real):
        raise Refusal("not-found", _MISSING.format(path=place.given))
    if moving.kind_of(place.real) == "other":
        raise Refusal("invalid-argument", _NOT_A_FILE.format(path=place.given))


def _shown(place: Place) -> str:
    return quoted(place.real, _LONGEST_SHOWN)


def _summary(change: Text, replaced: Deletion | None) -> Text:
    return _REPLACING.format(change=change) if replaced else change


def _rule(deletion: Deletion) -> Record | None:
    return None if deletion.source == "global" else deletion.rule


def _id_of(item: Item | None) -> Record:
    return {"trashId": item.id} if item else {}
