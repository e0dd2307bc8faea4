"""A Markdown or text file: cases with headings, fields or tables, or else a plain list of them."""

import re
from dataclasses import replace

from handrail.core.language import Text
from handrail.testing.inputs.cases.audit import audit, unexplained
from handrail.testing.inputs.cases.lists import by_line, by_list_item, require_one_case
from handrail.testing.inputs.cases.lone import lone_case
from handrail.testing.inputs.cases.markup import Markup
from handrail.testing.inputs.cases.outline import Line, read_line
from handrail.testing.inputs.cases.sections import find_cases
from handrail.testing.inputs.cases.tree import Reading, Section
from handrail.testing.inputs.cases.vocabulary import CORE, is_named_as_a_case
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import shortened
from handrail.testing.plan.batch import Batch

_OTHER_MARKER = re.compile(r"^(?:\d{1,3}[、．）](?!\d)|[•·●]) *", re.MULTILINE)
"""Markdown does not know these. In a file with no other list they can only be its cases."""

_ONE_CASE = Text(
    "{file} is read as one case. If it holds several, give each a heading.",
    "{file} 被当作一条用例。若其中有多条，请给每条加标题。",
)
_SHARED_LISTS = Text(
    "{file}: the lists under {headings} are read as background. If one holds cases, give each a heading "
    'with "Steps:" below it.',
    "{file}：{headings} 之下的列表被当作背景。若其中有用例，请给每条加标题并在其下写“步骤：”。",
)


def read_markdown(document: Document) -> Batch:
    markup = Markup.parse(document)
    lines = markup.lines()
    if batch := _structured(markup, lines):
        return batch
    if draft := lone_case(lines):
        return Batch(cases=[draft.case()], notes=[_ONE_CASE.format(file=document.path.name)])
    if not any(markup.items()):
        markup = Markup.parse(replace(document, text=_OTHER_MARKER.sub("- ", document.text)))
        lines = markup.lines()
    return by_list_item(markup, lines)


def read_text(document: Document) -> Batch:
    def is_structure(text: str) -> bool:
        return text.lstrip().lower().startswith(("|", "then ", "那么")) or read_line(0, text).role in CORE

    filled = [text for text in document.text.split("\n") if text.strip()]
    names = sum(is_named_as_a_case(text) or read_line(0, text).role == "title" for text in filled)
    if any(map(is_structure, filled)) or 1 < names <= len(filled) / 2:
        markup = Markup.parse(document)
        if batch := _structured(markup, markup.lines()):
            return batch
    return by_line(document)


def _structured(markup: Markup, lines: list[Line]) -> Batch | None:
    path, outline = markup.document.path, markup.outline(lines)
    entries = {line.number: line for line in outline if line.kind == "entry"}
    reading = find_cases(path, outline)
    if not reading.drafts or _is_a_list(reading, lines):
        return None
    if all(draft.lines[0].number in entries for draft in reading.drafts):
        return None
    for entry in entries.values():
        require_one_case(path, entry.parts)
    audit(path, reading)
    batch = reading.batch(path)
    if headings := [f'"{section.heading.words}"' for section in unexplained(reading) if _items(section)]:
        batch.notes.append(_SHARED_LISTS.format(file=path.name, headings=shortened(", ".join(headings), 200)))
    return batch


def _is_a_list(reading: Reading, lines: list[Line]) -> bool:
    """Whether the "cases" are only labels or tables in the background of a list of cases."""
    kinds = {line.role for draft in reading.drafts for line in draft.lines}
    is_vague = not kinds & {"steps", "id"} and not any(is_named_as_a_case(d.lines[0].words) for d in reading.drafts)
    if is_vague and sum(map(_items, unexplained(Reading([], reading.shared)))) > 2 * len(reading.drafts):
        return True
    if len(reading.drafts) > 1:
        return False
    own = [line for line in reading.drafts[0].lines if line.text.strip()]
    roles = [line.role for line in own if line.is_core]
    is_named = own[0].kind == "heading" and is_named_as_a_case(own[0].words)
    if is_named or "steps" in roles or any(line.role in ("id", "title") for line in own):
        return False
    items = [line for line in lines if line.kind == "item" and not line.is_core]
    return (
        not items
        or items[-1].number > own[-1].number
        or items[0].number > next((line.number for line in own if line.is_core), 0)
    )


def _items(section: Section) -> int:
    """How many list items it has. Those in the file's opening section do not count."""
    return sum(line.kind == "item" for line in section.body) if section.heading.level > 1 else 0
