"""cmd's own commands for files and folders."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from handrail.core.effects import Selection
from handrail.effects.cmd.batch import Batch
from handrail.effects.values import Entries, Lines, Unknown, Value, lines_of, spelling

_SWITCHES = re.compile(r"(?:/(?:-?[a-z?](?::[^/\\]*)?|a-?[rhsad]{1,4}|o-?[nsedg]))+", re.I)
_WILDCARD = re.compile(r"[*?]")


@dataclass(frozen=True, slots=True)
class Arguments:
    switches: frozenset[str]
    """Lower-case, without the slash or a colon."""
    paths: list[Value]

    @classmethod
    def of(cls, batch: Batch, words: list[Value]) -> "Arguments":
        switches: set[str] = set()
        paths = []
        for word in words:
            if isinstance(word, str) and _SWITCHES.fullmatch(word):
                switches.update(word.lower().replace(":", "").split("/"))
            else:
                paths.append(batch.local(word))
        return cls(frozenset(switches), paths)


def has_wildcard(path: Value) -> bool:
    return isinstance(path, str) and bool(_WILDCARD.search(path))


def search(batch: Batch, path: Value, kind: Literal["any", "file", "folder"], *, deep: bool) -> Value:
    """The entries that a path picks, where a folder means its contents and `*.*` also finds names without a dot."""
    process = batch.process
    folder, name = process.paths.split(path) if isinstance(path, str) else ("", "")
    if name in ("", ".", "..") or process.is_folder(path):
        return path if isinstance(path, Entries) else process.entries(path, Selection(deep=deep, kind=kind))
    pattern = "*" if name == "*.*" else name.replace("[", "[[]")
    return process.entries(folder or ".", Selection((pattern,), deep, kind))


def _matches(batch: Batch, path: Value) -> list[Value]:
    return batch.matches(spelling(path).replace("*.*", "*")) if has_wildcard(path) else [path]


def _delete(batch: Batch, args: Arguments) -> None:
    deep = "s" in args.switches
    for path in args.paths:
        folder = batch.process.is_folder(path) or spelling(path).endswith(("\\", "/", "."))
        searched = isinstance(path, str) and (deep or folder or has_wildcard(path))
        batch.process.delete(search(batch, path, "file", deep=deep) if searched else path)


def _remove_folder(batch: Batch, args: Arguments) -> None:
    for path in args.paths:
        for found in _matches(batch, path):
            batch.process.delete(found, recursive="s" in args.switches)


def _make_folder(batch: Batch, args: Arguments) -> None:
    for path in args.paths:
        batch.process.write(path, "folder")


def _transfers(batch: Batch, args: Arguments) -> list[tuple[Value, Value]]:
    *sources, destination = args.paths if len(args.paths) > 1 else [*args.paths, "."]
    found = [match for source in sources[:1] for match in _matches(batch, source)]
    return [
        (source, batch.landing(source, destination, several=len(found) > 1 or isinstance(source, Entries)))
        for source in found
    ]


def _move(batch: Batch, args: Arguments) -> None:
    for source, new_path in _transfers(batch, args):
        batch.process.move(source, new_path, overwrite="-y" not in args.switches)


def _copy(batch: Batch, args: Arguments) -> None:
    for source, new_path in _transfers(batch, args):
        if spelling(source).lower() == "nul":
            batch.process.write(args.paths[-1], content="")
        else:
            batch.process.write(new_path, "create" if "-y" in args.switches else "replace", source=source)


def _rename(batch: Batch, args: Arguments) -> None:
    if len(args.paths) == 2:
        old, name = args.paths
        name = Unknown(spelling(name), spelling(name)) if has_wildcard(name) else name
        for source in _matches(batch, old):
            batch.process.move(source, batch.sibling(source, name), overwrite=False)


def _link(batch: Batch, args: Arguments) -> None:
    if len(args.paths) == 2:
        path, to = args.paths
        batch.process.link(path, batch.process.locate(to) if "j" in args.switches else to, hard="h" in args.switches)


def _type(batch: Batch, args: Arguments) -> Lines:
    lines: Lines = []
    for path in args.paths:
        for found in _matches(batch, path):
            batch.process.read(found)
            text = "" if spelling(found).lower() == "nul" else batch.process.content(found)
            lines += lines_of(Unknown(f"type {spelling(found)}") if text is None else text)
    return lines


def _list(batch: Batch, args: Arguments) -> Lines:
    if "b" not in args.switches:
        return [Unknown("dir")]
    kind: Literal["any", "file", "folder"] = (
        "folder" if "ad" in args.switches else "file" if "a-d" in args.switches else "any"
    )
    if "s" in args.switches:
        return [search(batch, path, kind, deep=True) for path in args.paths or ["."]]
    found = [search(batch, path, kind, deep=False) for path in args.paths or ["."]]
    # Without /s only names are printed, and those are paths only in the current folder.
    return [
        match if isinstance(match, Entries) and match.folder == batch.process.cwd else Unknown("dir") for match in found
    ]


def _change_folder(batch: Batch, args: Arguments) -> Lines:
    if not args.paths:
        return [batch.process.cwd]
    folder = " ".join(map(spelling, args.paths)) if len(args.paths) > 1 else args.paths[0]
    drive = re.match(r"[a-z]:", spelling(folder).lower())
    # Without /d, naming another drive's folder leaves the shell where it is.
    if "d" in args.switches or not drive or spelling(batch.process.cwd).lower().startswith(drive[0]):
        batch.enter(folder)
    return []


def _push_folder(batch: Batch, args: Arguments) -> None:
    batch.pushed.append(batch.process.cwd)
    _change_folder(batch, Arguments(frozenset("d"), args.paths))


COMMANDS: dict[str, Callable[[Batch, Arguments], Lines | None]] = {
    "cd": _change_folder,
    "chdir": _change_folder,
    "copy": _copy,
    "del": _delete,
    "dir": _list,
    "erase": _delete,
    "md": _make_folder,
    "mkdir": _make_folder,
    "mklink": _link,
    "move": _move,
    "popd": lambda batch, _: batch.pop_folder(),
    "pushd": _push_folder,
    "rd": _remove_folder,
    "ren": _rename,
    "rename": _rename,
    "rmdir": _remove_folder,
    "type": _type,
}
