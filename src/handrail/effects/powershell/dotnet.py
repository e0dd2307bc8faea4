"""The .NET and COM members that touch files, processes or the machine."""

import base64
import ntpath
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from handrail.core.effects import Selection, WriteMode
from handrail.effects.powershell.filters import process_named
from handrail.effects.powershell.objects import UNKNOWN, Instance, Leaf, Object, joined, name_of, text, truth
from handrail.effects.powershell.operators import binary
from handrail.effects.powershell.parser import parse
from handrail.effects.powershell.shell import Shell
from handrail.effects.sql import destroys_data
from handrail.effects.values import Entries, Unknown, Value, concat, either, options, spelling

ITEM_METHODS = {
    "delete": ("directory", "delete"),
    "moveto": ("file", "move"),
    "copyto": ("file", "copy"),
    "getfiles": ("directory", "getfiles"),
    "enumeratefiles": ("directory", "getfiles"),
    "getdirectories": ("directory", "getdirectories"),
    "setaccesscontrol": ("file", "setaccesscontrol"),
}
"""Methods of a file or folder object, as the static methods that take it first."""

_SPECIAL_FOLDERS = {
    "userprofile": "",
    "desktop": "Desktop",
    "desktopdirectory": "Desktop",
    "mydocuments": "Documents",
    "personal": "Documents",
    "mypictures": "Pictures",
    "mymusic": "Music",
    "myvideos": "Videos",
    "applicationdata": "AppData/Roaming",
    "localapplicationdata": "AppData/Local",
}
_ENUMS = frozenset({"specialfolder", "environment+specialfolder", "environmentvariabletarget", "searchoption"})


@dataclass(frozen=True, slots=True)
class _Call:
    shell: Shell
    given: list[Object]

    def __getitem__(self, position: int) -> Object:
        return self.given[position] if position < len(self.given) else None

    def path(self, position: int = 0) -> Value:
        return self.shell.path(self[position])


def call(shell: Shell, kind: str, name: str, given: list[Object]) -> Object:
    """Use a method or a property of the type."""
    if member := _MEMBERS.get(f"{kind}.{name}"):
        return member(_Call(shell, given))
    if name == "new":
        return Instance(kind)
    return name if kind in _ENUMS else Unknown(f"[{kind}]::{name}")


def fresh_name(shell: Shell) -> str:
    """A random name, which no file has yet."""
    return shell.process.paths.name(shell.process.temp_path())


def _delete(call: _Call) -> None:
    call.shell.process.delete(call.path(), recursive=truth(call[1]) is not False)


def _delete_matches(call: _Call, *, recursive: bool) -> None:
    for path in call.shell.paths(call[0], wildcards=True):
        call.shell.process.delete(path, recursive=recursive)


def _move(call: _Call) -> None:
    call.shell.process.move(call.path(), call.path(1), overwrite=truth(call[2]) is not False)


def _copy(call: _Call, mode: WriteMode | None = None) -> None:
    mode = mode or ("create" if truth(call[2]) is False else "replace")
    call.shell.process.write(call.path(1), mode, source=call.path())


def _write(call: _Call, mode: WriteMode, position: int = 0) -> Object:
    call.shell.process.write(call.path(position), mode)
    return call.shell.full_path(call[position]) if mode == "folder" else UNKNOWN


def _open(call: _Call) -> Object:
    mode = name_of(call[1])
    writes = any(word in mode for word in ("create", "truncate", "append")) or "write" in name_of(call[2])
    return (
        _write(call, "append" if "append" in mode else "edit" if "open" in mode else "replace") if writes else UNKNOWN
    )


def _stream_writer(call: _Call) -> Object:
    wraps_a_stream = call[0] == UNKNOWN
    return UNKNOWN if wraps_a_stream else _write(call, "append" if call[1] is True else "replace")


