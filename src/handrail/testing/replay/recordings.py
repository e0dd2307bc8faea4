"""A replay file: what was done for each case, as JSON with one move to a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import REPLAY_SUFFIX
from handrail.core.support.files import write_atomically
from handrail.core.support.settings import explain
from handrail.testing.engine.arguments import Action, Bind, Read
from handrail.testing.plan.model import CasePlan, PlannedStep
from handrail.testing.store.encoding import to_utf8
from handrail.testing.store.results import Addition
from handrail.testing.store.storable import Storable

VERSION = 1
MOST_BYTES = 50_000_000

Move = dict[str, Any]
"""The arguments of an action, a binding or a capture, with placeholders. Some have `was` or `provided` as well."""

_SPREAD = ("cases", "steps", "moves", "when")

_DAMAGED = Text(
    "{file} is damaged: {reason}. Restore it from version control, or delete it to record its cases again.",
    "{file} 已损坏：{reason}。请从版本库中恢复，或删除它以重新录制其中的用例。",
)
_NEWER = Text(
    "{file} was written by a newer Handrail. Upgrade, or delete the file to record its cases again.",
    "{file} 由更新版本的 Handrail 写入。请升级，或删除该文件以重新录制其中的用例。",
)
_TOO_LARGE = Text("it is over {most:,} bytes", "文件超过了 {most:,} 字节")


def parsed(move: Move) -> Action | Bind | Read:
    kind: type[Action | Bind | Read] = Action if "action" in move else Bind if "check" in move else Read
    return kind.model_validate({key: value for key, value in move.items() if key not in ("was", "provided")})


def writes(move: Move) -> bool:
    return not isinstance(made := parsed(move), Bind) and made.writes


def _valid(move: Move) -> Move:
    # Strictly as a recorder writes it, since the player and the export read it as it is.
    written = parsed(move).model_dump(exclude_unset=True)
    if any(value is None or value != move[key] for key, value in written.items() if key != "expected"):
        raise ValueError("a move holds null, or a value of the wrong type")
    if not isinstance(move.get("provided", {}), dict):
        raise ValueError("`provided` must be an object")
    return move


class RecordedStep(PlannedStep):
    id: str = Field(pattern=r"^[psxz]\d+$")
    addition: Addition | None = None
    kind: Literal["browser", "api"] | None = None
    origins: list[str] = Field(default=[], max_length=20)
    """Empty for those of the task."""
    moves: list[Annotated[Move, AfterValidator(_valid)]] = []
    skipped: bool = False
    """A clean-up whose moves showed that there was nothing to remove."""


class RecordedCase(Storable):
    case: str
    background: str = ""
    """A recording is for exactly these words."""
    when: list[dict[str, str]] = []
    """If any are given, it is only for the rows that have one of these sets of values."""
    name: str = Field(min_length=1)
    approach: str = Field(min_length=1)
    steps: list[RecordedStep] = Field(min_length=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        planned = [name for name, _, _ in self.plan(["c1"]).numbered()]
        if planned != [step.id for step in self.steps if not step.addition]:
            raise ValueError(f"its steps must be {', '.join(planned)}")
        earlier: set[str] = set()
        for step in self.steps:
            if step.addition and (step.id[0] != "x" or step.id in earlier or step.addition.after not in earlier):
                raise ValueError("an added step must be numbered x1, x2 and so on, and follow an earlier one")
            earlier.add(step.id)
        return self

    @property
    def key(self) -> tuple[str, str]:
        return self.case, self.background

    @property
    def by_id(self) -> dict[str, RecordedStep]:
        return {step.id: step for step in self.steps}

    def plan(self, covers: list[str]) -> CasePlan:
        setup, steps, cleanup = (
            [
                PlannedStep(**step.model_dump(include={*PlannedStep.model_fields}))
                for step in self.steps
                if step.id[0] == letter
            ]
            for letter in "psz"
        )
        return CasePlan(
            covers=covers, name=self.name, approach=self.approach, setup=setup, steps=steps, cleanup=cleanup
        )


class _File(Storable):
    version: Literal[1]
    kind: Literal["replay"]
    cases: list[RecordedCase]


def file_beside(source: Path) -> Path:
    return source.with_name(source.name + REPLAY_SUFFIX)


def damaged(file: Path | None, reason: Text | str) -> UserError:
    return UserError(_DAMAGED.format(file=file, reason=reason))


def read_recordings(file: Path) -> list[RecordedCase]:
    if not file.exists():
        return []
    if not file.is_file() or file.stat().st_size > MOST_BYTES:
        raise damaged(file, _TOO_LARGE.format(most=MOST_BYTES) if file.is_file() else "it is no regular file")
    try:
        raw = json.loads(file.read_bytes())
        if isinstance(raw, dict) and isinstance(raw.get("version"), int) and raw["version"] > VERSION:
            raise UserError(_NEWER.format(file=file))
        return _File.model_validate(raw).cases
    except (ValueError, RecursionError) as error:
        raise damaged(file, explain(error)[:500] if isinstance(error, ValidationError) else str(error)) from None


def write_recordings(file: Path, cases: list[RecordedCase]) -> None:
    def stored(case: RecordedCase) -> dict[str, Any]:
        steps = [{"id": step.id, **step.model_dump(mode="json", exclude_defaults=True)} for step in case.steps]
        return case.model_dump(mode="json", exclude_defaults=True, exclude={"steps"}) | {"steps": steps}

    content = {"version": VERSION, "kind": "replay", "cases": list(map(stored, cases))}
    write_atomically(file, to_utf8("\n".join([*_lines(content, ""), ""])), mode=0o644)


def line_of(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines(entry: dict[str, Any], indent: str) -> Iterator[str]:
    fields = []
    for key, value in entry.items():
        if key not in _SPREAD or not value:
            fields.append(f"{indent}  {line_of(key)}: {line_of(value)}")
            continue
        inner = f"{indent}    "
        items = (
            inner + line_of(item) if key in ("moves", "when") else "\n".join(_lines(item, inner)) for item in value
        )
        fields.append("\n".join([f"{indent}  {line_of(key)}: [", ",\n".join(items), f"{indent}  ]"]))
    yield from (f"{indent}{{", ",\n".join(fields), f"{indent}}}")
