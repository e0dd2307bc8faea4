"""The screen, mouse and keyboard of this machine. Knows nothing of grants, approvals or tools."""

from handrail.desktop.screen.actions import MAX_ELEMENTS, Screen, Stop, Target
from handrail.desktop.screen.applications import Application
from handrail.desktop.screen.keys import Chord, parse_keys, typable
from handrail.desktop.screen.model import (
    MAX_CLIPBOARD,
    Arrangement,
    Button,
    Element,
    Environment,
    Point,
    Rect,
    ScreenError,
    Window,
)
from handrail.desktop.screen.opening import announce_reader, console_pid, listen, open_screen, why_unavailable
from handrail.desktop.screen.picture import MAX_EDGE, Frame, Picture
from handrail.desktop.screen.provider import Listener
from handrail.desktop.screen.timer import Timer

__all__ = [
    "MAX_CLIPBOARD",
    "MAX_EDGE",
    "MAX_ELEMENTS",
    "Application",
    "Arrangement",
    "Button",
    "Chord",
    "Element",
    "Environment",
    "Frame",
    "Listener",
    "Picture",
    "Point",
    "Rect",
    "Screen",
    "ScreenError",
    "Stop",
    "Target",
    "Timer",
    "Window",
    "announce_reader",
    "console_pid",
    "listen",
    "open_screen",
    "parse_keys",
    "typable",
    "why_unavailable",
]
