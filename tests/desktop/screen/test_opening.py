import subprocess
import sys

import pytest

from handrail.desktop.screen import listen, open_screen
from tests.desktop.screen.contract import refusal


@pytest.mark.parametrize(
    ("platform", "env", "reason"),
    [
        ("darwin", {}, "macOS"),
        ("linux", {}, "DISPLAY is not set"),
        ("linux", {"DISPLAY": "unused", "XDG_SESSION_TYPE": "wayland"}, "Wayland"),
        ("linux", {"DISPLAY": "unused", "WAYLAND_DISPLAY": "wayland-0"}, "Wayland"),
        ("linux", {"DISPLAY": "not a display"}, "not a display"),
    ],
)
def test_where_there_is_no_screen_it_says_why(monkeypatch, platform, env, reason):
    for name in ("DISPLAY", "XDG_SESSION_TYPE", "WAYLAND_DISPLAY"):
        monkeypatch.setenv(name, env.get(name, ""))
    monkeypatch.setattr(sys, "platform", platform)
    for error in (refusal(open_screen), refusal(listen, ("pause",), print)):
        assert error.code == "provider-unavailable"
        assert reason in error.text.en


def test_importing_loads_no_heavy_library():
    code = "import sys, handrail.desktop.screen; print({'PIL', 'mss', 'Xlib', 'isal', 'jeepney'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
