"""What the host's tools do. Their arguments come straight from the model, so any of them can be of any type."""

from collections.abc import Callable, Mapping

from handrail.core.calls import CallKind, ToolCall
from handrail.core.effects import Origin, Selection, WriteMode
from handrail.effects.dialects import Language
from handrail.effects.limits import MAX_SOURCE
from handrail.effects.patches import apply_patch
from handrail.effects.process import Process
from handrail.effects.skim import skim

Args = Mapping[str, object]

_LANGUAGES: dict[CallKind, Language] = {"bash": "bash", "powershell": "powershell", "javascript": "javascript"}
_PATH_KEYS = ("file_path", "path", "filePath", "filepath", "filename", "file")


def use_tool(process: Process, call: ToolCall) -> None:
    tool, args = call.tool, call.args
    if call.kind in _LANGUAGES:
        if call.kind != "javascript" and (folder := text_argument(args, "workdir")):
            process.chdir(folder)
        run_code(process, call)
    elif call.kind in _FILE_CALLS:
        _FILE_CALLS[call.kind](process, args)
    elif tool in _DESKTOP_TOOLS:
        process.origin = Origin(is_granted=call.is_granted)
        _DESKTOP_TOOLS[tool](process, _with_homes(process, args))
    elif call.kind == "unfamiliar":
        _use_unfamiliar(process, call)


def _use_unfamiliar(process: Process, call: ToolCall) -> None:
    from handrail.effects.tools.unfamiliar import ToolUse

    use, known = ToolUse(process, call), _FILE_TOOLS.get(call.server_and_name[1])
    if known and not (use.is_far or call.roles):
        # Unlike the host's own tools, file servers expand the tilde.
        known(process, _with_homes(process, call.args))
    else:
        use.follow()


def run_code(process: Process, call: ToolCall) -> None:
    if isinstance(call.code, str):
        process.become(_LANGUAGES[call.kind], call.code, [call.tool])
    elif call.code is not None:
        skim(process, str(call.code))


def text_argument(args: Args, *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := args.get(key), str)), None)


def _with_homes(process: Process, args: Args) -> Args:
    def expanded(value: object) -> object:
        if isinstance(value, list):
            return [process.expand_home(item) if isinstance(item, str) else item for item in value]
        return process.expand_home(value) if isinstance(value, str) else value

    return {key: expanded(value) for key, value in args.items()}


def _read(process: Process, args: Args) -> None:
    paths = args.get("paths")
    for path in paths if isinstance(paths, list) else [text_argument(args, *_PATH_KEYS)]:
        if isinstance(path, str):
            process.read(path)


def _grep(process: Process, args: Args) -> None:
    path, include = text_argument(args, "path") or ".", text_argument(args, "include")
    if include and "{" not in include and process.is_folder(path):
        process.read(process.entries(path, Selection((include.rpartition("/")[2],), kind="file")))
    else:
        process.read(path)


def _changed_path(process: Process, args: Args, *keys: str) -> str:
    """Empty, and recorded as such, if the call gives none."""
    path = text_argument(args, *(keys or _PATH_KEYS)) or ""
    if not path.strip():
        process.external("unknown-write-target", "a file tool with no path")
        return ""
    return path


def _write(process: Process, args: Args) -> None:
    content = text_argument(args, "content", "file_text", "text")
    process.write(
        _changed_path(process, args), "append" if args.get("mode") == "append" else "replace", content=content
    )


