"""What the tools take. Every request to the model carries these, so only what a name cannot say is described."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, ValidationError
from pydantic.json_schema import WithJsonSchema

from handrail.core.feature import BAD_ARGUMENTS, Arguments
from handrail.core.support.settings import explain
from handrail.desktop.access.grants import Mode
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Button

MAX_BATCH = 20

# The limits are enforced, but not worth their bytes in the schema.
Positive = Annotated[int, Field(ge=1), WithJsonSchema({"type": "integer"})]
Milliseconds = Annotated[int, Field(ge=0, le=10_000), WithJsonSchema({"type": "integer"})]
Notches = Annotated[int, Field(ge=-100, le=100), WithJsonSchema({"type": "integer"})]
Reason = Annotated[str, Field(max_length=2000), WithJsonSchema({"type": "string"})]
Region = Annotated[tuple[int, int, Positive, Positive], WithJsonSchema({"type": "array", "items": {"type": "integer"}})]

A = TypeVar("A", bound=Arguments)


def parse(model: type[A], tool: str, args: object) -> A:
    try:
        return model.model_validate(args)
    except ValidationError as error:
        raise Refusal("invalid-argument", BAD_ARGUMENTS.format(tool=tool, reason=explain(error)[:1000])) from None


class Nothing(Arguments):
    pass


class Screenshot(Arguments):
    monitor: Positive | None = None
    """From 1; default all."""
    region: Region | None = None
    """[x,y,width,height] in desktop pixels, to zoom in."""
    max_edge: Positive | None = None
    """Most pixels on the picture's longer side."""
    wait_ms: Milliseconds = 0
    """Wait first, up to 10000."""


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


class Drag(Input):
    from_x: int
    from_y: int
    to_x: int
    to_y: int
    shot_id: str | None = None
    button: Button = "left"
    duration_ms: Milliseconds = 300


class Scroll(Move):
    dx: Notches = 0
    dy: Notches = 0


class PressKey(Input):
    keys: str


class TypeText(Input):
    text: str
    element: str | None = None
    """Clicked first."""


class Batch(Input):
    actions: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_BATCH)
    shot_id: str | None = None


class ReadFile(Arguments):
    file_path: str
    offset: Positive = 1
    limit: Positive | None = None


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
    mode: Mode
    minutes: int | None = None
    max_actions: int | None = None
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
