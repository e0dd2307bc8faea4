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
from handrail.desktop.files.changing import Change, FileChanger
from handrail.desktop.files.reading import FileReader
from handrail.desktop.input.gestures import ACTIONS
from handrail.desktop.input.injector import Injector
from handrail.desktop.input.observer import Observer
from handrail.desktop.pipeline import Route
from handrail.desktop.plans import Plan, Result

_BATCH = (
    'Up to 20 inputs with one approval: [{"action":"click","x":1,"y":2},{"action":"type_text","text":"a"}]. '
    f"Actions, with their tools' arguments: {', '.join(ACTIONS)}. "
    "Stops at a failure or once another window is in front, so focus the window "
    "with a click of its own first."
)
_ELEMENTS = "The foreground window's controls, as [id,role,name,x,y,w,h,...states such as focused,{value}]."
_AUTHORIZE = "Ask the person for a grant. Omit the numbers to get their defaults, or to keep a grant that is live."


def routes(authority: Authority, observer: Observer, injector: Injector) -> list[Route]:
    reader, changer = FileReader(authority), FileChanger(authority)
    authorize, override = partial(requests.authorize, authority), partial(requests.override, authority)

    def sees(name: str, about: str, grant: Mode | None, see: Callable[[ToolCall, Any], Result]) -> Route:
        return Route(name, about, takes.Nothing, "screen", grant, lambda call, args: Plan(lambda _: see(call, args)))

    def shoot(call: ToolCall, args: takes.Screenshot) -> Plan:
        return Plan(partial(observer.screenshot, call, args))

    def acts(name: str, about: str) -> Route:
        return Route(name, about, ACTIONS.get(name, takes.Batch), "screen", "input", injector.plan)

    def changes(name: str, about: str, arguments: type[Arguments], check: Callable[[ToolCall, Any], Change]) -> Route:
        return Route(name, about, arguments, "changes", "files", changer.planner(check))

    return [
        sees("get_pointer", "Pointer position and monitors.", None, observer.pointer),
        sees("foreground_window", "The window that gets keys.", None, observer.foreground),
        Route("screenshot", "See the screen.", takes.Screenshot, "screen", "input", shoot),
        sees("elements", _ELEMENTS, "input", observer.elements),
        acts("move_mouse", "Move the pointer."),
        acts("click", "Click x,y or an element id."),
        acts("drag", "Drag with a button held."),
        acts("scroll", "Turn the wheel by notches; +dy is down."),
        acts("press_key", "A key (enter, f3) or chord (ctrl+s)."),
        acts("type_text", r"Type any Unicode text. \n presses Enter, \t Tab."),
        acts("batch", _BATCH),
        Route("read_file", "Read text; offset and limit count lines.", takes.ReadFile, "reads", None, reader.read_file),
        Route("list_dir", "List a folder.", takes.ListDir, "reads", None, reader.list_dir),
        Route("list_trash", "Deleted items, newest first.", takes.ListTrash, "reads", None, reader.list_trash),
        changes("write_file", "Write a text file, and missing folders.", takes.WriteFile, changer.write_file),
        changes(
            "move_path", "Move or rename to a full new path; makes missing folders.", takes.MovePath, changer.move_path
        ),
        changes("delete_path", "Delete, by default to a trash.", takes.DeletePath, changer.delete_path),
        changes("restore_path", "Put a trashed item back.", takes.RestorePath, changer.restore_path),
        Route("authorize", _AUTHORIZE, takes.Authorize, "requests", None, authorize),
        Route("policy_override", "Tighten this session's file rules.", takes.Override, "requests", None, override),
    ]
