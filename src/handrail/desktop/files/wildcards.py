"""What a bulk call comes to, item by item. It is worked out once, so the guard and the disk get the same list."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from cachetools import LRUCache

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.policy import locate
from handrail.desktop.access.zones import upwards
from handrail.desktop.arguments import MAX_ITEMS, CopyPaths, MovePath, MovePaths, TrashPaths
from handrail.desktop.refusals import Refusal

Bulk = MovePaths | CopyPaths | TrashPaths

_KEPT_CALLS = 16

_TOO_MANY = Text("One call takes at most {limit} items. Split the work.", "每次调用最多 {limit} 项，请分批进行。")
_NO_MATCH = Text("Nothing matches {patterns}.", "没有与 {patterns} 匹配的项目。")


@dataclass(frozen=True, slots=True)
class Expansion:
    items: list[MovePath]
    """Each with whole paths. An item for the trash has no destination."""
    folders: list[str]
    """Those that have to be made, outermost first."""
    unmatched: list[str]


class Expansions:
    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._kept = LRUCache[tuple[str, str], tuple[Bulk, Expansion]](_KEPT_CALLS)
        self._lock = threading.Lock()

    def of(self, call: ToolCall, args: Bulk) -> Expansion:
        with self._lock:
            kept = self._kept.get(key := (call.session.id, call.id))
        if kept is None or kept[0] != args:
            kept = args, self._expand(call, args)
            with self._lock:
                self._kept[key] = kept
        return kept[1]

    def forget(self, call: ToolCall) -> None:
        with self._lock:
            self._kept.pop((call.session.id, call.id), None)

    def _expand(self, call: ToolCall, args: Bulk) -> Expansion:
        places = self._authority.places
        paths = places.paths

        def whole(path: str) -> str:
            return locate(path, call.cwd, places, follow=False).given

        def destination(item: MovePath, source: str, *, is_match: bool) -> str:
            if isinstance(args, TrashPaths):
                return ""
            is_folder = is_match or item.destination.endswith(("/", paths.sep))
            return paths.join(whole(item.destination), paths.name(source)) if is_folder else whole(item.destination)

        asked = [(item, whole(item.source)) for item in _items(args)]
        patterns = {source for _, source in asked if _is_pattern(source)}
        # A wildcard leaves out what another item names, and the folders that are being filled.
        taken = set() if isinstance(args, CopyPaths) else {source for _, source in asked}
        ends = {whole(item.destination) for item, _ in asked if item.destination} if patterns else ()
        filled = {above for end in ends for above in upwards(end)}
        items: list[MovePath] = []
        unmatched = []
        for item, source in asked:
            sources = [source]
            if is_match := source in patterns:
                sources = [path for path in self._matches(call, source) if path not in taken and path not in filled]
                if not isinstance(args, CopyPaths):
                    taken.update(sources)
                if not sources:
                    unmatched.append(item.source)
            if len(items) + len(sources) > MAX_ITEMS:
                raise Refusal("invalid-argument", _TOO_MANY.format(limit=MAX_ITEMS))
            items += [
                MovePath(source=path, destination=destination(item, path, is_match=is_match), overwrite=item.overwrite)
                for path in sources
            ]
        if not items:
            raise Refusal("not-found", _NO_MATCH.format(patterns=", ".join(unmatched[:10])))
        parents = {paths.parent(item.destination) for item in items if item.destination}
        missing = {
            path for parent in parents for path in takewhile(lambda path: not os.path.lexists(path), upwards(parent))
        }
        return Expansion(items, sorted(missing), unmatched)

    def _matches(self, call: ToolCall, pattern: str) -> Iterator[str]:
        """In any case, since cameras write `.JPG`. As in a shell, only a dot matches the dot of a hidden name."""
        folder, wanted = os.path.split(pattern)
        wanted = wanted.casefold().replace("[", "[[]")
        self._authority.policy(call.session).require_readable("list", locate(folder, call.cwd, self._authority.places))
        for name in sorted(os.listdir(folder)):
            if fnmatchcase(name.casefold(), wanted) and (wanted[0] == "." or name[0] != "."):
                yield os.path.join(folder, name)


def _items(args: Bulk) -> list[MovePath]:
    if isinstance(args, TrashPaths):
        return [MovePath(source=path, destination="") for path in args.paths]
    return args.moves if isinstance(args, MovePaths) else args.copies


def _is_pattern(path: str) -> bool:
    """A file that really has such a name is meant itself."""
    return any(mark in os.path.basename(path) for mark in "*?") and not os.path.lexists(path)
