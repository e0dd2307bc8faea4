"""The self-check behind `handrail doctor desktop`. It sends no input and changes nothing in the DSH home."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.support.files import private_folder, write_atomically
from handrail.core.support.jsonl import Record
from handrail.core.support.paths import is_link
from handrail.desktop.access.stop import FLAG, EmergencyStop
from handrail.desktop.input.devices import Devices
from handrail.desktop.settings import read_settings

_FOREIGN = Text(
    "{folder} is a link or belongs to someone else. Remove it.", "{folder} 是链接或属于其他用户。请将其删除。"
)
_NO_STOP = Text("The hotkey listener or the stop flag does not work.", "热键监听或中止标记无法工作。")


def self_check(home: Path) -> bool:
    """Print each step as JSON, and say whether all are healthy."""
    devices = Devices(read_settings(home).emergency.hotkey, lambda: None)
    steps: dict[str, Callable[[Devices], Record]] = {
        "screen_info": _screen_info,
        "pointer": lambda devices: devices.screen().pointer()._asdict(),
        "foreground": lambda devices: {"title": window.title if (window := devices.screen().foreground()) else None},
        "screenshot": _screenshot,
        "emergency_guard": _emergency_guard,
    }
    rows = [{"name": name, **_attempt(step, devices)} for name, step in steps.items()]
    devices.shut_down()
    healthy = all(row["ok"] for row in rows)
    say(json.dumps({"ok": healthy, "steps": rows}, indent=2, ensure_ascii=False))
    return healthy


def _attempt(step: Callable[[Devices], Record], devices: Devices) -> Record:
    try:
        return {"ok": True, **step(devices)}
    except (UserError, OSError) as error:
        return {"ok": False, "error": error.text.of(system_language()) if isinstance(error, UserError) else str(error)}


def _throwaway_home() -> Path:
    # The name is known beforehand, and others can write to the temp folder.
    folder = private_folder(Path(tempfile.gettempdir(), "dh-live-home"))
    if is_link(folder) or (hasattr(os, "getuid") and folder.stat().st_uid != os.getuid()):
        raise UserError(_FOREIGN.format(folder=folder))
    return folder


def _screen_info(devices: Devices) -> Record:
    screen = devices.screen()
    return {"provider": screen.name, "monitors": [monitor._asdict() for monitor in screen.monitors()]}


def _screenshot(devices: Devices) -> Record:
    picture = devices.screen().capture()
    write_atomically(path := _throwaway_home() / "live-shot.png", png := picture.png())
    return {"path": str(path), "width": picture.area.width, "height": picture.area.height, "bytes": len(png)}


def _emergency_guard(devices: Devices) -> Record:
    devices.listen()
    was_listening = devices.is_listening
    devices.stop_listening()
    if not was_listening:
        raise UserError(devices.listener_error or _NO_STOP)
    flag = _throwaway_home() / FLAG
    flag.touch()
    was_seen = bool(stop := EmergencyStop(flag, time.time))
    stop.clear()
    if stop or not was_seen:
        raise UserError(_NO_STOP)
    return {"hotkey": devices.hotkey}