def _list(call: _Call, kind: Literal["any", "file", "folder"]) -> Object:
    name = call[1] if isinstance(call[1], str) and call[1] != "*.*" else "*"
    deep = name_of(call[2]) not in ("", "topdirectoryonly")
    return call.shell.process.entries(call.path(), Selection((str(name),), deep, kind))


def _combine(call: _Call) -> Object:
    rooted = [n for n, part in enumerate(call.given) if spelling(call.shell.path(part)).startswith(("/", "\\"))]
    rooted += [n for n, part in enumerate(call.given) if spelling(text(part))[1:2] == ":"]
    return call.shell.join(*call.given[max(rooted, default=0) :] or [""])


def _name_part(call: _Call, part: Callable[[str], str]) -> Object:
    def of(path: Value) -> Value:
        if isinstance(path, Entries):
            names = path.selection.names
            return Unknown("$_.Name", part(names[0]) or "*") if len(names) == 1 else Unknown("$_.Name")
        return part(ntpath.basename(path.rstrip("\\/"))) if isinstance(path, str) else UNKNOWN

    return either(map(of, options(call.path())))


def _file_name(call: _Call) -> Object:
    name, path = _name_part(call, str), call.path()
    if isinstance(path, Entries) and isinstance(name, Unknown):
        return Leaf(name.spelling, name.pattern, entries=path)
    return name


def _directory_name(call: _Call) -> Object:
    path = call.path()
    if isinstance(path, Entries) and path.selection.deep:
        return Entries(path.folder, Selection(kind="folder", narrowed=True))
    return call.shell.parent(path)


def _change_extension(call: _Call) -> Object:
    path, ending = call.path(), "." + name_of(call[1]).lstrip(".")
    if isinstance(path, Entries):
        return concat(Entries(path.folder, Selection()), ending)
    return concat(ntpath.splitext(path)[0] if isinstance(path, str) else path, ending)


def _root(call: _Call) -> Object:
    path = call.path()
    return ntpath.splitdrive(path)[0] + call.shell.process.paths.sep if isinstance(path, str) else UNKNOWN


def _special_folder(call: _Call) -> Object:
    below = _SPECIAL_FOLDERS.get(name_of(call[0]))
    return UNKNOWN if below is None else call.shell.full_path(f"~/{below}")


def _set_variable(call: _Call) -> None:
    name, scope = name_of(call[0]), name_of(call[2])
    if scope in ("", "process"):
        call.shell.set(f"env:{name}", call[1])
    elif scope != "user":
        call.shell.process.external("permission-mutation", f"machine-wide variable {name.upper()}")


def _decode(call: _Call) -> Object:
    """The decoded bytes stand as their text, in UTF-8 or UTF-16."""
    if not isinstance(encoded := call[0], str):
        return UNKNOWN
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return UNKNOWN
    return data.decode("utf-16-le" if b"\0" in data else "utf-8", errors="replace")


def _script_block(call: _Call) -> Object:
    code = joined(list(call.shell.lines(call[0])), "\n")
    return parse(code) if isinstance(code, str) else code


def _sql(call: _Call) -> Object:
    if destroys_data(spelling(text(call[0]))):
        call.shell.process.external("database-destruction", "SQL command")
    return UNKNOWN


def _start(call: _Call) -> Object:
    call.shell.process.run(["cmd", "/c", concat(text(call[0]), " ", joined(call[1], " "))])
    return UNKNOWN


