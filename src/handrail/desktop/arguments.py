"""What the tools take. Every request to the model carries these, so only what a name cannot say is described."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, ValidationError
from pydantic.json_schema import WithJsonSchema

from handrail.core.feature import BAD_ARGUMENTS, Arguments
from handrail.core.support.settings import explain
from handrail.desktop.access.grants import Mode
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Arrangement, Button

MAX_BATCH = 20
MAX_ITEMS = 5000
"""In one call of a bulk file tool, once its wildcards are matched."""

# The limits are enforced, but not worth their bytes in the schema.
_STRINGS = WithJsonSchema({"type": "array", "items": {"type": "string"}})
Positive = Annotated[int, Field(ge=1), WithJsonSchema({"type": "integer"})]
Milliseconds = Annotated[int, Field(ge=0, le=10_000), WithJsonSchema({"type": "integer"})]
Notches = Annotated[int, Field(ge=-100, le=100), WithJsonSchema({"type": "integer"})]
Reason = Annotated[str, Field(max_length=2000), WithJsonSchema({"type": "string"})]
Name = Annotated[str, Field(min_length=1, max_length=1024), WithJsonSchema({"type": "string"})]
Modifiers = Annotated[list[str], Field(max_length=4), _STRINGS]
Region = Annotated[tuple[int, int, Positive, Positive], WithJsonSchema({"type": "array", "items": {"type": "integer"}})]

A = TypeVar("A", bound=Arguments)


def parse(model: type[A], tool: str, args: object) -> A:
    try:
        return model.model_validate(args)
    except ValidationError as error:
        raise Refusal("invalid-argument", BAD_ARGUMENTS.format(tool=tool, reason=explain(error)[:1000])) from None


def _text_encoding(name: str) -> str:
    try:
        b"text".decode(name, errors="replace")
    except LookupError:
        raise ValueError("give an encoding such as shift_jis or cp1251") from None
    return name


class Nothing(Arguments):
    pass


class Screenshot(Arguments):
    monitor: Positive | None = None
    """From 1; default all."""
    region: Region | None = None
    """[x,y,width,height] in desktop pixels, to zoom in."""
    window: Name | None = None
    """Just this one, raised first."""
    max_edge: Positive | None = None
    """Most pixels on the picture's longer side."""
    wait_ms: Milliseconds = 0
    """Wait first, up to 10000."""


class Elements(Arguments):
    ocr: bool = False
    """Also read text from the pixels."""


class Input(Arguments):
    look: bool = False


class Move(Input):
    x: int
    y: int
    shot_id: str | None = None


class Click(Input):
    x: int | None = None
    y: int | None = None
    shot_id: str | None = None
    element: str | None = None
    button: Button = "left"
    count: Annotated[Positive, Field(le=3)] = 1
    modifiers: Modifiers = []


class Drag(Input):
    from_x: int
    from_y: int
    to_x: int
    to_y: int
    shot_id: str | None = None
    button: Button = "left"
    duration_ms: Milliseconds = 300
    modifiers: Modifiers = []


class Scroll(Move):
    dx: Notches = 0
    dy: Notches = 0
    modifiers: Modifiers = []


class PressKey(Input):
    keys: str
    hold_ms: Milliseconds = 0


class TypeText(Input):
    text: str
    element: str | None = None
    """Clicked first."""
    replace: bool = False
    """Select what the field holds first."""


class Arrange(Input):
    window: Name
    do: Arrangement = "raise"


class Wait(Input):
    window: Name | None = None
    element: Name | None = None
    text: Name | None = None
    gone: bool = False
    timeout_ms: Annotated[int, Field(ge=0, le=30_000), WithJsonSchema({"type": "integer"})] = 15_000


class WriteClipboard(Input):
    text: str


class Launch(Input):
    application: Name | None = None
    file: str | None = None
    url: (
        Annotated[
            str, Field(pattern=r"^https?://[^\s\x00-\x1f]+$", max_length=4096), WithJsonSchema({"type": "string"})
        ]
        | None
    ) = None
    """An http(s) address, in place of a file."""


class Batch(Input):
    actions: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_BATCH)
    shot_id: str | None = None


class ReadFile(Arguments):
    file_path: str
    offset: Positive = 1
    limit: Positive | None = None
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None


class ListDir(Arguments):
    dir_path: str


class WriteFile(Arguments):
    file_path: str
    content: str
    overwrite: bool = False


class MovePath(Arguments):
    source: str
    destination: str
    overwrite: bool = False


class MovePaths(Arguments):
    moves: list[MovePath] = Field(min_length=1, max_length=MAX_ITEMS)
    reason: Reason = ""


class CopyPaths(Arguments):
    copies: list[MovePath] = Field(min_length=1, max_length=MAX_ITEMS)
    reason: Reason = ""


class TrashPaths(Arguments):
    paths: list[str] = Field(min_length=1, max_length=MAX_ITEMS)
    reason: Reason = ""


class DeletePath(Arguments):
    path: str
    reason: Reason = ""
    confirm_direct: bool = False
    """Confirms permanent deletion, if the mode is direct."""


class ListTrash(Arguments):
    limit: Positive = 50
    include_restored: bool = False


class RestorePath(Arguments):
    trash_id: str
    destination: str | None = None


class Authorize(Arguments):
    mode: Literal["input", "files", "both"]
    """input includes what applications save. files: move, copy, trash, write."""
    unasked: bool = False
    """Set for a chore: no more prompts for chords, drags or file changes."""
    applications: Annotated[list[Name], Field(max_length=20), _STRINGS] = []
    """Those you will launch."""
    private: bool = False
    """Use a display of your own (Linux)."""
    minutes: int | None = None
    max_actions: int | None = None
    """Default: 200 inputs, 50 files."""
    reason: Reason = ""


class Revoke(Arguments):
    mode: Mode | None = None


class Override(Arguments):
    readonly: list[str] = []
    """Paths to deny all access to."""
    write_protected: list[str] = []
    delete_mode: Literal["trash", "forbid"] | None = None


class Stop(Arguments):
    reason: str = ""