def _edit(process: Process, args: Args) -> None:
    path = _changed_path(process, args)
    content = _old_content(process, path)
    edits = args.get("edits")
    for edit in edits if isinstance(edits, list) else [args]:
        if isinstance(edit, Mapping):
            process.spend(len(content) // 10_000)
            content = _edited(content, edit)
    process.write(path, "edit", content=content)


def _old_content(process: Process, path: str) -> str:
    return (process.content(path) or "").replace("\r\n", "\n") if path else ""


def _edited(content: str, edit: Args) -> str:
    old = (text_argument(edit, "old_string", "old_str", "oldText") or "").replace("\r\n", "\n")
    new = text_argument(edit, "new_string", "new_str", "newText") or ""
    if not old or old not in content:
        # The file may change before the edit runs, so the new text counts all the same.
        return f"{content}\n{new}"
    return content.replace(old, new, max(1, MAX_SOURCE // (len(new) + 1)) if edit.get("replace_all") else 1)


def _insert(process: Process, args: Args) -> None:
    path, after = _changed_path(process, args), args.get("insert_line")
    lines = _old_content(process, path).split("\n")
    position = min(max(after, 0), len(lines)) if isinstance(after, int) else len(lines)
    lines.insert(position, text_argument(args, "new_str", "insert_text") or "")
    process.write(path, "edit", content="\n".join(lines))


def _patch(process: Process, args: Args) -> None:
    apply_patch(process, text_argument(args, "patch", "input", "diff", "patchText", "command") or "")


def _move(process: Process, args: Args) -> None:
    process.move(*_source_and_destination(process, args))


def _copy(process: Process, args: Args) -> None:
    source, destination = _source_and_destination(process, args)
    process.write(destination, "merge" if process.is_folder(source) else "replace", source=source)


def _source_and_destination(process: Process, args: Args) -> tuple[str, str]:
    source = _changed_path(process, args, "source", "source_path", "src", "from", "old_path", "path")
    return source, source and _changed_path(process, args, "destination", "destination_path", "dst", "to", "new_path")


def _make_folder(process: Process, args: Args) -> None:
    process.write(_changed_path(process, args), "folder")


def _entry(process: Process, args: Args, key: str) -> str:
    """To the desktop's tools, a link with a slash at its end is still the link."""
    path = _changed_path(process, args, key)
    return path if process.paths.is_root(path) else path.rstrip("/" + process.paths.sep)


def _desktop_write(process: Process, args: Args) -> None:
    mode: WriteMode = "replace" if args.get("overwrite") else "create"
    process.write(_entry(process, args, "file_path"), mode, content=text_argument(args, "content"))


def _desktop_delete(process: Process, args: Args) -> None:
    process.delete(_entry(process, args, "path"), recursive=True, to_trash=not args.get("confirm_direct"))


def _desktop_move(process: Process, args: Args) -> None:
    source, destination = _entry(process, args, "source"), _entry(process, args, "destination")
    if (overwrite := bool(args.get("overwrite"))) and process.is_folder(destination):
        process.delete(destination, recursive=True, to_trash=True)
    process.move(source, destination, overwrite=overwrite)


def _desktop_copy(process: Process, args: Args) -> None:
    source, destination = _entry(process, args, "source"), _entry(process, args, "destination")
    if (overwrite := bool(args.get("overwrite"))) and process.is_folder(destination):
        process.delete(destination, recursive=True, to_trash=True)
    process.write(destination, "replace" if overwrite else "create", source=source)


def _desktop_each(key: str, act: Callable[[Process, Args], None]) -> Callable[[Process, Args], None]:
    """The desktop has already put the matches in place of each wildcard, and named the folders that it will make."""

    def each(process: Process, args: Args) -> None:
        for folder in _listed(args, "folders"):
            _make_folder(process, {"path": folder})
        for item in _listed(args, key):
            act(process, _with_homes(process, item if isinstance(item, Mapping) else {"path": item}))

    return each


def _desktop_launch(process: Process, args: Args) -> None:
    """The desktop has already put the application's command in `argv`."""
    _read(process, args)
    if argv := _listed(args, "argv"):
        process.run(list(map(str, argv)))


def _listed(args: Args, key: str) -> list[object]:
    return value if isinstance(value := args.get(key), list) else []


_FILE_CALLS: dict[CallKind, Callable[[Process, Args], None]] = {
    "read": _read,
    "search": _grep,
    "write": _write,
    "edit": _edit,
    "insert": _insert,
    "patch": _patch,
}

_FILE_TOOLS: dict[str, Callable[[Process, Args], None]] = {
    **dict.fromkeys(("read_file", "read_text_file", "read_media_file", "read_multiple_files"), _read),
    **dict.fromkeys(("write_file", "create_file"), _write),
    **dict.fromkeys(("edit_file", "edit_block", "multi_edit"), _edit),
    **dict.fromkeys(("move_file", "rename_file"), _move),
    "apply_patch": _patch,
    "copy_file": _copy,
    "create_directory": _make_folder,
}
"""By the name that follows `mcp__<server>__`."""

_DESKTOP_TOOLS: dict[str, Callable[[Process, Args], None]] = {
    "desktop_hand_revoke": lambda process, args: None,
    "desktop_hand_read_file": _read,
    "desktop_hand_write_file": _desktop_write,
    "desktop_hand_move_path": _desktop_move,
    "desktop_hand_delete_path": _desktop_delete,
    "desktop_hand_move_paths": _desktop_each("moves", _desktop_move),
    "desktop_hand_copy_paths": _desktop_each("copies", _desktop_copy),
    "desktop_hand_trash_paths": _desktop_each("paths", _desktop_delete),
    "desktop_hand_launch": _desktop_launch,
    "desktop_hand_restore_path": lambda process, args: process.write(
        text_argument(args, "destination") or "", "create"
    ),
}