_Member = Callable[[_Call], Object]
_BY_NAMES: dict[str, _Member] = {
    "file.delete directory.delete": _delete,
    "filesystem.deletefile filesystemobject.deletefile": partial(_delete_matches, recursive=False),
    "filesystem.deletedirectory filesystemobject.deletefolder": partial(_delete_matches, recursive=True),
    "file.move directory.move filesystem.movefile filesystem.movedirectory": _move,
    "filesystemobject.movefile filesystemobject.movefolder": _move,
    "file.copy filesystem.copyfile": _copy,
    "file.replace filesystemobject.copyfile": partial(_copy, mode="replace"),
    "filesystem.copydirectory filesystemobject.copyfolder": partial(_copy, mode="merge"),
    "file.writealltext file.writealllines file.writeallbytes": lambda call: call.shell.save(call.path(), call[1]),
    "file.appendalltext file.appendalllines": lambda call: call.shell.save(call.path(), call[1], append=True),
    "file.readalltext file.readalllines file.readlines file.readallbytes": lambda call: call.shell.load(call.path()),
    "file.create file.createtext file.openwrite filesystemobject.createtextfile": partial(_write, mode="replace"),
    "streamwriter.new": _stream_writer,
    "file.appendtext": partial(_write, mode="append"),
    "file.open filestream.new": _open,
    "file.setattributes file.setlastwritetime file.setaccesscontrol": partial(_write, mode="attributes"),
    "directory.createdirectory filesystemobject.createfolder": partial(_write, mode="folder"),
    "file.createsymboliclink directory.createsymboliclink": lambda call: call.shell.process.link(
        call.path(), call.path(1)
    ),
    "directory.getfiles directory.enumeratefiles": partial(_list, kind="file"),
    "directory.getdirectories directory.enumeratedirectories": partial(_list, kind="folder"),
    "directory.getfilesystementries directory.enumeratefilesystementries": partial(_list, kind="any"),
    "directory.getcurrentdirectory environment.currentdirectory": lambda call: call.shell.process.cwd,
    "path.getfullpath fileinfo.new directoryinfo.new filesystemobject.getfolder filesystemobject.getfile": (
        lambda call: call.shell.full_path(call[0])
    ),
    "zipfile.extracttodirectory": partial(_write, mode="merge", position=1),
    "zipfile.createfromdirectory": partial(_write, mode="create", position=1),
    "webclient.downloadfile": partial(_write, mode="replace", position=1),
    "path.combine": _combine,
    "path.join": lambda call: call.shell.join(*call.given or [""]),
    "path.getfilename": _file_name,
    "path.getfilenamewithoutextension": partial(_name_part, part=lambda name: ntpath.splitext(name)[0]),
    "path.getextension": partial(_name_part, part=lambda name: ntpath.splitext(name)[1]),
    "path.getdirectoryname directory.getparent": _directory_name,
    "path.getpathroot": _root,
    "path.changeextension": _change_extension,
    "path.directoryseparatorchar": lambda call: call.shell.process.paths.sep,
    "path.gettemppath": lambda call: call.shell.process.places.temp[0] + call.shell.process.paths.sep,
    "path.gettempfilename": lambda call: call.shell.process.temp_path(),
    "directory.createtempsubdirectory": lambda call: call.shell.process.temp_path(folder=True),
    "path.getrandomfilename guid.newguid": lambda call: fresh_name(call.shell),
    "environment.getfolderpath": _special_folder,
    "environment.getenvironmentvariable": lambda call: call.shell.get(f"env:{name_of(call[0])}"),
    "environment.setenvironmentvariable": _set_variable,
    "environment.newline": lambda call: "\n",
    "string.empty": lambda call: "",
    "string.format": lambda call: binary("-f", call[0], call.given[1:]),
    "string.concat": lambda call: joined(call.given, ""),
    "string.join": lambda call: joined(call[1] if len(call.given) == 2 else call.given[1:], text(call[0])),
    "convert.frombase64string": _decode,
    "encoding.utf8 encoding.unicode encoding.ascii": lambda call: Instance("encoding"),
    "encoding.getstring encoding.getbytes": lambda call: call[0],
    "scriptblock.create": _script_block,
    "process.start shell.run shell.exec": _start,
    "process.getprocessesbyname": lambda call: process_named(name_of(call[0])),
    "sqlcommand.new": _sql,
    "arraylist.new list.new list[].new": lambda call: [],
}
_MEMBERS = {name: member for names, member in _BY_NAMES.items() for name in names.split()}
