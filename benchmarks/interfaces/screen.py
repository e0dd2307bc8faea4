"""The screen tools, on a display with an editor."""

from functools import partial

from benchmarks.interfaces.timing import milliseconds, tool
from tests.host.desk import desk, granted, hand

_POINT = {"x": 300, "y": 300}


def screen_tools(root, times):
    size = round(1280 * times**0.5), round(800 * times**0.5)
    with desk(root, size=size) as dsh, dsh.display.mousepad():
        chat = granted(dsh, "input 60 1000")
        for call in (
            hand("get_pointer"),
            hand("foreground_window"),
            hand("list_windows"),
            hand("list_applications"),
            hand("window", window="Mousepad"),
            hand("wait", window="Mousepad"),
            hand("write_clipboard", text="Some text, 一些文字. Go\n" * 200 * times),
            hand("read_clipboard"),
            hand("screenshot"),
            hand("move_mouse", **_POINT),
            hand("click", **_POINT),
            hand("type_text", text="Some text, 一些文字. Go\n" * 10 * times),
            hand("elements"),
            hand("drag", from_x=300, from_y=300, to_x=400, to_y=400),
            hand("scroll", dy=3 * times, **_POINT),
            hand("press_key", keys="ctrl+a"),
            hand("batch", actions=[{"action": "press_key", "keys": "left"}] * 2 * times),
        ):
            yield call.tool, milliseconds(partial(tool, chat, call))
        yield "desktop_hand_click, with a look", milliseconds(partial(tool, chat, hand("click", look=True, **_POINT)))
