"""A row of a Markdown table or a sheet."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(slots=True)
class Cells:
    number: int
    values: list[str]
    source: str | None = None
    """How Markdown writes it."""
    merged: Mapping[int, str] = field(default_factory=dict)
    """By column, the value of a merged cell that reaches down into this row."""

    def at(self, column: int | None) -> str:
        return self.values[column] if column is not None and column < len(self.values) else ""

    @property
    def filled(self) -> list[int]:
        return [column for column, value in enumerate(self.values) if value]
