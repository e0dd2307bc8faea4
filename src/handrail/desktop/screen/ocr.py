"""Reading text from a picture, for what an application does not tell. It needs the `ocr` extra."""

from functools import cache
from importlib.util import find_spec
from typing import Any

from handrail.core.language import Text
from handrail.desktop.screen.model import Element, Rect, ScreenError, plain
from handrail.desktop.screen.picture import Picture

ROLE = "ocr"

_MISSING = Text(
    "Reading text from the screen needs an extra: `pip install 'dsh-handrail[ocr]'`.",
    "从屏幕识别文字需要额外组件：`pip install 'dsh-handrail[ocr]'`。",
)


def is_installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def read(picture: Picture) -> list[Element]:
    """Each run of text, from the top. It has no id, since nothing could find it again."""
    if not is_installed():
        raise ScreenError("provider-unavailable", _MISSING)
    found, lines = _engine()(picture.image()), []
    for corners, text in zip(found.boxes if found.txts else (), found.txts or (), strict=True):
        (left, top), (right, bottom) = map(int, corners.min(axis=0)), map(int, corners.max(axis=0))
        area = Rect(picture.area.x + left, picture.area.y + top, right - left, bottom - top)
        lines.append(Element("", ROLE, plain(text), area))
    return lines


@cache
def _engine() -> Any:
    """Its models come in the wheel. Text on a screen is upright, and needs no enlarging."""
    from importlib import import_module

    import_module("onnxruntime").disable_telemetry_events()
    params = {"Global.log_level": "critical", "Global.use_cls": False, "Det.limit_side_len": 32}
    return import_module("rapidocr").RapidOCR(params=params)
