"""A view: a piece of HTML at a place in the host's page, with what its buttons do and the files that it links to."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Language, Text

PREFIX = "handrail"
"""All addresses start with it."""

_NO_CONVERSATION = Text("Open a conversation first.", "请先打开一个对话。")
_NO_ACTION = Text("This page is out of date. Reload it.", "页面已过期，请刷新。")


@dataclass(frozen=True, slots=True)
class Place:
    """Its views are stacked, by their `order`."""

    slot: Literal["dock", "header", "sidebar", "window", "settings", "models"]
    name: str
    title: Text


_HANDRAIL = Text.plain("Handrail")

DOCK = Place("dock", "dock", _HANDRAIL)
HEADER = Place("header", "header", _HANDRAIL)
SIDEBAR = Place("sidebar", "sidebar", _HANDRAIL)
CHANGES = Place("sidebar", "changes", Text("Changes", "改动"))
MODELS = Place("models", "models", _HANDRAIL)


@dataclass(frozen=True, slots=True)
class Visit:
    session: Session | None
    """The conversation on the screen, if there is one."""
    language: Language
    shown: Mapping[str, str]
    """What the view's `data-show` buttons have set, and under `open` the places that are open in this page."""

    @property
    def conversation(self) -> Session:
        if self.session is None:
            raise UserError(_NO_CONVERSATION)
        return self.session


@dataclass(frozen=True, slots=True)
class Fragment:
    values: Mapping[str, object]
    """For the template, which is rendered on another thread."""
    refresh: float = 0
    """Seconds until it is drawn again, if it ever is."""


@dataclass(frozen=True, slots=True)
class File:
    content: Path | bytes
    media_type: str
    policy: str = "sandbox"
    """Its Content-Security-Policy. A script that runs at the host's address has the person's login."""


class FieldError(UserError):
    """Shown at the form's control of that name."""

    def __init__(self, field: str, text: Text) -> None:
        super().__init__(text)
        self.field = field


class View:
    """Its template lies beside its module and has the same name. Each method may raise `UserError`."""

    name: str
    place: Place
    order = 0

    async def draw(self, visit: Visit) -> Fragment:
        raise NotImplementedError

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        """Take a submitted form, and say how it went."""
        raise UserError(_NO_ACTION)

    async def file(self, session: Session, path: str) -> File | None:
        """What lies at `file_address(name, session, path)`."""
        return None


def file_address(view: str, session: Session, path: str) -> str:
    """Relative to the host's page."""
    return f"{PREFIX}/files/{view}/{session.id}/{path}"
