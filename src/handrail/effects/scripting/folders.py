"""Listing, walking and globbing, without touching the disk."""

import re
from dataclasses import replace

from handrail.core.effects import Selection
from handrail.effects.process import Process
from handrail.effects.scripting.library import Call, Entry
from handrail.effects.scripting.listings import EVERY_NAME, Listed, of_kind
from handrail.effects.scripting.objects import ANYTHING, Items, Object, alternatives, text
from handrail.effects.scripting.pathnames import below
from handrail.effects.values import Entries, Unknown, options

_WILDCARD = re.compile(r"[*?[{]")
_BRACES = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")


def listing(process: Process, folder: Object, selection: Selection, *, names: bool = False) -> Items:
    found: list[Object] = []
    for choice in alternatives(folder):
        word = text(choice)
        if isinstance(word, Entries):
            some = selection.narrowed or word.selection.narrowed or word.selection.names != EVERY_NAME
            word = Entries(word.folder, replace(selection, deep=True, narrowed=some, skip=word.selection.skip))
        else:
            word = process.entries(word, selection)
        for entry in options(word):
            if isinstance(entry, Entries):
                here = entry.folder == process.cwd
                found.append(Listed(object(), entry.folder, entry.selection, "name" if names else "path", here))
            else:
                found.append(Unknown("name") if names else entry)
    return Items(found, exact=False)


def list_names(call: Call) -> Object:
    return listing(call.process, call.get(0, "path", default="."), Selection(deep=call.flag("recursive")), names=True)


def list_paths(call: Call) -> Object:
    return listing(call.process, call.get(0, "path", default="."), Selection(deep=call.flag("recursive")))


def walk(call: Call) -> Object:
    def level(top: Object) -> Object:
        folders, files = Selection(kind="folder"), Selection(kind="file")
        root = listing(call.process, top, folders).items[0]
        return Items([root, *(listing(call.process, top, kind, names=True) for kind in (folders, files))])

    return Items([level(top) for top in alternatives(call.get(0, "top"))], exact=False)


def matching(process: Process, folder: Object, wanted: Object) -> Items:
    """What a glob pattern finds, starting from the folder."""
    found: list[Object] = []
    for choice in alternatives(wanted):
        if isinstance(choice, str) and _WILDCARD.search(choice):
            found += _matching(process, folder, choice)
        elif isinstance(choice, Unknown) and not choice.pattern.startswith("*"):
            found.append(Unknown(choice.spelling, choice.pattern.replace("[*]", "*")))
        else:
            found += [below(process, start, choice) for start in alternatives(folder)]
    return Items(found, exact=False)


def _matching(process: Process, folder: Object, wanted: str) -> list[Object]:
    fixed = process.paths.parent(_WILDCARD.split(wanted)[0])
    *way, last = re.split(r"[\\/]+", wanted[len(fixed) :].strip("\\/"))
    braces = _BRACES.fullmatch(last)
    names = tuple(braces[1] + choice + braces[3] for choice in braces[2].split(",")) if braces else (last,)
    selection = Selection(
        EVERY_NAME if last == "**" else names,
        deep=bool(way) or last == "**",
        narrowed=any(step != "**" for step in way),
    )
    starts = (below(process, start, fixed) if fixed else start or "." for start in alternatives(folder))
    return [entry for start in starts for entry in listing(process, start, selection).items]


def glob(call: Call) -> Items:
    """One pattern or a list of them. One that starts with `!` leaves things out, which is not worked out."""
    wanted = call.get(0, "pathname", "pattern")
    folder = call.get(None, "root_dir", "cwd", default="")
    patterns = wanted.items if isinstance(wanted, Items) else [wanted]
    chosen = (pattern for pattern in patterns if not (isinstance(pattern, str) and pattern.startswith("!")))
    return Items([entry for pattern in chosen for entry in matching(call.process, folder, pattern).items], exact=False)


def is_kind(*, folder: bool) -> Entry:
    def entry(call: Call) -> Object:
        path = call.get(0)
        return of_kind(path, folder=folder) if isinstance(path, Listed) else ANYTHING

    return entry


def exists(call: Call) -> Object:
    """A path that is missing now is undecided, since a program that is not understood may make it."""
    return call.process.exists(call.text(0)) or ANYTHING
