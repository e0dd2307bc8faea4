"""What a driver may ask of a step. Nothing here carries an actual value, a verdict or code."""

from typing import Annotated, Literal, Self

from pydantic import AliasChoices, Field, JsonValue, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from handrail.core.feature import Arguments
from handrail.testing.assertions.comparators import Comparator
from handrail.testing.plan.checks import Aspect, PlannedCheck, Presence, Property, ReadAs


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
    index: int | None = None
    """Which of several matches, from 0."""
    holding: SkipJsonSchema[str] = ""
    """For recordings: a text to find inside its matches."""
    beside: SkipJsonSchema[str] = ""
    """For recordings: a text in the same row or panel."""
    apart_from: SkipJsonSchema[list[str]] = []
    """For recordings: texts of the rows to leave out."""
    column: SkipJsonSchema[str] = ""
    """For recordings: the header of the table column that it is in."""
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
        "navigate", "click", "double_click", "right_click", "type", "key", "select", "check", "uncheck", "hover",
        "drag", "scroll", "upload", "wait", "back", "reload", "tab",
    ]  # fmt: skip
    description: str = Field(min_length=1)
    """A few words for the report, in the case's language."""
    target: Target | None = None
    url: str = ""
    """For navigate. A path starts at the step's first origin."""
    text: str = ""
    """For type: replaces the field's whole content, and submits nothing. For scroll: a text to scroll until."""
    key: str = ""
    """For key, such as Enter or Control+a."""
    options: list[str] = []
    """For select, in any kind of drop-down: the labels to click in turn, as down the levels of a cascader."""
    to: Target | None = None
    """For drag."""
    at: list[Annotated[float, Field(ge=0, le=1)]] = Field(default=[], max_length=2)
    """A place in the element that is clicked or dragged to, as [across, down] from 0 to 1: on a canvas or a slider, or
    [0.1, 0.1] to drop before an item and [0.9, 0.9] after it."""
    screens: float = Field(default=1, ge=-500, le=500)
    """For scroll: how far down, or up if negative. The target is anything in the part that scrolls."""
    files: list[str] = []
    """For upload: workspace files that the task names. The target is the field, or its label or button."""
    seconds: float = Field(default=1, gt=0, le=60)
    """For wait. With a target, it waits until that is shown instead."""
    tab: int = Field(default=1, ge=1)
    """For tab. A new tab is followed without this."""
    dialog: Literal["accept", "dismiss"] | None = None
    """The answer to the browser's own confirm or prompt, which is otherwise dismissed. `dismiss` also stays on a page
    that asks "Leave site?"."""
    dialog_text: str = ""
    optional: bool = False
    """For a click that only closes a pop-up which the task does not mention, and which may not always appear."""

    @model_validator(mode="after")
    def _whole_place(self) -> Self:
        if len(self.at) == 1:
            raise ValueError("give `at` as [across, down]")
        return self

    @property
    def writes(self) -> bool:
        return self.action not in ("navigate", "hover", "scroll", "wait", "back", "tab")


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
    files: dict[str, str] = {}
    """For an upload: each field with a workspace file that the task names. They go with `form`, as multipart."""
    body: str = ""
    auth: Auth | None = None
    cookies: Literal["none", "earlier", "browser"] = "none"
    """Those set by this instance's earlier replies, or the browser's."""

    @property
    def writes(self) -> bool:
        return self.method.upper() not in ("GET", "HEAD", "OPTIONS")


Kind = Literal[
    "text", "texts", "value", "selected", "attribute", "number", "count", "visible", "url", "title", "notice", "dialog",
    "errors", "download", "http", "disabled", Property,
]  # fmt: skip
OUTPUT = r"^[^\s.\[\]${}]{1,60}$"


