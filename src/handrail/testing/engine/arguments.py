"""What a driver may ask of a step. Nothing here carries an actual value, a verdict or code."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator
from pydantic.json_schema import SkipJsonSchema

from handrail.core.feature import Arguments
from handrail.testing.wording import Comparator


class Target(Arguments):
    """By exactly one of `ref`, `role` (with `name`), `text` and `css`. Frames and shadow roots are searched too."""

    ref: int | None = None
    """Its number in the page view."""
    role: str = ""
    name: str = ""
    text: str = ""
    css: str = ""
    partial: bool = False
    """`name` or `text` is only part of it."""
    within: int | str | None = None
    """The number or CSS selector of one element to search in."""
    index: int | None = Field(default=None, ge=0)
    """Which of several matches, from 0."""
    beside: SkipJsonSchema[str] = ""
    """For recordings: a text in the same row or panel."""
    among: SkipJsonSchema[int | None] = None
    """For recordings: how many matches there must be for `index` to mean the same one."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.ref is not None, self.role, self.text, self.css))) != 1 or (self.name and not self.role):
            raise ValueError("give exactly one of ref, role (with an optional name), text and css")
        return self


class Define(Arguments):
    step: str
    """The current step's id, such as s1."""
    kind: Literal["browser", "api"]
    reason: str = ""
    origins: list[str] = Field(default=[], max_length=20)
    """The sites that it contacts. By default those of the task. Any other needs the person's approval."""


class Action(Arguments):
    action: Literal[
        "navigate", "click", "double_click", "type", "key", "select", "check", "uncheck", "hover", "drag", "upload",
        "wait", "back", "reload", "tab",
    ]  # fmt: skip
    description: str = Field(min_length=1)
    """A few words for the report, in the person's language."""
    target: Target | None = None
    url: str = ""
    """For navigate. A path starts at the step's first origin."""
    text: str = ""
    """For type: replaces the field's whole content, and submits nothing."""
    key: str = ""
    """For key, such as Enter or Control+a."""
    options: list[str] = []
    """For select: labels or values."""
    to: Target | None = None
    """For drag."""
    files: list[str] = []
    """For upload: workspace files that the task names. The target is the field, or its label or button."""
    seconds: float = Field(default=1, gt=0, le=60)
    """For wait. With a target, it waits until that is shown instead."""
    tab: int = Field(default=1, ge=1)
    """For tab. A new tab is followed without this."""
    dialog: Literal["accept", "dismiss"] = "dismiss"
    """The answer if the action opens a confirm or prompt dialog."""
    dialog_text: str = ""
    optional: bool = False
    """For a click that only closes a pop-up which the task does not mention, and which may not always appear."""

    @property
    def writes(self) -> bool:
        return self.action not in ("navigate", "hover", "wait", "back", "tab")


class Auth(Arguments):
    user: str = ""
    password: str = ""
    token: str = ""
    """Sent as a bearer token."""


class Request(Arguments):
    method: str = Field(default="GET", pattern="^[A-Za-z]{1,20}$")
    url: str
    headers: dict[str, str] = {}
    json_body: JsonValue = None
    form: dict[str, str] = {}
    body: str = ""
    auth: Auth | None = None
    cookies: Literal["none", "earlier", "browser"] = "none"
    """Those set by this instance's earlier replies, or the browser's."""

    @property
    def writes(self) -> bool:
        return self.method.upper() not in ("GET", "HEAD", "OPTIONS")


class Read(Arguments):
    output: str = Field(pattern=r"^[^\s.\[\]${}]{1,60}$")
    """A name for the value."""
    kind: Literal[
        "text", "texts", "value", "attribute", "number", "count", "visible", "enabled", "disabled", "url", "title",
        "dialog", "download", "http",
    ]  # fmt: skip
    """`texts` is a list, one for each match. `value` is a field's (true or false for a check box). `dialog` is the last
    dialog's text, and `download` the last download as {name, size, text}. `http` sends `request` and gives {status,
    headers, body, text, ms}: `body` is the parsed JSON, and `text` all of it as text."""
    why: str = Field(min_length=1)
    """A few words for the report, in the person's language."""
    target: Target | None = None
    request: Request | None = None
    attribute: str = ""
    path_only: bool = False
    """Reduces a url or a link to its path."""
    label: str = Field(default="", pattern=r"^\D*$")
    """For a number that shares its element with words, all those words: `Total: items` for "Total: 12 items"."""
    decimal_comma: bool = False
    """For a number written as 1.234,5."""

    @property
    def writes(self) -> bool:
        return bool(self.request and self.request.writes)


class Bind(Arguments):
    check: int = Field(ge=1)
    """Its number in the current step."""
    actual: str
    """An output and a path in it: `heading`, `reply.status`, `reply.body.0.title`, `reply.body.length`,
    `reply.body.*.state` (a list). For an earlier step's: `s1.reply.status`."""
    comparator: Comparator = "eq"
    """`exists` and a `visible` capture expect true or false, `sorted` ascending or descending, `range` [low, high]."""
    expected: JsonValue = None
    """A value that the task states."""
    expected_from: str = ""
    """Instead of `expected`: another observation."""
    plus: float = 0
    """Added to `expected_from`, for "one more than before"."""
    every: bool = False
    """`actual` is a list, and each item must pass."""
    tolerance: float | None = Field(default=None, ge=0)
    unit: str = ""
    """`range` needs a `unit` and a `tolerance`. Give "none" and 0 if the task has none."""


class GiveUp(Arguments):
    reason: str = Field(min_length=1)
    """In the person's language."""
    because: Literal["error", "precondition", "nothing_to_clean"] = "error"
    """`error` also covers what the tools cannot do. `precondition`: what the task takes for granted is not so.
    `nothing_to_clean`: what a clean-up step would remove was never made."""


class Proposal(Arguments):
    check: str = Field(min_length=1)
    source: str = Field(min_length=4)
    """The person's exact words that call for it."""
    instances: list[str] = Field(min_length=1)
    after: str
    """The step that it follows: the current one or a later one."""
    required: bool
    post_hoc: bool
    """You thought of it after seeing results."""
