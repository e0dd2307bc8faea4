"""An outline as nested sections, and what each case gets from the sections around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.outline import Draft, Line, text_of
from handrail.testing.inputs.cases.vocabulary import CORE, is_named_as_a_case
from handrail.testing.plan.batch import Batch


@dataclass(slots=True, eq=False)
class Section:
    heading: Line
    parent: "Section | None" = None
    body: list[Line] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    """Its own cases. Its body and children are then what those leave over."""

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def lines(self) -> list[Line]:
        return [line for section in self.walk() for line in (section.heading, *section.body)]

    def all_drafts(self) -> list[Draft]:
        return [draft for section in self.walk() for draft in section.drafts]

    @property
    def is_named(self) -> bool:
        heading = self.heading
        is_titled = heading.role in ("id", "title") and bool(heading.value)
        return is_titled or is_named_as_a_case(heading.words)

    @property
    def is_field(self) -> bool:
        return self.heading.role in CORE and not self.is_named

    @property
    def is_whole(self) -> bool:
        """Whether it is one case."""
        return len(self.drafts) == 1 and self.drafts[0].lines[0] is self.heading

    def take_whole(self) -> None:
        self.drafts, self.body, self.children = [Draft(self.lines())], [], []


@dataclass(frozen=True, slots=True)
class Reading:
    drafts: list[Draft]
    shared: list[Line]
    """What belongs to no case, and so to all of them."""

    def batch(self, path: Path) -> Batch:
        contexts = {id(draft.context): draft.context for draft in self.drafts}
        lengths = {key: sum(len(line.text) + 1 for line in context) for key, context in contexts.items()}
        limits.CASE_TEXT.require(sum(lengths[id(draft.context)] for draft in self.drafts), path)
        return Batch(cases=[draft.case() for draft in self.drafts], background=text_of(self.shared))


def tree_of(outline: Sequence[Line]) -> Section:
    root = current = Section(Line(0, ""))
    for line in outline:
        if line.kind != "heading":
            current.body.append(line)
            continue
        while current.parent and current.heading.level >= line.level:
            current = current.parent
        current.children.append(Section(line, current))
        current = current.children[-1]
    return root


def reading_of(root: Section) -> Reading:
    shared: list[Line] = []
    drafts = _gather(root, len(root.all_drafts()), [], shared)
    drafts.sort(key=lambda draft: draft.lines[0].number)
    return Reading(drafts, sorted(shared, key=lambda line: line.number))


def _gather(section: Section, total: int, context: list[Line], shared: list[Line]) -> list[Draft]:
    """What a section holds besides cases goes to the cases in it."""
    own = [] if section.is_whole else [section.heading, *section.body]
    holders = []
    for child in section.children:
        if child.all_drafts():
            holders.append(child)
        else:
            own += child.lines()
    if len(section.all_drafts()) == total:
        shared += own
    else:
        context = [*context, *own]
    for draft in section.drafts:
        draft.context, draft.heading = context, section.heading.number
    return [*section.drafts, *(draft for child in holders for draft in _gather(child, total, context, shared))]
