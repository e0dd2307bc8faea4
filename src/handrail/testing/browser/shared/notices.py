"""Toasts, alerts and dialogs as they were when they appeared, since they may be gone when they are read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from handrail.testing.assertions.colors import is_color
from handrail.testing.assertions.values import Unreadable
from handrail.testing.browser.shared.spelling import as_a_part

KEPT_OF_A_NOTICE = ("text", "color", "background", "border", "tint")


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    role: str = ""
    colors: dict[str, str] = field(default_factory=dict)


def notice_from(reported: object) -> Notice | None:
    """A page can report anything."""
    match reported:
        case {"text": str(text), "role": str(role), "colors": dict(colors)} if text.strip():
            return Notice(text[:1000], role, {name: color for name, color in colors.items() if isinstance(color, str)})
    return None


def of_a_notice(notices: Sequence[Notice], kind: str, text: str = "", role: str = "") -> str | None:
    """The text or a colour of the latest one that has this text and role."""
    for notice in reversed(notices):
        if role in ("", notice.role) and (not text or as_a_part(text).search(notice.text)):
            return notice.text if kind == "text" else notice.colors.get(kind)
    return None


def errors_among(notices: Sequence[Notice]) -> list[str]:
    """The red ones, and the browser's own bubbles over fields."""

    def is_red(notice: Notice) -> bool:
        with suppress(Unreadable):
            return notice.role != "dialog" and is_color(notice.colors.get("tint", ""), "red")
        return False

    return [notice.text for notice in notices if notice.role == "invalid" or is_red(notice)]


def watching(aspects: str, notices: str) -> str:
    """The script for each new document, from those of the two files."""
    return f"({notices}\n)({aspects}\n)"
