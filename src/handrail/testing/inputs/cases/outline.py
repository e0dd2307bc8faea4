"""What Markdown, text and sheets all become: lines that know whether they are a heading, a field or a whole case."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, starmap
from typing import Literal

from handrail.testing.inputs.cases.vocabulary import CORE, Role, id_and_title, is_code, role_of, split_expectation
from handrail.testing.plan.batch import Case

MARKER = re.compile(
    r"\s*(?:[-+*•·●]\s+|\d{1,3}(?:\.\d{1,3})*(?:[.)](?=\D|$)|[、．）])\s*|[(（]\d{1,3}[)）]\s*|[a-z]\)\s+)"
    r"(?:\[[ xX]\]\s+)?"
)
FIRST_STEP = re.compile(r"1[.、．)）](?!\d)")
UNMARKED = 7
"""The level of a line that serves as a heading without being marked as one."""
REMARK = 8
"""The level of a table's row that only names a group."""

_EMPHASIS = re.compile(r"\*\*|(?<!\w)__|__(?!\w)")
_LABELLED = re.compile(r"[^\w【]*(?:【([^】]{1,20})】\s*[:：]?|([^:：\n]{1,60})[:：](?!//)[*_]?)\s*(.*)", re.DOTALL)
_SET_OFF = re.compile(r"\W*?\*\*([^*]{1,60})\*\*[\s–—-]*(.*)|([^-–—\t]{1,40})(?: [-–—]+ |\t)\s*(.*)")
_LINE = re.compile("\n")
_NEXT_STEP = re.compile(r"\n|(?<=[\s;；。])(?=\d{1,2}[.)、．）]\s*[^\d\s])")
_TAG = re.compile(r"(?<!\S)@([^\W\d][\w-]*)(?![\w./@])")


@dataclass(slots=True)
class Line:
    number: int
    text: str
    """As the task will have it."""
    kind: Literal["text", "item", "heading", "rule", "verbatim", "row", "mention", "entry"] = "text"
    """An `item` starts a top-level list item. A table's `row` and a list's `entry` may each be a whole case, and
    so may a `mention`, which is a row of a table that has neither steps nor expectations."""
    level: int = 0
    """Of a heading."""
    label: str = ""
    role: Role | None = None
    value: str = ""
    """What follows the label, or all of the words if there is none."""
    nested: bool = False
    """Inside a list item that is not itself a field."""
    parts: Sequence["Line"] = ()
    """Of a row or an entry."""

    @property
    def words(self) -> str:
        return plain(self.text.lstrip("# ").rstrip("# ") if self.kind == "heading" else unmarked(self.text))

    @property
    def is_core(self) -> bool:
        return self.role in CORE and not self.nested


@dataclass
class Draft:
    """The lines of one case."""

    lines: list[Line]
    context: list[Line] = field(default_factory=list)
    """What it shares with its group, but not with every case."""
    is_mention: bool = False
    heading: int = 0
    """The line of the heading that it stands under."""

    def case(self) -> Case:
        """With what its group shares."""
        if not (shared := text_of(self.context)):
            return self.own
        preconditions = [*_values(self.context).get("precondition", ()), *self.own.preconditions]
        return self.own.model_copy(update={"text": f"{shared}\n\n{self.own.text}", "preconditions": preconditions})

    @cached_property
    def own(self) -> Case:
        values = _values(self.lines)
        first = next(line for line in self.lines if line.text.strip())
        is_title = first.role in (None, "title") or (first.kind == "heading" and first.level > 0 and first.role != "id")
        id, title = id_and_title(first.words) if is_title and first.kind != "verbatim" else ("", "")
        if first.role == "title" and not id:
            id, title = id_and_title(first.value)
        if ids := values.get("id") or (None if id else values.get("number")):
            id, rest = id_and_title(ids[0])
            id, title = (id, title or rest) if is_code(id) and not values.get("title") else (ids[0], title)
        titles = [title] if first.role in (None, "title") and title else values.get("title") or [title]
        tags = [tag.strip(" @`") for value in values.get("tags", ()) for tag in re.split("[,，;；、]| (?=@)", value)]
        return Case(
            text=text_of(self.lines),
            line=first.number,
            id=id,
            title=titles[0] or next(iter(values.get("summary", ())), ""),
            tags=list(dict.fromkeys(filter(None, [*_TAG.findall(first.text), *tags]))),
            preconditions=values.get("precondition", []),
            steps=values.get("steps", []),
            expectations=values.get("expected", []),
        )


