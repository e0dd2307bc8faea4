"""The gated tools: what the model reads about each, the grant that it needs, and who plans it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from handrail.core.calls import ToolCall
from handrail.core.feature import Arguments
from handrail.desktop import arguments as takes
from handrail.desktop.access import requests
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import Mode
from handrail.desktop.controls import scope_of
from handrail.desktop.files.changing import Change, FileChanger
from handrail.desktop.files.planning import FilePlanner
from handrail.desktop.files.reading import FileReader
from handrail.desktop.input.gestures import ACTIONS
from handrail.desktop.input.injector import Injector
from handrail.desktop.input.launcher import Launcher
from handrail.desktop.input.observer import Observer
from handrail.desktop.pipeline import Route
from handrail.desktop.plans import Plan, Result

_BATCH = (
    'Up to 20 inputs with one approval: [{"action":"click","x":1,"y":2},{"action":"type_text","text":"a"}]. '
    f"Actions, with their tools' arguments: {', '.join(ACTIONS)}. "
    "Stops at a failure, or once another window is in front that no window or wait action has named."
)
_ELEMENTS = "The foreground window's controls and text, as [id,role,name,x,y,w,h,...states such as focused,{value}]."
_WAIT = "Wait until a window, or an element or text in the foreground window, is there (or gone). Up to 30 s."
_LAUNCH = (
    "Start an installed application, open a file, folder or url with its default one, or both. Waits for its window."
)
_MOVE = (
    "Move or rename up to 5000 items as one plan, checked whole first; one action each, one undo for all. "
    'A destination is the full new path, or a folder if it ends in / or the source has * or ?: {"source":'
    '"~/Downloads/*.pdf","destination":"~/Papers"}. The first match wins. Makes missing folders.'
)
_AUTHORIZE = (
    "Ask to use the person's desktop (applications, screen, mouse, keys) or to change files anywhere, "
    "as in sorting a folder. Brings the other desktop_hand tools. Ask once for the whole chore."
)


def routes(
    authority: Authority, observer: Observer, injector: Injector, launcher: Launcher, files: FilePlanner
) -> list[Route]:
    reader, override = FileReader(authority), partial(requests.override, authority)

    def authorize(call: ToolCall, args: takes.Authorize) -> Plan:
        # Only the person moves a conversation from its private desktop to theirs.
        is_private = args.private or (args.mode != "files" and launcher.devices.is_private(call.session))
        scope = scope_of(is_unasked=args.unasked, is_private=is_private, names=args.applications)
        return requests.authorize(authority, call, args, scope, lambda: launcher.devices.prepare(call.session))

    def sees(name: str, about: str, grant: Mode | None, see: Callable[[ToolCall, Any], Result]) -> Route:
        return Route(name, about, takes.Nothing, "screen", grant, lambda call, args: Plan(lambda _: see(call, args)))

    def shoot(call: ToolCall, args: takes.Screenshot) -> Plan:
        return injector.capture_window(call, args) if args.window else Plan(partial(observer.screenshot, call, args))

    def read(call: ToolCall, args: takes.Elements) -> Plan:
        return Plan(partial(observer.elements, call, args))

    def acts(name: str, about: str, arguments: type[Arguments] | None = None) -> Route:
        return Route(name, about, arguments or ACTIONS[name], "screen", "input", injector.plan)

    def changes(
        name: str, about: str, arguments: type[Arguments], check: Callable[[FileChanger, Any], Change]
    ) -> Route:
        return Route(name, about, arguments, "changes", "files", files.single(check))

    def changes_many(name: str, about: str, arguments: type[Arguments]) -> Route:
        return Route(name, about, arguments, "changes", "files", files.many)

    return [
        sees("get_pointer", "Pointer position and monitors.", None, observer.pointer),
        sees("foreground_window", "The window that gets keys.", None, observer.foreground),
        sees("list_windows", "Open windows, front first.", "input", observer.windows),
        sees("list_applications", "What can be launched.", "input", launcher.listing),
        Route("screenshot", "See the screen.", takes.Screenshot, "screen", "input", shoot),
        Route("elements", _ELEMENTS, takes.Elements, "screen", "input", read),
        Route("read_clipboard", "The clipboard's text. Asks.", takes.Nothing, "screen", "input", observer.clipboard),
        acts("launch", _LAUNCH, takes.Launch),
        acts("window", "Raise or arrange a window, given by id or part of its title."),
        acts("wait", _WAIT),
        acts("move_mouse", "Move the pointer."),
        acts("click", "Click x,y, or an element by id or exact name. Modifiers are such as ctrl."),
        acts("drag", "Drag with a button held."),
        acts("scroll", "Turn the wheel by notches; +dy is down."),
        acts("press_key", "A key (enter, f3) or chord (ctrl+s)."),
        acts("type_text", r"Type any Unicode text. \n presses Enter, \t Tab."),
        acts("write_clipboard", "Put text on the clipboard."),
        acts("batch", _BATCH, takes.Batch),
        Route("read_file", "Read text; offset and limit count lines.", takes.ReadFile, "reads", None, reader.read_file),
        Route("list_dir", "List a folder.", takes.ListDir, "reads", None, reader.list_dir),
        Route("list_trash", "Deleted items, newest first.", takes.ListTrash, "reads", None, reader.list_trash),
        changes("write_file", "Write a text file, and missing folders.", takes.WriteFile, FileChanger.write_file),
        changes("move_path", "Move or rename to a full new path.", takes.MovePath, FileChanger.move_path),
        changes("delete_path", "Delete, by default to a trash.", takes.DeletePath, FileChanger.delete_path),
        changes("restore_path", "Put a trashed item back.", takes.RestorePath, FileChanger.restore_path),
        changes_many("move_paths", _MOVE, takes.MovePaths),
        changes_many("copy_paths", "Copy, as move_paths moves.", takes.CopyPaths),
        changes_many("trash_paths", "Move many items to the trash; * and ? as in move_paths.", takes.TrashPaths),
        Route("authorize", _AUTHORIZE, takes.Authorize, "requests", None, authorize),
        Route("policy_override", "Tighten this session's file rules.", takes.Override, "requests", None, override),
    ]