class Source(Arguments):
    """Where a value is read."""

    target: Target | None = None
    request: Request | None = None
    attribute: str = ""
    path_only: bool = False
    """Reduces a url or a link to its path."""
    numeral: int = 0
    """For a `number` in a text with several, such as "1-10 of 57": which one. 1 is the first, and -1 the last."""
    decimal_comma: bool = False
    """For a `number` written as 1.234,5."""


class Read(Source):
    output: str = Field(pattern=OUTPUT)
    kind: Kind
    why: str = Field(min_length=1)
    notices: Literal["", "too", "only"] = ""
    """Whether it is read from what appeared briefly after the last action, which the target's text picks out."""
    each: bool = False
    """For a state or an appearance: it is read of every match."""
    listed_at: str = ""
    """For an item that the test adds: the page, if the test does not come by it before it types the item's name."""

    @property
    def writes(self) -> bool:
        return bool(self.request and self.request.writes)


class Evidence(Arguments):
    """What you see that shows an inferred check's outcome, as an assertion that later runs will repeat."""

    comparator: Literal[Comparator, Presence] = "shown"
    expected: JsonValue = None
    """Only words that will be the same in every run: no id, time or running count."""
    aspect: Aspect = "value"
    read_as: ReadAs | None = Field(default=None, validation_alias=AliasChoices("readAs", "read_as"))
    every: bool = False
    plus: float = 0
    disproves: bool = False
    """It shows that the outcome did NOT happen, so the check fails."""


class Bind(Arguments):
    check: int = Field(ge=1)
    """Its number in the current step."""
    actual: str = Field(min_length=1)
    """An output and a path in it: `reply.status`, `reply.body.0.title`, `reply.body.length`, `reply.body.*.state` (a
    list). For an earlier step's: `s1.reply.status`."""
    expected_from: str = ""
    """For a check that compares two readings: the other output, such as `s1.before`."""
    evidence: Evidence | None = None
    """Only for an inferred check."""
    any_case: SkipJsonSchema[bool] = False
    """For recordings: a style sheet decides the element's letter case."""
    asides: SkipJsonSchema[list[str]] = []
    """For recordings: texts in the element that are no part of its value, such as a label."""


class Capturing(Source):
    """A capture as a model asks for it. The check that it is for says what is read."""

    check: int | None = Field(default=None, ge=1)
    """The check of the current step that this is for. Leave it out only to keep a value for later."""
    evidence: Evidence | None = None
    """Only for an inferred check."""
    expected_from: str = ""
    """For a check that compares two readings: the other output, such as `s1.before`."""
    kind: Kind | None = None
    """Leave it out to read an element for a check. `url` and `title` are the page's. `notice` is the toasts, alerts and
    dialogs that appeared after the last action, even if they are gone. `download` is the last, as {name, size, text},
    and for a table {header, rows}. `texts` is a list: one for each match, or a select's options. `http` sends `request`
    and gives {status, headers, body, text, ms}."""
    path: str = ""
    """For a check on a reply or a download: the path in it, such as `status`, `name` or `rows.*.Price`."""
    output: str = Field(default="", pattern=f"^$|{OUTPUT}")
    """A name by which to refer to the value later."""
    why: str = ""
    """A few words for the report, in the case's language."""


class GiveUp(Arguments):
    reason: str = Field(min_length=1)
    """In the case's language."""
    because: Literal["error", "precondition", "unobservable", "nothing_to_clean"] = "error"
    """`error` also covers what the tools cannot do. `precondition`: what the task takes for granted is not so.
    `unobservable`: the actions are done, but nothing shows whether the remaining checks hold.
    `nothing_to_clean`: what a clean-up step would remove was never made."""


class Proposal(Arguments):
    check: Annotated[PlannedCheck, WithJsonSchema({"type": "object"})]
    """In the same form as in a plan."""
    instances: list[str] = Field(min_length=1)
    after: str
    """The step that it follows: the current one or a later one."""
    required: bool
    post_hoc: bool
    """You thought of it after seeing results."""
