"""The screen, mouse and keyboard of this machine. Knows nothing of grants, approvals or tools."""

from handrail.desktop.screen.actions import MAX_ELEMENTS, Screen, Stop, Target
from handrail.desktop.screen.keys import Chord, parse_keys, typable
from handrail.desktop.screen.model import Button, Element, Point, Rect, ScreenError, Window
from handrail.desktop.screen.opening import listen, open_screen, why_unavailable
from handrail.desktop.screen.picture import MAX_EDGE, Frame, Picture
from handrail.desktop.screen.provider import Listener
from handrail.desktop.screen.timer import Timer

__all__ = [
    "MAX_EDGE",
    "MAX_ELEMENTS",
    "Button",
    "Chord",
    "Element",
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
    "listen",
    "open_screen",
    "parse_keys",
    "typable",
    "why_unavailable",
]
