"""A window's accessibility tree, read from AT-SPI over D-Bus with a whole level's calls in flight at once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from jeepney import DBusAddress, HeaderFields, MessageType, new_method_call  # type: ignore[import-untyped]
from jeepney.io.blocking import open_dbus_connection  # type: ignore[import-untyped]

from handrail.core.language import Text
from handrail.desktop.screen.model import MAX_VALUE, Element, Environment, Rect, ScreenError, Window, element_id, plain

Node = tuple[str, str]
"""A bus name and an object path."""

_SECONDS = 20
_IN_FLIGHT = 64
_MAX_CHILDREN = 2000  # A spreadsheet claims a child for every cell.
_MAX_NODES = 10_000

_ROOT = "/org/a11y/atspi/accessible/root"
_ACCESSIBLE = "org.a11y.atspi.Accessible"
_TEXT, _VALUE = "org.a11y.atspi.Text", "org.a11y.atspi.Value"
_BUS, _STATUS = ("org.a11y.Bus", "/org/a11y/bus"), "org.a11y.Status"
_EMBEDDED = "\ufffc"  # It stands for a child in its parent's text.
_FAULTS = (OSError, KeyError, ValueError, RuntimeError)
_WAKING_SECONDS = 3
_ACTIVE, _SENSITIVE, _SHOWING, _VISIBLE = 1, 24, 25, 30
_SCREEN, _WINDOW = 0, 1
_STATES = {"focused": 12, "checked": 4, "selected": 23, "expanded": 10, "editable": 7}
_POPUPS = ("window", "menu", "popup menu")
_LAYOUT_ROLES = {"filler", "group", "panel", "scroll pane", "viewport", "separator", "section", "split pane", "unknown"}
_LAYOUT_ROLES |= {"paragraph", "table row", "form", "scroll bar"}

_UNAVAILABLE = Text(
    "The accessibility tree cannot be read ({error}). It needs at-spi2-core and a responsive application; "
    "use a screenshot instead.",
    "无法读取无障碍元素树（{error}）。这需要 at-spi2-core 且应用程序能够响应；请改用截图。",
)


def elements(window: Window, limit: int, env: Environment) -> list[Element]:
    try:
        with _Bus.opened(env) as bus:
            if not (frames := bus.frames_of(window)):
                return []
            bus.wake(frames[-1])
            return bus.walk(frames, window, limit)
    except _FAULTS as error:
        raise ScreenError("not-found", _UNAVAILABLE.format(error=repr(error))) from error


def switch(env: Environment, is_on: bool) -> bool:
    """Turn accessibility on or off for the whole session. Returns whether that changed it."""
    with suppress(*_FAULTS), open_dbus_connection(env["DBUS_SESSION_BUS_ADDRESS"], auth_timeout=_SECONDS) as session:
        bus, properties = _Bus(session), "org.freedesktop.DBus.Properties"
        if bus.ask([_BUS], properties, "Get", "ss", _STATUS, "IsEnabled") == [("b", not is_on)]:
            return bool(bus.ask([_BUS], properties, "Set", "ssv", _STATUS, "IsEnabled", ("b", is_on))[0])
    return False


class _Bus:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._deadline = time.monotonic() + _SECONDS

    @classmethod
    @contextmanager
    def opened(cls, env: Environment) -> Iterator["_Bus"]:
        with open_dbus_connection(env["DBUS_SESSION_BUS_ADDRESS"], auth_timeout=_SECONDS) as session:
            (address,) = cls(session).ask([_BUS], "org.a11y.Bus", "GetAddress")
        if address is None:
            raise ConnectionError("no accessibility bus")
        with open_dbus_connection(address, auth_timeout=_SECONDS) as connection:
            yield cls(connection)

    def ask(
        self, nodes: list[Node], interface: str, method: str, signature: str | None = None, *body: Any
    ) -> list[Any]:
        """Each node's answer, or None if it has none: nodes vanish while they are read."""
        answers: list[Any] = [None] * len(nodes)
        waiting: dict[int, int] = {}
        for index, (name, path) in enumerate(nodes):
            serial = next(self._connection.outgoing_serial)
            self._connection.send(new_method_call(DBusAddress(path, name, interface), method, signature, body), serial)
            waiting[serial] = index
            while len(waiting) > (_IN_FLIGHT if index < len(nodes) - 1 else 0):
                reply = self._connection.receive(timeout=max(0, self._deadline - time.monotonic()))
                answered = waiting.pop(reply.header.fields.get(HeaderFields.reply_serial), None)
                if answered is not None and reply.header.message_type == MessageType.method_return:
                    answers[answered] = reply.body[0] if reply.body else True
        return answers

    def frames_of(self, window: Window) -> list[Node]:
        """Its application's open pop-ups, which lie above it, and then the window itself."""
        daemon = [("org.freedesktop.DBus", "/org/freedesktop/DBus")]
        (applications,) = self._children([("org.a11y.atspi.Registry", _ROOT)])
        owned = [
            node
            for node in applications
            if self.ask(daemon, "org.freedesktop.DBus", "GetConnectionUnixProcessID", "s", node[0]) == [window.pid]
        ]
        frames = [frame for children in self._children(owned) for frame in children]
        fits = [
            (name == window.title, bool(state >> _ACTIVE & 1))
            for name, state in zip(self._property(frames, "Name"), self._states(frames), strict=True)
        ]
        if not any(map(any, fits)):
            return []
        own, roles = frames[fits.index(max(fits))], self.ask(frames, _ACCESSIBLE, "GetRoleName")
        return [*(frame for frame, role in zip(frames, roles, strict=True) if role in _POPUPS and frame != own), own]

    def wake(self, frame: Node) -> None:
        """Chromium builds its tree only for a reader that asks for more than names, and a page's part comes later."""
        if self._toolkit(frame)[0] != "chromium":
            return
        self.ask([frame], _ACCESSIBLE, "GetAttributes")
        deadline = time.monotonic() + _WAKING_SECONDS
        while not self._has_page(frame) and time.monotonic() < deadline:
            time.sleep(0.05)

    def walk(self, frames: list[Node], window: Window, limit: int) -> list[Element]:
        """In the order of the tree."""
        frame = frames[-1]
        # GTK 4 knows places only within its window, and calls visible what the others call showing.
        is_gtk4 = self._toolkit(frame) == ("gtk", "4")
        shown, origin = (_VISIBLE, _WINDOW) if is_gtk4 else (_SHOWING, _SCREEN)
        (whole,) = self._areas([frame], origin)
        # GTK counts in logical pixels, which on a dense monitor are a whole multiple of physical ones.
        scale = max(1, round(window.area.width / max(1, whole.width)))
        middle = window.area.centre
        left, top = (middle.x - whole.width * scale // 2, middle.y - whole.height * scale // 2) if is_gtk4 else (0, 0)
        found: dict[tuple[int, ...], Element] = {}
        level: dict[Node, tuple[int, ...]] = {node: (index,) for index, node in enumerate(frames)}
        seen = set(frames)
        while level and len(found) < limit and len(seen) < _MAX_NODES:
            states = dict(zip(level, self._states(list(level)), strict=True))
            nodes = [node for node in level if states[node] >> shown & 1]
            roles, names = self.ask(nodes, _ACCESSIBLE, "GetRoleName"), self._property(nodes, "Name")
            # GTK 4 calls a password field a text box, and hands its text over.
            readable = [
                node
                for node, role in zip(nodes, roles, strict=True)
                if role != "password text" and not (is_gtk4 and role == "text box")
            ]
            values = self._values(readable)
            for node, role, name, area in zip(nodes, roles, names, self._areas(nodes, origin), strict=True):
                value = self._choice(node) if role == "combo box" else values.get(node, "")
                if " ".join(value.split()) == plain(name or "") and not states[node] >> _STATES["editable"] & 1:
                    value = ""
                if role and (name or role not in _LAYOUT_ROLES) and area.width > 0 and area.height > 0:
                    place = Rect(left + area.x * scale, top + area.y * scale, area.width * scale, area.height * scale)
                    said = _state_names(states[node], role)
                    found[level[node]] = Element(element_id(node), role, plain(name or ""), place, said, value)
            counts = self._property(nodes, "ChildCount")
            parents = [node for node, count in zip(nodes, counts, strict=True) if 0 < (count or 0) <= _MAX_CHILDREN]
            level = {
                child: (*level[parent], index)
                for parent, children in zip(parents, self._children(parents), strict=True)
                for index, child in enumerate(children)
                if child not in seen
            }
            seen.update(level)
        return [found[path] for path in sorted(found)][:limit]

    def _values(self, nodes: list[Node]) -> dict[Node, str]:
        """The text of each, else its number."""
        offered = dict(zip(nodes, self.ask(nodes, _ACCESSIBLE, "GetInterfaces"), strict=True))
        numbered, worded = ([node for node in nodes if name in (offered[node] or ())] for name in (_VALUE, _TEXT))
        numbers = zip(numbered, self._property(numbered, "CurrentValue", _VALUE), strict=True)
        values = {node: f"{number:.10g}" for node, number in numbers if number is not None}
        lengths = dict(zip(worded, self._property(worded, "CharacterCount", _TEXT), strict=True))
        # Some toolkits give nothing for an end that lies past the text's.
        for end, group in ((-1, range(1, MAX_VALUE + 1)), (MAX_VALUE, range(MAX_VALUE + 1, 2**31))):
            asked = [node for node in worded if (lengths[node] or 0) in group]
            texts = zip(asked, self.ask(asked, _TEXT, "GetText", "ii", 0, end), strict=True)
            values |= {node: words for node, text in texts if (words := (text or "").replace(_EMBEDDED, ""))}
        return values

    def _choice(self, box: Node) -> str:
        """GTK's box knows its choice itself. Chromium's leaves that to the list inside it."""
        holders = [box, *self._children([box])[0]]
        chosen = [node for node in self.ask(holders, "org.a11y.atspi.Selection", "GetSelectedChild", "i", 0) if node]
        names = self._property([node for node in chosen if node[0]], "Name")
        return next(filter(None, names), "") or self._values([box]).get(box, "")

    def _has_page(self, frame: Node) -> bool:
        level = [frame]
        while level:
            roles, children = self.ask(level, _ACCESSIBLE, "GetRoleName"), self._children(level)
            if any(inner for role, inner in zip(roles, children, strict=True) if role == "document web"):
                return True
            level = [child for inner in children for child in inner]
        return False

    def _toolkit(self, node: Node) -> tuple[str, str]:
        """Its name and major version."""
        root = [(node[0], _ROOT)]
        name, version = (
            self._property(root, key, "org.a11y.atspi.Application")[0] for key in ("ToolkitName", "Version")
        )
        return str(name).lower(), str(version).partition(".")[0]

    def _children(self, nodes: list[Node]) -> list[list[Node]]:
        return [[node for node in found or [] if node[0]] for found in self.ask(nodes, _ACCESSIBLE, "GetChildren")]

    def _states(self, nodes: list[Node]) -> list[int]:
        return [words[0] if words else 0 for words in self.ask(nodes, _ACCESSIBLE, "GetState")]

    def _areas(self, nodes: list[Node], origin: int) -> list[Rect]:
        answers = self.ask(nodes, "org.a11y.atspi.Component", "GetExtents", "u", origin)
        return [Rect(*area or (0, 0, 0, 0)) for area in answers]

    def _property(self, nodes: list[Node], name: str, interface: str = _ACCESSIBLE) -> list[Any]:
        answers = self.ask(nodes, "org.freedesktop.DBus.Properties", "Get", "ss", interface, name)
        return [variant and variant[1] for variant in answers]


def _state_names(state: int, role: str) -> tuple[str, ...]:
    states = {name: state >> bit & 1 for name, bit in _STATES.items()}
    states |= {"disabled": not state >> _SENSITIVE & 1, "password": role == "password text"}
    return tuple(name for name, holds in states.items() if holds)
