"""What the desktop depends on, for `handrail doctor` and the settings page. Nothing here sends input."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from handrail.core.checks import Check
from handrail.core.language import Text
from handrail.desktop.access.stop import FLAG, EmergencyStop
from handrail.desktop.input.devices import Devices
from handrail.desktop.screen import ScreenError, open_screen, parse_keys
from handrail.desktop.settings import STORE, read_settings

_SCREEN = Text("{provider}, {count} monitor(s)", "{provider}，{count} 个显示器")
_HOTKEY = Text("{hotkey} stops the desktop tools", "按 {hotkey} 可中止桌面工具")
_NO_SCREEN = Text(
    "for the screen tools, start DSH from a Windows or X11 desktop", "如需屏幕工具，请在 Windows 或 X11 桌面中启动 DSH"
)
_NO_HOTKEY = Text("choose another emergency.hotkey", "请更换 emergency.hotkey")
_HALTED = Text("the desktop tools are stopped ({details})", "桌面工具已被中止（{details}）")


def checks(home: Path, devices: Devices | None = None) -> Iterator[Check]:
    """`devices` are the running desktop's. Windows gives a hotkey to one listener only, and that may be its own."""
    hotkey = read_settings(home).emergency.hotkey
    if stop := EmergencyStop(home / STORE / FLAG, time.time):
        yield Check("stop", _HALTED.format(details=stop.details), Text.plain("/desktop-hand resume"), optional=True)
    name, fix = "screen", _NO_SCREEN
    try:
        with closing(open_screen()) as screen:
            yield Check(name, _SCREEN.format(provider=screen.name, count=len(screen.monitors())))
            name, fix = "hotkey", _NO_HOTKEY
            if not (devices and devices.is_listening and devices.hotkey == hotkey):
                screen.listen(parse_keys(hotkey), lambda: None).close()
            yield Check(name, _HOTKEY.format(hotkey=hotkey))
    except ScreenError as error:
        yield Check(name, error.text, fix, optional=True)
