"""Colours by their everyday names. Exported tests get a copy."""

import colorsys
import re

from handrail.testing.assertions.values import Unreadable

# In degrees. Neighbours overlap where people would use either name.
_HUES = {
    "red": (340, 378), "orange": (14, 46), "yellow": (36, 68), "green": (68, 175), "cyan": (165, 200),
    "blue": (190, 255), "purple": (250, 315), "pink": (305, 350), "brown": (10, 45),
}  # fmt: skip
COLOR_NAMES = (*_HUES, "black", "white", "gray", "grey", "dark", "light")


def is_color(actual: str, wanted: str) -> bool:
    """`wanted` is an everyday name, or an exact colour."""
    if wanted.lower() in ("dark", "light"):
        red, green, blue = channels_of(actual)
        return (0.299 * red + 0.587 * green + 0.114 * blue < 128) == (wanted.lower() == "dark")
    if wanted.lower() in COLOR_NAMES:
        return wanted.lower() in _names_of(channels_of(actual))
    return channels_of(actual) == channels_of(wanted)


def channels_of(color: str) -> tuple[int, ...]:
    if found := re.fullmatch(r"#([\da-f]{3}|[\da-f]{6})", color.strip(), re.IGNORECASE):
        return tuple(bytes.fromhex(found[1] if len(found[1]) == 6 else re.sub("(.)", r"\1\1", found[1])))
    if found := re.fullmatch(r"rgb\((\d{1,3})\W+(\d{1,3})\W+(\d{1,3})\)", color.strip(), re.IGNORECASE):
        return tuple(map(int, found.groups()))
    raise Unreadable(color, "color")


def _names_of(channels: tuple[int, ...]) -> set[str]:
    turn, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in channels))
    if saturation < 0.22 or max(channels) - min(channels) < 12:
        shades = {"black": lightness < 0.25, "white": lightness > 0.96}
        shades |= dict.fromkeys(("gray", "grey"), 0.18 < lightness < 0.985)
        return {name for name, fits in shades.items() if fits}
    names = {name for name, (low, high) in _HUES.items() if (turn * 360 - low) % 360 <= high - low}
    if lightness < 0.13:
        names.add("black")
    if "red" in names and lightness > 0.75:
        names.add("pink")
    return names - {"brown"} if lightness > 0.45 else names
