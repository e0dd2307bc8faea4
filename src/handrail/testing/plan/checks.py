"""A check as data: the person's words, and the assertion that stands for them. It is frozen with the plan."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from handrail.testing.assertions.comparators import Comparator
from handrail.testing.assertions.values import as_json
from handrail.testing.plan.batch import PLACEHOLDER, column_for, fill
from handrail.testing.store.storable import Data, Prose, Reason, Storable

Presence = Literal["shown", "absent", "gone"]
Property = Literal[
    "enabled", "checked", "focused", "covered", "cut_off", "bold", "italic", "tint", "color", "background", "border",
    "decoration", "left", "top", "width", "height",
]  # fmt: skip
"""What an element has besides its content. Each is also a kind of capture."""
Aspect = Literal["value", "count", Property]
ReadAs = Literal["number", "date", "text"]

STATES = ("enabled", "checked", "focused", "covered", "cut_off", "bold", "italic")
COLORS = ("tint", "color", "background", "border")


class PlannedCheck(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    quote: Prose = Field(min_length=1)
    """The words of the case that state this expectation, copied exactly."""
    subject: Prose = Field(min_length=1)
    """What it is about, as a few words in the case's language. It names the thing, and says nothing of it."""
    comparator: Literal[Comparator, Presence, "inferred", "inferred_unchanged", "unobservable"]
    expected: Data = None
    aspect: Aspect = "value"
    """Which side of the subject is compared."""
    read_as: ReadAs | None = None
    """Needed with `sorted`, and to compare dates."""
    position: int = 0
    """For an item that is named by its place in a list: 1 is the first, and -1 the last."""
    every: bool = False
    """Each item of a list must pass."""
    apart_from: list[Prose] = []
    """With `every`: the names of the rows that are left out."""
    added: bool = False
    """With `shown`: the text names an item that the test itself creates, so an older one must not count."""
    compared_with: Prose = ""
    """Instead of `expected`: another reading, such as "the count before adding"."""
    plus: float = 0
    """Added to that reading."""
    tolerance: float = Field(default=0, ge=0)
    """Widens a `range`."""
    unit: Prose = ""
    """Of the expected number, such as kg or MB."""
    doubt: SkipJsonSchema[Reason | None] = None
    """Why it cannot pass, as when the second reading differs."""
    migrated: SkipJsonSchema[bool] = False
    """It was a sentence in a version 1 recording, and has the comparison that was bound to it."""

    @property
    def is_inferred(self) -> bool:
        return self.comparator in ("inferred", "inferred_unchanged")

    @property
    def is_about_presence(self) -> bool:
        return self.comparator in ("shown", "absent", "gone")

    @property
    def names_an_addition(self) -> bool:
        return self.added and self.comparator == "shown" and self.expected is not None

    def for_row(self, params: Mapping[str, str]) -> Self:
        def filled(text: str) -> JsonValue:
            whole = PLACEHOLDER.fullmatch(text)
            if whole and whole[1].endswith("|json") and (column := column_for(whole[1][:-5], params)):
                return as_json(params[column])  # type: ignore[no-any-return]
            return fill(text, params)

        return self.with_texts(filled) if params else self

    def with_texts(self, change: Callable[[str], Any]) -> Self:
        def changed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: changed(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(changed, value))
            return change(value) if isinstance(value, str) and "${" in value else value

        names = ("quote", "subject", "expected", "compared_with", "apart_from")
        return self.model_copy(update={name: changed(getattr(self, name)) for name in names})
