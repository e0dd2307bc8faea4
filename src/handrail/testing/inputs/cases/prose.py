"""A Markdown or text file: cases with headings, fields or tables, or else a plain list of them."""

from handrail.core.language import Text
from handrail.testing.inputs.cases.lists import by_line, by_list_item, require_one_case
from handrail.testing.inputs.cases.markup import Markup
from handrail.testing.inputs.cases.outline import Line, read_line
from handrail.testing.inputs.cases.sections import find_cases
from handrail.testing.inputs.cases.tree import Reading
from handrail.testing.inputs.cases.vocabulary import CORE, is_about_the_cases, is_named_as_a_case
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.batch import Batch

_FEW_ITEMS = 10

_MOSTLY_LISTS = Text(
    "Besides its {cases} cases, this file has {items} list items that belong to no case, starting here. If they are "
    'cases, move them to a file of their own. If not, put them under a heading "Notes".',
    "除 {cases} 条用例外，本文件从此处起还有 {items} 个不属于任何用例的列表项。若它们是用例，请移到单独的文件中；"
    "若不是，请放在“备注”标题之下。",
)
_SHARED_LISTS = Text(
    "{file}: the lists under {headings} are read as background. If one holds cases, give each a heading "
    'with "Steps:" below it.',
    "{file}：{headings} 之下的列表被当作背景。若其中有用例，请给每条加标题并在其下写“步骤：”。",
)


def read_markdown(document: Document) -> Batch:
    markup = Markup.parse(document)
    lines = markup.lines()
    return _structured(markup, lines) or by_list_item(markup, lines)


def read_text(document: Document) -> Batch:
    def is_structure(text: str) -> bool:
        return text.lstrip().lower().startswith(("|", "then ", "那么")) or read_line(0, text).role in CORE

    filled = [text for text in document.text.split("\n") if text.strip()]
    if any(map(is_structure, filled)) or 1 < sum(map(is_named_as_a_case, filled)) <= len(filled) / 2:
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
    batch = reading.batch(path)
    contexts = {id(draft.context): draft.context for draft in reading.drafts}.values()
    lists = _lists([*reading.shared, *(line for context in contexts for line in context)])
    items = [item for items in _lists(reading.shared).values() for item in items]
    if len(items) > _FEW_ITEMS + 2 * len(batch.cases):
        raise refusal(path, items[0].number, _MOSTLY_LISTS, items=len(items), cases=len(batch.cases))
    if headings := [f'"{heading}"' for heading in lists]:
        batch.notes.append(_SHARED_LISTS.format(file=path.name, headings=shortened(", ".join(headings), 200)))
    return batch


def _is_a_list(reading: Reading, lines: list[Line]) -> bool:
    """Whether the "cases" are only labels or tables in the background of a list of cases."""
    kinds = {line.role for draft in reading.drafts for line in draft.lines}
    is_vague = not kinds & {"steps", "id"} and not any(is_named_as_a_case(d.lines[0].words) for d in reading.drafts)
    if is_vague and sum(len(items) for items in _lists(reading.shared).values()) > 2 * len(reading.drafts):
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


def _lists(shared: list[Line]) -> dict[str, list[Line]]:
    """The items in the background by heading, where the heading does not say that they set the scene."""
    lists: dict[str, list[Line]] = {}
    heading = None
    for line in shared:
        if line.kind == "heading":
            heading = line
        elif line.kind == "item" and heading and heading.level > 1 and not is_about_the_cases(heading.words):
            lists.setdefault(heading.words, []).append(line)
    return lists
