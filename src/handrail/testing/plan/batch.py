"""What the person submitted: cases, data rows, and the instances that they make."""

import re
from bisect import bisect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from pydantic import Field

from handrail.testing.store.storable import Prose, Reason, Storable

PLACEHOLDER = re.compile(r"\$\{(?!secret:)([^{}]*)\}")
"""`${column}`. A `${secret:NAME}` is a reference, which stays until the last moment."""


class Case(Storable):
    text: Prose
    """All of its words. The model and the recordings go by these alone."""
    line: int = 1
    id: Prose = ""
    """The team's own, such as `TC-012`."""
    title: Prose = ""
    tags: list[Prose] = Field(default_factory=list)
    preconditions: list[Prose] = Field(default_factory=list)
    steps: list[Prose] = Field(default_factory=list)
    expectations: list[Prose] = Field(default_factory=list)

    @property
    def label(self) -> str:
        """Its id and title. A line of a plain list has none, though it may start with an id."""
        return (
            f"{self.id} {self.title}".strip() if self.title or (self.id and (self.steps or self.expectations)) else ""
        )

    def reworded(self, change: Callable[[str], str]) -> "Case":
        """With its text changed first, and then each part of it."""
        words = {name: change(getattr(self, name)) for name in ("text", "title")}
        lists = {name: list(map(change, getattr(self, name))) for name in ("preconditions", "steps", "expectations")}
        return self.model_copy(update=words | lists)


class Row(Storable):
    values: dict[str, Prose]
    """By column, in the file's order."""
    line: int


class Source(Storable):
    """A file that was read, and what was detected about it."""

    path: str
    sha256: str
    encoding: str
    separator: str | None = None
    header_line: int | None = None


class CaseFile(Storable):
    """One of the files of a batch that has several. Each of its cases' texts starts with its background."""

    name: str
    """From the workspace, with forward slashes."""
    source: int
    """Its position among the batch's sources."""
    background: Prose
    cases: tuple[int, int]
    rows: tuple[int, int]
    """The numbers that they have in the batch, as for `range`."""


class Instance(Storable):
    id: str
    """`c2` for the second case, and `c2r3` for it with the third row."""
    case: int
    row: int | None
    params: dict[str, Prose]
    text: Prose
    """The case, filled in."""
    background: Prose
    """Filled in too."""
    label: Prose = ""
    """The case's, not filled in, since a value may be a password."""
    tags: list[Prose] = Field(default_factory=list)
    place: str = ""
    """In a batch of several files: its file and its id there, such as `cart.md::c2r3`."""

    @property
    def task(self) -> str:
        return f"{self.background}\n\n{self.text}" if self.background else self.text


class Batch(Storable):
    cases: list[Case]
    background: Prose = ""
    rows: list[Row] = []
    sources: list[Source] = []
    notes: list[Reason] = []
    """What the person should know about how the files were read."""
    files: list[CaseFile] = []
    """Only if there are several."""

    def file_of(self, case: int) -> CaseFile | None:
        return self.files[bisect(self.files, case, key=lambda file: file.cases[0]) - 1] if self.files else None

    def ids(self) -> Iterator[str]:
        """Every case with every row, in the order A1 A2 B1 B2."""
        for case in range(1, len(self.cases) + 1):
            file = self.file_of(case)
            for row in (range(*file.rows) if file else range(1, len(self.rows) + 1)) or [None]:
                yield f"c{case}r{row}" if row else f"c{case}"

    def instances(self) -> Iterator[Instance]:
        return map(self.instance, self.ids())

    def instance(self, id: str) -> Instance:
        case, _, row = id[1:].partition("r")
        return self._instance(int(case), int(row) if row else None)

    def _instance(self, case: int, row: int | None) -> Instance:
        values = self.rows[row - 1].values if row else {}
        place = ""
        if file := self.file_of(case):
            place = f"{file.name}::c{case - file.cases[0] + 1}" + (f"r{row - file.rows[0] + 1}" if row else "")
        return Instance(
            place=place,
            id=f"c{case}r{row}" if row else f"c{case}",
            case=case,
            row=row,
            params=values,
            text=fill(self.cases[case - 1].text, values),
            background=fill(self.background, values),
            label=self.cases[case - 1].label,
            tags=self.cases[case - 1].tags,
        )


def column_for(name: str, columns: Collection[str]) -> str | None:
    """The column of exactly that name, else the only one that differs in letter case."""
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so a value is never read as a placeholder. One with no column stays as it is."""

    def value(placeholder: re.Match[str]) -> str:
        column = column_for(placeholder[1], values)
        return placeholder[0] if column is None else values[column]

    return PLACEHOLDER.sub(value, template)


def words_of(instance: Instance, amendments: Sequence[str]) -> str:
    """All that the person has said about an instance."""
    return "\n".join([instance.task, *amendments])