def read_line(number: int, text: str) -> Line:
    """Finds the label in "**Steps:** …", "- Steps: …", "【步骤】…" and a lone "Steps"."""
    body = unmarked(text.lstrip("> \t"))
    words = plain(body)
    if (found := _LABELLED.match(words)) and (role := role_of(label := (found[1] or found[2]).strip("*_ "))):
        return Line(number, text, label=label, role=role, value=found[3])
    if (apart := _SET_OFF.match(body)) and (role := role_of(label := apart[1] or apart[3])):
        return Line(number, text, label=label, role=role, value=plain(apart[2] or apart[4] or ""))
    if (role := role_of(words)) and (body == text.strip() or role in (*CORE, "precondition")):
        return Line(number, text, label=words, role=role)
    return Line(number, text, label=(found[1] or found[2]) if found else "", value=words)


def field_line(number: int, label: str, role: Role | None, value: str) -> Line:
    text = f"{label.rstrip(':： ')}:{chr(10) if chr(10) in value else ' '}{value}" if label else value
    return Line(number, text, label=label, role=role or "detail", value=plain(value))


def unmarked(text: str) -> str:
    return text[found.end() :] if (found := MARKER.match(text)) else text.strip()


def plain(text: str) -> str:
    return _EMPHASIS.sub("", text).strip()


def text_of(lines: Iterable[Line]) -> str:
    """Without the rules and empty lines that only set it apart."""
    kept = list(lines)
    filled = [index for index, line in enumerate(kept) if line.text.strip() and line.kind != "rule"]
    return "\n".join(line.text for line in kept[filled[0] : filled[-1] + 1]) if filled else ""


def _values(lines: Sequence[Line]) -> dict[Role, list[str]]:
    values: dict[Role, list[str]] = {}
    for role, value in chain.from_iterable(starmap(_with_expectation, _with_roles(lines))):
        if role in ("id", "number", "title", "summary", "tags"):
            parts = [" ".join(value.split()).strip("`")]
        else:
            parts = [unmarked(part).strip() for part in (_NEXT_STEP if MARKER.match(value) else _LINE).split(value)]
        if kept := [part for part in parts if any(map(str.isalnum, part))]:
            values.setdefault(role, []).extend(kept)
    return values


def _with_expectation(role: Role, value: str) -> Iterable[tuple[Role, str]]:
    return (
        zip(CORE, split_expectation(value), strict=False) if role == "steps" and "\n" not in value else [(role, value)]
    )


def _with_roles(lines: Sequence[Line]) -> Iterator[tuple[Role, str]]:
    """A line belongs to the last label above it. A list that comes before any label holds steps."""
    current: Role | None = None
    opening = "**"
    for index, line in enumerate(lines):
        is_listed = bool(MARKER.match(line.text))
        if current == "steps" and line.role not in CORE and line.text.lstrip()[:1].isdigit():
            yield current, line.words
        elif line.role:
            yield line.role, line.value
            if not (line.nested and line.value):
                current = line.role if line.role in CORE or not line.value else None
                opening = line.text[:2] if line.text.startswith(("- ", "* ")) and line.value else "**"
        elif line.kind in ("heading", "rule") or (line.label and line.text.startswith(("**", opening))):
            current = None if line.kind != "heading" or not index else "detail"
        elif current or (is_listed and index):
            yield current or "steps", line.value
