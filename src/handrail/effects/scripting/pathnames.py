"""Building paths and taking them apart."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from handrail.core.effects import Selection
from handrail.effects.process import Process
from handrail.effects.scripting.library import Call, Entry
from handrail.effects.scripting.listings import EVERY_NAME, Listed
from handrail.effects.scripting.objects import Items, Object, for_each_choice, name_of, text
from handrail.effects.values import Unknown, concat, pattern, spelling

LONGEST = 100_000
"""Longer text becomes unknown, well before it would count as past the size limit."""


def glue(*parts: Object) -> Object:
    words = [name_of(part) if isinstance(part, Listed) and part.part != "path" else text(part) for part in parts]
    return concat(*words) if sum(len(spelling(word)) + len(pattern(word)) for word in words) < LONGEST else Unknown("?")


def below(process: Process, folder: Object, name: Object, *, restart: bool = True) -> Object:
    """`name` inside `folder`. With `restart`, an absolute name replaces the folder."""
    if isinstance(name, Listed) and folder == "":
        return name
    if isinstance(name, Listed):
        return _listed_below(process, folder, name)
    rooted = isinstance(name, str | Unknown) and process.paths.is_absolute(pattern(name))
    if folder == "" or (restart and rooted):
        return text(name)
    if isinstance(folder, Listed) and (folder.part == "path" or folder.here):
        last = process.paths.name(pattern(text(name)).rstrip("/"))
        if last == "..":
            return Unknown(f"{spelling(text(folder))}/..")
        some = not isinstance(name, str) or folder.selection != Selection(kind="folder")
        return Listed(object(), folder.folder, Selection((last or "*",), skip=folder.selection.skip, narrowed=some))
    closed = isinstance(folder, str) and folder.endswith(("/", process.paths.sep))
    return glue(folder, "" if closed else process.paths.sep, name)


def _listed_below(process: Process, folder: Object, entry: Listed) -> Object:
    if entry.part == "path":
        return entry
    if isinstance(folder, Listed) and folder.folder == entry.folder:
        some = folder.selection.narrowed or folder.selection.names != EVERY_NAME or entry.selection.narrowed
        skip = tuple(dict.fromkeys(entry.selection.skip + folder.selection.skip))
        return replace(entry, part="path", selection=replace(entry.selection, narrowed=some, skip=skip))
    if isinstance(folder, str) and process.locate(folder) == entry.folder:
        return replace(entry, part="path")
    return below(process, folder, name_of(entry))


def join(call: Call, *, restart: bool = True) -> Object:
    def step(folder: Object, name: Object) -> Object:
        return below(call.process, folder, name, restart=restart)

    return for_each_choice(call.args or ["."], lambda parts: reduce(step, ["", *parts]))


def on_path(compute: Callable[[Process, Object], Object]) -> Entry:
    return lambda call: for_each_choice([call.get(0, "path")], lambda chosen: compute(call.process, chosen[0]))


def _split(process: Process, path: str) -> tuple[str, str]:
    return process.paths.split(path.rstrip("/" + process.paths.sep) or path)


def parent_of(process: Process, path: Object, *, top: str = ".") -> Object:
    match path:
        case str():
            return _split(process, path)[0] or top
        case Listed(_, folder, Selection(deep=False), "path"):
            return folder
        case Listed(_, folder, _, "path"):
            return Listed(object(), folder, Selection(kind="folder", narrowed=True))
        case Unknown(written, known) if process.paths.parent(known):
            return Unknown(process.paths.parent(written), process.paths.parent(known))
    return Unknown(f"{spelling(text(path))}/..")


def name_in(process: Process, path: Object) -> Object:
    if isinstance(path, Listed):
        return replace(path, part="name", here=path.here and path.part == "name")
    return _split(process, path)[1] if isinstance(path, str) else Unknown("name")


def _suffix(process: Process, path: Object) -> Object:
    if isinstance(path, Listed):
        return replace(path, part="suffix")
    return os.path.splitext(_split(process, path)[1])[1] if isinstance(path, str) else Unknown("suffix")


def _stem(process: Process, path: Object) -> Object:
    return os.path.splitext(_split(process, path)[1])[0] if isinstance(path, str) else Unknown("stem")


def _split_suffix(process: Process, path: Object) -> Object:
    if isinstance(path, str):
        return Items([path.removesuffix(str(_suffix(process, path))), _suffix(process, path)])
    whole = isinstance(path, Listed) and path.part == "path"
    root = below(process, parent_of(process, path), Unknown("stem")) if whole else Unknown("stem")
    return Items([root, _suffix(process, path)])


def _parents(process: Process, path: Object) -> Object:
    found = [parent_of(process, path)]
    while isinstance(found[-1], str) and len(found) < 32 and (above := parent_of(process, found[-1])) != found[-1]:
        found.append(above)
    return Items(found, exact=isinstance(path, str))


def _absolute(process: Process, path: Object) -> Object:
    if isinstance(path, Listed):
        return replace(path, part="path") if path.here else path
    if not isinstance(path, str):
        return process.locate(text(path))
    return process.locate(path, follow=False)


def _expand_home(process: Process, path: Object) -> Object:
    word = text(path)
    if not isinstance(path, str | Unknown) or not re.match(r"~($|[/\\])", pattern(word)):
        return path
    return glue(_home(process), path[1:] if isinstance(path, str) else Unknown(path.spelling[1:], path.pattern[1:]))


def _expand_variables(process: Process, path: Object) -> Object:
    if not isinstance(path, str):
        return path
    pieces = re.split(r"(\$\w+|\$\{\w+\}|%\w+%)" if process.paths.windows else r"(\$\w+|\$\{\w+\})", path)
    return glue(
        *(process.env.get(piece.strip("${}%"), Unknown(piece)) if n % 2 else piece for n, piece in enumerate(pieces))
    )


def _home(process: Process) -> Object:
    return process.env.get("USERPROFILE" if process.paths.windows else "HOME", process.places.user_home)


def with_name(call: Call) -> Object:
    return join(call.given(parent(call), call.get(1, "name")))


def with_suffix(call: Call) -> Object:
    return with_name(call.given(call.get(0), glue(stem(call), call.get(1, "suffix"))))


def script_path(call: Call) -> Object:
    """The file that is being followed. Inline code has none."""
    own = call.script.args[0] if call.script.args else "-"
    if isinstance(own, str) and own and not own.startswith(("-", "[")):
        return call.script.start.locate(own)
    return Unknown("__file__")


def script_folder(call: Call) -> Object:
    """Node gives inline code the working directory."""
    path = script_path(call)
    return parent_of(call.process, path) if isinstance(path, str) else call.script.start.cwd


def home(call: Call) -> Object:
    return _home(call.process)


def cwd(call: Call) -> Object:
    return call.process.cwd


def separator(call: Call) -> Object:
    return call.process.paths.sep


def temp_folder(call: Call) -> Object:
    return call.process.places.temp[0]


parent = on_path(parent_of)
parents = on_path(_parents)
name = on_path(name_in)
suffix = on_path(_suffix)
stem = on_path(_stem)
split_suffix = on_path(_split_suffix)
absolute = on_path(_absolute)
real = on_path(lambda process, path: process.locate(path) if isinstance(path, str) else _absolute(process, path))
expand_home = on_path(_expand_home)
expand_variables = on_path(_expand_variables)
normal = on_path(lambda process, path: "." if path == "" else path)
