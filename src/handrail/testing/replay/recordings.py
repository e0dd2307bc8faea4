"""A recording: the plan of a case, and the moves that carried it out."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from handrail.core.language import Text
from handrail.testing.engine.arguments import Action, Bind, Read
from handrail.testing.plan.batch import PLACEHOLDER
from handrail.testing.plan.conditions import Environment
from handrail.testing.plan.model import CasePlan, PlannedStep
from handrail.testing.plan.rendering import rendered
from handrail.testing.store.results import Addition
from handrail.testing.store.storable import Storable

Move = dict[str, Any]
"""The arguments of an action, a binding or a capture, with placeholders. Some have `was` or `provided` as well."""


def parsed(move: Move) -> Action | Bind | Read:
    kind: type[Action | Bind | Read] = Action if "action" in move else Bind if "check" in move else Read
    return kind.model_validate({key: value for key, value in move.items() if key not in ("was", "provided")})


def writes(move: Move) -> bool:
    return not isinstance(made := parsed(move), Bind) and made.writes


def _valid(move: Move) -> Move:
    # Strictly as a recorder writes it, since the player and the export read it as it is.
    written = parsed(move).model_dump(exclude_unset=True)
    if any(value is None or value != move[key] for key, value in written.items()):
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
    account_from: str = ""
    """For a sign-in whose password is written out only in another case: the words of that case."""

    @property
    def is_shared(self) -> bool:
        """It signs in through the browser, and leaves nothing for later steps but its session."""
        is_all_actions = bool(self.moves) and all("action" in move for move in self.moves)
        return bool(self.sign_in) and is_all_actions and self.moves[0]["action"] == "navigate" and not self.by_row

    @property
    def by_row(self) -> bool:
        """The step names a column that its moves have no placeholder for, so another row may need other moves."""
        wanted, used = (
            {name.partition("|")[0].casefold() for name in PLACEHOLDER.findall(text)}
            for text in (f"{self.sign_in} {self.action}", line_of(self.moves))
        )
        return not wanted <= used

    def in_place_of(self, name: str, planned: PlannedStep) -> "RecordedStep":
        """A shared sign-in as a step of another case."""
        return self.model_copy(update={"id": name, "viewport": planned.viewport})


class RecordedCase(Storable):
    case: str
    background: str = ""
    """A recording is for exactly these words."""
    when: list[dict[str, str]] = []
    """If any are given, it is only for the rows that have one of these sets of values."""
    name: str = Field(min_length=1)
    approach: str = Field(min_length=1)
    error_statuses: list[int] = []
    environment: Environment | None = None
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

    @property
    def reads_notices(self) -> bool:
        return any(
            "notices" in move
            or move.get("kind") in ("notice", "errors")
            or move.get("target", {}).get("role") in ("alert", "status")
            for step in self.steps
            for move in step.moves
        )

    def assertions(self, params: Mapping[str, str]) -> Iterator[tuple[str, Text]]:
        """Each check's quote, with what is asserted for it and any doubt about that."""
        for step in self.steps:
            evidence = {move["check"]: move["evidence"] for move in step.moves if "evidence" in move}
            for number, check in enumerate((check.for_row(params) for check in step.all_checks), 1):
                notes = [check.doubt, number in evidence and line_of(evidence[number])]
                yield check.quote, Text.lines(rendered(check), *(note for note in notes if note), separator="  ")

    def plan(self, covers: list[str]) -> CasePlan:
        setup, steps, cleanup = (
            [
                PlannedStep(**{name: getattr(step, name) for name in PlannedStep.model_fields})
                for step in self.steps
                if step.id[0] == letter
            ]
            for letter in "psz"
        )
        return CasePlan(
            covers=covers,
            name=self.name,
            approach=self.approach,
            setup=setup,
            steps=steps,
            cleanup=cleanup,
            error_statuses=self.error_statuses,
            environment=self.environment,
        )


def line_of(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
