"""Fcitx and IBus, which take Latin keys for the spelling of Chinese words unless they are switched off meanwhile."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from jeepney import DBusAddress, DBusErrorResponse, message_bus, new_method_call  # type: ignore[import-untyped]
from jeepney.io.blocking import open_dbus_connection  # type: ignore[import-untyped]
from jeepney.wrappers import unwrap_msg  # type: ignore[import-untyped]

from handrail.desktop.screen.model import Environment

_SECONDS = 10
_ABSENT = (OSError, KeyError, ValueError, RuntimeError, DBusErrorResponse)
_FCITX_ACTIVE = 2
_FCITX_VERSIONS = (
    (DBusAddress("/controller", "org.fcitx.Fcitx5", "org.fcitx.Fcitx.Controller1"), "State", "Deactivate", "Activate"),
    (
        DBusAddress("/inputmethod", "org.fcitx.Fcitx", "org.fcitx.Fcitx.InputMethod"),
        *("GetCurrentState", "InactivateIM", "ActivateIM"),
    ),
)
_IBUS = DBusAddress("/org/freedesktop/IBus", "org.freedesktop.IBus", "org.freedesktop.IBus")
_IBUS_PLAIN = "xkb:us::eng"  # It passes keys on, and the layout stays as it is.


class InputMethod(Protocol):
    pid: int

    def engine(self) -> str | None:
        """What to give `switch` to get the present state back, or None if keys are passed on as they are."""

    def switch(self, engine: str | None) -> None: ...


@dataclass
class _Fcitx:
    bus: Any
    pid: int
    address: Any
    state: str
    off: str
    on: str

    def engine(self) -> str | None:
        return "active" if _call(self.bus, self.address, self.state) == (_FCITX_ACTIVE,) else None

    def switch(self, engine: str | None) -> None:
        _call(self.bus, self.address, self.on if engine else self.off)


@dataclass
class _IBus:
    bus: Any
    pid: int

    def engine(self) -> str | None:
        with suppress(DBusErrorResponse):  # None has been chosen.
            ((_, (_, _, name, *_)),) = _call(self.bus, _IBUS, "GetGlobalEngine")
            return None if name.startswith("xkb:") else str(name)
        return None

    def switch(self, engine: str | None) -> None:
        _call(self.bus, _IBUS, "SetGlobalEngine", "s", engine or _IBUS_PLAIN)


@contextmanager
def running(env: Environment) -> Iterator[InputMethod | None]:
    """The one that serves this desktop. Fcitx comes first, since it also poses as IBus."""
    with ExitStack() as stack:
        yield _fcitx(stack, env) or _ibus(stack, env)


def _fcitx(stack: ExitStack, env: Environment) -> InputMethod | None:
    with suppress(*_ABSENT):
        bus = stack.enter_context(open_dbus_connection(env["DBUS_SESSION_BUS_ADDRESS"], auth_timeout=_SECONDS))
        for address, *methods in _FCITX_VERSIONS:
            with suppress(DBusErrorResponse):
                (pid,) = _call(bus, message_bus, "GetConnectionUnixProcessID", "s", address.bus_name)
                return _Fcitx(bus, pid, address, *methods)
    return None


def _ibus(stack: ExitStack, env: Environment) -> InputMethod | None:
    """It has a bus of its own, whose address is in a file that is named after the display."""
    folder = Path(env.get("XDG_CONFIG_HOME") or Path.home() / ".config", "ibus", "bus")
    for file in folder.glob(f"*-unix-{env['DISPLAY'].rpartition(':')[2].partition('.')[0]}"):
        with suppress(*_ABSENT):
            fields = dict(re.findall(r"^IBUS_(\w+)=(.*)", file.read_text("utf-8"), re.MULTILINE))
            bus = stack.enter_context(open_dbus_connection(fields["ADDRESS"], auth_timeout=_SECONDS))
            return _IBus(bus, int(fields["DAEMON_PID"]))
    return None


def _call(bus: Any, address: Any, method: str, signature: str | None = None, *body: Any) -> Any:
    return unwrap_msg(bus.send_and_get_reply(new_method_call(address, method, signature, body), timeout=_SECONDS))
