"""The file actions behind library calls."""

from handrail.core.effects import WriteMode
from handrail.effects.scripting import pathnames
from handrail.effects.scripting.library import Call, Entry
from handrail.effects.scripting.objects import ANYTHING, Handle, Object, alternatives, text
from handrail.effects.values import Unknown, Value, options

_PATH = ("path", "file", "name", "filename", "fname", "path_or_buf", "f", "fp", "outfile")
_SOURCE = ("src", "source")
_TARGET = ("dst", "target", "dest")


def _paths(given: Object) -> list[Value]:
    """A descriptor or an open file in the place of a path names nothing new."""
    named = (choice for choice in alternatives(given) if not isinstance(choice, int | None))
    return [text(choice) for choice in named if not (isinstance(choice, Handle) and choice.kind != "url")]


def read(call: Call) -> Object:
    for path in _paths(call.get(0, *_PATH)):
        call.process.read(path)
        call.script.files_read.add(call.process.locate(path))
    return Handle("content", call.get(0, *_PATH))


def _write(call: Call, given: Object, mode: WriteMode, content: Value | None = None) -> None:
    for path in _paths(given):
        derived = mode == "replace" and call.process.locate(path) in call.script.files_read
        call.process.write(path, "edit" if derived else mode, content=content)


def _mode(flags: Object) -> WriteMode | None:
    """How a mode such as `w` or `ax` writes, if it does. One that is unknown is taken for reading."""
    letters = "".join(flag.partition(":")[0] for flag in alternatives(flags) if isinstance(flag, str))
    modes: dict[str, WriteMode] = {"x": "create", "w": "replace", "a": "append", "+": "edit"}
    return next((mode for letter, mode in modes.items() if letter in letters), None)


def open_file(call: Call) -> Object:
    path, mode = call.get(0, *_PATH), _mode(call.get(1, "mode", "flags"))
    if mode in (None, "edit"):
        read(call)
    if mode is None:
        return Handle("reader", path)
    _write(call, path, mode, None if mode == "edit" else "")
    return Handle("file", call.process.locate(text(path)) if _paths(path) else ANYTHING)


def add_content(call: Call) -> None:
    """Write to an open file. Opening it was the effect."""
    disk = call.process.disk
    for path in options(call.text(0)):
        if isinstance(path, str) and isinstance(known := disk.written.get(path), str):
            disk.record_write(path, "replace", text(pathnames.glue(known, call.get(1))), None)


def writes(mode: WriteMode) -> Entry:
    """A function of a path and the content for it."""

    def entry(call: Call) -> None:
        chosen = "append" if call.flag("append") else _mode(call.get(None, "flag", "flags")) or mode
        _write(call, call.get(0, *_PATH), chosen, call.text(1, "data"))

    return entry


def changes(mode: WriteMode) -> Entry:
    return lambda call: _write(call, call.get(0, *_PATH), mode)


def saves(position: int) -> Entry:
    """A library that saves to a path or to an open file. Anything but text is taken for the latter."""

    def entry(call: Call) -> Object:
        for target in alternatives(call.get(position, *_PATH)):
            if isinstance(target, Handle):
                add_content(call.given(target, ANYTHING))
            elif not isinstance(text(target), Unknown) or isinstance(target, Unknown):
                _write(call, target, _mode(call.get(None, "mode")) or "replace")
        return ANYTHING

    return entry


def delete(call: Call, *, recursive: bool = False) -> None:
    call.process.delete(call.text(0, *_PATH), recursive=recursive or call.flag("recursive"))


def delete_tree(call: Call) -> None:
    delete(call, recursive=True)


def _destination(call: Call) -> Value:
    target = call.text(1, *_TARGET)
    return call.process.destination(call.text(0, *_SOURCE), target) if call.process.is_folder(target) else target


def rename(call: Call) -> Object:
    call.process.move(call.text(0, *_SOURCE), call.text(1, *_TARGET))
    return call.get(1, *_TARGET)


def move_into(call: Call) -> Object:
    return rename(call.given(call.get(0, *_SOURCE), _destination(call)))


def copy(call: Call) -> Object:
    source = call.text(0, *_SOURCE)
    call.process.write(call.text(1, *_TARGET), "merge" if call.process.is_folder(source) else "replace", source=source)
    return call.get(1, *_TARGET)


def copy_into(call: Call) -> Object:
    return copy(call.given(call.get(0, *_SOURCE), _destination(call)))


def copy_tree(call: Call) -> Object:
    call.process.write(call.text(1, *_TARGET), "merge", source=call.text(0, *_SOURCE))
    return call.get(1, *_TARGET)


def links(*, hard: bool) -> Entry:
    """A function of what is linked to, then the link."""
    return lambda call: call.process.link(call.text(1, *_TARGET), call.text(0, *_SOURCE), hard=hard)


def unpack(call: Call) -> None:
    call.process.write(call.text(1, "path", "extract_dir", default="."), "merge")


def change_mode(call: Call) -> None:
    _write(call, call.get(0, *_PATH), "attributes")
    if call.get(1, "mode") in (0o777, "777", "0777"):
        call.process.external("permission-mutation", "chmod 777")


def change_folder(call: Call) -> None:
    call.process.chdir(call.text(0, "path"))


def temporary(call: Call, *, folder: bool) -> Object:
    """A fresh name, in the temp folder unless the call names another."""
    path: Object = call.process.temp_path(folder=folder)
    if (place := call.get(None, "dir", default=None)) is not None:
        path = pathnames.join(call.given(place, pathnames.name_in(call.process, path)))
    return path
