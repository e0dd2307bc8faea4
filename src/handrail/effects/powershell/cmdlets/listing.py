"""Cmdlets that find items and compute paths."""

import dataclasses
from typing import Literal

from handrail.core.effects import Selection
from handrail.effects.powershell.cmdlets.table import Call, cmdlet
from handrail.effects.powershell.filters import named, without
from handrail.effects.powershell.members import attribute
from handrail.effects.powershell.objects import UNKNOWN, Object, collected, items, texts
from handrail.effects.powershell.shell import has_wildcard, provider
from handrail.effects.values import Entries, Unknown, Value, options, pattern, spelling

FILTERS = "literalpath= include= exclude="


def is_filtered(call: Call) -> bool:
    return any(name in call.given for name in ("filter", "include", "exclude"))


def listed(call: Call, path: Value, selection: Selection) -> list[Value]:
    """The entries in a folder, or those that a wildcard in the last name picks, after the call's filters."""
    process = call.process
    if isinstance(path, Entries):
        inner = _filtered(call, selection)
        # What lies in some of the folders below is part of those folders, or else known by its own name.
        if inner.names == ("*",):
            return [path]
        return [Entries(path.folder, dataclasses.replace(inner, deep=True, narrowed=True))]
    folders: list[Value] = [path]
    if has_wildcard(path) and "literalpath" not in call.given:
        folder, name = process.paths.split(spelling(path))
        if has_wildcard(name):
            selection = named(selection, (name,))
        folders = call.shell.paths((folder or ".") if has_wildcard(name) else path, wildcards=True)
    elif process.is_file(path):
        return [process.locate(path)]
    return [process.entries(folder, _filtered(call, selection)) for folder in folders]


def _filtered(call: Call, selection: Selection) -> Selection:
    for parameter in ("filter", "include"):
        if names := texts(call[parameter]):
            known = all(isinstance(name, str) for name in names)
            selection = named(selection, tuple(_glob(name) for name in names))
            selection = dataclasses.replace(selection, narrowed=selection.narrowed or not known)
    return without(selection, tuple(name for name in texts(call["exclude"]) if isinstance(name, str)))


def _glob(name: Value) -> str:
    return "*" if name == "*.*" else name if isinstance(name, str) else pattern(name)


def _elsewhere(call: Call) -> list[Value]:
    """Items of other drives than the file system's keep their path, so that removing them is understood."""
    return [path for path in texts(call.subject) if provider(path)]


@cmdlet(
    "get-childitem",
    f"path filter {FILTERS} depth= attributes= recurse! force! file! directory! name! hidden! s>recurse "
    "ad>directory af>file",
)
def get_child_item(call: Call) -> Object:
    attributes = call.word("attributes")
    folders, files = call.has("directory") or attributes.startswith("d"), call.has("file") or "!d" in attributes
    kind: Literal["any", "file", "folder"] = "folder" if folders else "file" if files else "any"
    deep = call.has("recurse") or call.word("depth") not in ("", "0")
    selection = Selection(deep=deep, kind=kind, narrowed=call.has("hidden"))
    paths = call.shell.paths("." if call.subject is None else call.subject)
    found = [entries for path in paths for choice in options(path) for entries in listed(call, choice, selection)]
    result = collected(found + _elsewhere(call))
    return attribute(call.shell, result, "name") if call.has("name") else result


@cmdlet("get-item resolve-path convert-path", f"path {FILTERS} filter= force! relative!")
def get_item(call: Call) -> Object:
    found: list[Value] = []
    for path in call.shell.paths(call.subject):
        picks = has_wildcard(call.process.paths.name(spelling(path))) and isinstance(path, str)
        found += listed(call, path, Selection(deep=False)) if picks else [call.shell.full_path(path)]
    return collected(found + _elsewhere(call))


@cmdlet("join-path", "path childpath additionalchildpath= resolve!")
def join_path(call: Call) -> Object:
    names = [*items(call["childpath"]), *items(call["additionalchildpath"]), *call.operands]
    if call.piped is not None and "childpath" not in call.given:
        return collected(call.shell.join(folder, call["path"]) for folder in call.piped)
    return collected(call.shell.join(folder, *names) for folder in items(call.subject))


@cmdlet("split-path", "path literalpath= parent! leaf! leafbase! extension! qualifier! noqualifier! resolve!")
def split_path(call: Call) -> Object:
    if call.has("qualifier") or call.has("noqualifier"):
        return UNKNOWN
    for switch, name in (("leaf", "name"), ("leafbase", "basename"), ("extension", "extension")):
        if call.has(switch):
            return attribute(call.shell, call.subject, name)
    return collected(call.shell.parent(path) or "." for path in call.shell.paths(call.subject))


@cmdlet("get-command", "name")
def get_command(call: Call) -> Object:
    """The command may be missing, so its name is only known where it is called."""
    return call.shell.merge([call["name"], None]) if "name" in call.given else Unknown("$(Get-Command)")
