"""A notice before it has words, and the message that it becomes."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any

from handrail.core.calls import Session
from handrail.core.events import ApprovalOpened, Option, Question, QuestionsOpened, TurnStarted
from handrail.core.language import Language, Text
from handrail.core.requests.model import Request
from handrail.notify.triggers.recap import Recap

Json = dict[str, Any]

_NO_SESSION = Session("", "", "")

Prompt = Request | ApprovalOpened | QuestionsOpened | TurnStarted
"""What a card's buttons act on. A turn can only be stopped."""


def request_id(request: Prompt) -> str:
    if isinstance(request, Request):
        return request.code
    return f"{request.session.id}:{request.turn}" if isinstance(request, TurnStarted) else request.id


def asked(request: QuestionsOpened) -> list[Question]:
    return [question for question in request.questions if question.text.strip()]


def offered(question: Question) -> list[Option]:
    return [option for option in question.options if option.label.strip()]


@dataclass(frozen=True, slots=True)
class About:
    """A session as the person knows it."""

    session: Session = _NO_SESSION
    title: str = ""
    workspace_title: str = ""
    language: Language = "en"

    @property
    def workspace_name(self) -> str:
        return self.workspace_title or PurePath(self.session.workspace).name


@dataclass(frozen=True, slots=True)
class Notice:
    category: str
    about: About
    identity: str
    """Tells this event from all others of its category and session."""
    values: Mapping[str, object] = field(default_factory=dict)
    request: Prompt | None = None
    series: str = ""
    """The repeat limit applies only among notices of the same series."""
    says_goodbye: bool = False
    """A host that was started for one task sends one card, not two."""
    suppressed: Text | None = None
    """Why it is not sent."""
    recap: Recap | None = None
    """Set at the end of a turn."""
    checkpoint: str = ""
    """The one that its card offers to undo."""
    plan: str = ""
    """The fingerprint of the undo that it previews."""

    @property
    def key(self) -> str:
        named = "\0".join((self.category, self.about.session.id, self.identity))
        return hashlib.sha256(named.encode(errors="replace")).hexdigest()[:40]


@dataclass(frozen=True, slots=True)
class Message:
    """Its title and body are plain text, with secrets masked."""

    title: str
    body: str
    headline: str
    """Handrail's own words alone, for when Lark refuses the rest."""
    colour: str = "blue"
    language: Language = "en"
    link: str = ""
    workspace: str = ""
    workspace_title: str = ""
    is_whole: bool = True
    """It shows all that the person would be agreeing to."""
    controls: list[Json] = field(default_factory=list)
    session: Json = field(default_factory=dict)
    """The conversation that a reply continues or an undo belongs to, if the card takes either."""
    session_title: str = ""
    checkpoint: str = ""
    plan: str = ""

    @classmethod
    def unpacked(cls, stored: str) -> "Message":
        return cls(**json.loads(stored))

    def packed(self) -> str:
        return json.dumps(asdict(self))

    @property
    def place(self) -> tuple[str, str]:
        return self.workspace, self.workspace_title

    @property
    def about(self) -> About:
        return About(Session(**self.session), self.session_title, self.workspace_title, self.language)
