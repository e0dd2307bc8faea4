"""Cmdlets that make, move, copy and remove items."""

import re

from handrail.core.effects import Selection
from handrail.effects.powershell.cmdlets.listing import FILTERS, is_filtered, listed
from handrail.effects.powershell.cmdlets.table import Call, cmdlet
from handrail.effects.powershell.dotnet import fresh_name
from handrail.effects.powershell.objects import Object, collected, items, text, texts
from handrail.effects.powershell.shell import has_wildcard, provider
from handrail.effects.powershell.syntax import Block
from handrail.effects.values import Entries, Value, spelling

_MACHINE_DRIVES = frozenset({"hklm", "hkcr", "hku", "registry", "cert", "wsman", "iis"})
_LINKS = ("symboliclink", "junction", "hardlink")
_FOREIGN_RECURSE = re.compile(r"-?-recursive|-(?:rf|fr)v?|/s")
_FOREIGN_SWITCH = re.compile(r"/[a-z]|--\w*")


def _chosen(call: Call, *, deep: bool = False) -> list[Value]:
    """The items that the paths and the filters pick together."""
    if not is_filtered(call):
        return call.paths()
    chosen: list[Value] = []
    for path in call.shell.paths(call.subject):
        searched = has_wildcard(path) or (call.has("recurse") and not isinstance(path, Entries))
        chosen += listed(call, path, Selection(deep=deep)) if searched else [path]
    return chosen


def _change_settings(call: Call) -> None:
    """Report changes on drives that hold the machine's settings, and removals from the user's registry."""
    removing = call.name.startswith(("remove", "clear"))
    for path in texts(call.subject):
        drive = provider(path)
        if drive in _MACHINE_DRIVES or (drive == "hkcu" and removing):
            call.process.external("system-change", f"{call.name} {spelling(path)}")
        elif drive == "env":
            call.shell.set("env:" + spelling(path)[4:].lstrip("\\/"), call["value"])


@cmdlet("remove-item", f"path {FILTERS} filter= stream= recurse! force!", changes=True)
def remove_item(call: Call) -> None:
    # `rm -rf a b` and `rd /s /q a` fail in Windows PowerShell, but run wherever the name is not an alias.
    written = [f"-{flag}" for flag in call.flags] + [
        spelling(word).lower() for word in texts([call["path"], *call.operands])
    ]
    recursive = call.has("recurse") or any(map(_FOREIGN_RECURSE.fullmatch, written))
    _change_settings(call)
    deep = recursive and ("include" in call.given or "filter" in call.given)
    for path in _chosen(call, deep=deep) + call.shell.paths(collected(call.operands), wildcards=True):
        if not _FOREIGN_SWITCH.fullmatch(spelling(path).lower()):
            call.process.delete(path, recursive=recursive)


def _for_item(call: Call, parameter: str, item: Value) -> Object:
    """A script block given for a parameter is run for each piped item."""
    value = call[parameter]
    return call.shell.apply(value, item) if isinstance(value, Block) else value


def _transfers(call: Call) -> list[tuple[Value, Value]]:
    if call.piped is not None and "path" in call.given and "destination" not in call.given:
        call.given["destination"] = call.given.pop("path")
    sources = _chosen(call, deep=call.has("recurse"))
    several = (len(sources) > 1 or any(isinstance(source, Entries) for source in sources)) and _names_a_folder(call)
    return [
        (source, call.shell.landing(source, destination, several=several))
        for source in sources
        for destination in call.shell.paths(_for_item(call, "destination", source) or ".")
    ]


def _names_a_folder(call: Call) -> bool:
    """A destination that is computed for each item is that item's new path."""
    return isinstance(call["destination"], str)


@cmdlet("move-item", f"path destination {FILTERS} filter= force! passthru!", changes=True)
def move_item(call: Call) -> Object:
    transfers = _transfers(call)
    for source, new_path in transfers:
        call.process.move(source, new_path, overwrite=call.has("force"))
    return call.passed_through(new_path for _, new_path in transfers)


@cmdlet(
    "copy-item", f"path destination {FILTERS} filter= tosession= fromsession= recurse! force! passthru!", changes=True
)
def copy_item(call: Call) -> Object:
    transfers = _transfers(call)
    for source, new_path in transfers:
        if call.has("recurse") and not call.process.is_file(source):
            call.process.write(new_path, "merge", source=source)
        else:
            call.process.write(new_path, "folder" if call.process.is_folder(source) else "replace", source=source)
    return call.passed_through(new_path for _, new_path in transfers)


@cmdlet("rename-item", "path newname literalpath= force! passthru!", changes=True)
def rename_item(call: Call) -> Object:
    if call.piped is not None and "newname" not in call.given:
        call.given["newname"] = call.given.pop("path", None)
    renamed = []
    for path in call.paths():
        name = call.shell.path(_for_item(call, "newname", path))
        renamed.append(call.shell.sibling(path, name))
        call.process.move(path, renamed[-1], overwrite=False)
    return call.passed_through(renamed)


@cmdlet("new-item mkdir", "path name= itemtype= value= force! type>itemtype target>value", changes=True)
def new_item(call: Call) -> Object:
    _change_settings(call)
    kind = "directory" if call.name == "mkdir" else call.word("itemtype") or "file"
    link = next((name for name in _LINKS if name.startswith(kind)), None)
    # `mkdir -p a/b` works because -p is short for -Path.
    places = [*items(call["path"]), *call.operands] or (call.piped if kind[0] == "d" else None) or ["."]
    paths = call.shell.paths([call.shell.join(place, *items(call["name"])) for place in places])
    for path in paths:
        if link:
            to = call.shell.path(call["value"])
            to = call.process.locate(to) if link == "junction" else to
            call.process.link(path, to, hard=link == "hardlink", overwrite=call.has("force"))
        elif "directory".startswith(kind):
            call.process.write(path, "folder")
        else:
            call.process.write(path, "replace" if call.has("force") else "create", content=text(call.input("value")))
    return collected(call.shell.full_path(path) for path in paths)


@cmdlet("new-temporaryfile")
def new_temporary_file(call: Call) -> Object:
    return call.process.temp_path()


@cmdlet("new-guid get-random", "inputobject=")
def random_name(call: Call) -> Object:
    return call.input("inputobject") or call.shell.merge([fresh_name(call.shell), None])


@cmdlet("set-item clear-item", "path value literalpath= force!", changes=True)
def set_item(call: Call) -> None:
    _change_settings(call)


@cmdlet("(set|new|remove|clear|rename)-itemproperty", "path name value literalpath= propertytype= type=", changes=True)
def set_item_property(call: Call) -> None:
    _change_settings(call)
    for path in call.paths():
        call.process.write(path, "attributes")


@cmdlet("set-acl", "path aclobject literalpath=", changes=True)
def set_acl(call: Call) -> None:
    call.process.external("permission-mutation", f"set-acl {spelling(text(call.subject))}")
    for path in call.paths():
        call.process.write(path, "attributes")
