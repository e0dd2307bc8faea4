"""Places that name a case without being one: an index, a table of results, or a case that was missed."""

import re
from dataclasses import replace
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs.cases.outline import Draft, text_of
from handrail.testing.inputs.cases.tree import Section
from handrail.testing.inputs.cases.vocabulary import (
    id_and_title,
    is_a_defect,
    is_a_template,
    is_about_the_cases,
    is_code,
    is_named_as_a_case,
    may_explain_the_file,
)
from handrail.testing.inputs.refusal import refusal, shortened

_LEFT_OVER = Text(
    '"{start}" looks like a part of a case, but belongs to none of those that were found. Write it in the same way as '
    'the others, or move it under a heading "Notes".',
    "“{start}”像是用例的一部分，却不属于任何已识别的用例。请按其他用例的格式书写，或把它移到“备注”标题之下。",
)


def join_mentions(root: Section) -> None:
    """A case that is also named in an index or a table of results is still one case."""
    drafts = [(section, draft, _id(draft), _weight(draft)) for section in root.walk() for draft in section.drafts]
    best: dict[str, tuple[Draft, int]] = {}
    for _, draft, id, weight in drafts:
        if id and weight > best.get(id, (draft, -1))[1]:
            best[id] = draft, weight
    first = min((draft.own.line for _, draft, _, weight in drafts if weight > 1), default=0)
    has_ids = 2 * sum(bool(draft.own.id) for _, draft, *_ in drafts) > len(drafts)
    named = {_same(id_and_title(draft.lines[0].words)[0]): (draft, weight) for _, draft, id, weight in drafts if id}
    best = named | best
    indexes = {section for section, *_ in drafts if is_about_the_cases(section.heading.words)}
    for section in root.walk():
        section.drafts = []
    for section, draft, id, weight in drafts:
        if id and weight < min(best[id][1], 4) and _is_mention_of(draft, best[id][0]):
            best[id][0].own.text += f"\n\n{text_of(draft.lines)}"
        elif first and draft.is_mention and (section in indexes or not _stands_alone(draft, id, first)):
            section.body += draft.lines
        elif (
            has_ids
            and not re.search(r"\d", draft.own.id)
            and draft.lines[0] is section.heading
            and may_explain_the_file(section.heading.words)
        ):
            section.body += [replace(line, nested=True) for line in draft.lines[1:]]
        else:
            section.drafts.append(draft)


def _stands_alone(row: Draft, id: str, first: int) -> bool:
    """Whether a row that is only a title is a case all the same. Above the `first` full case, it is an index."""
    return is_named_as_a_case(id.upper()) or (bool(id) and row.own.line > first)


def _is_mention_of(draft: Draft, whole: Draft) -> bool:
    """Under headings, "Test 1" may start again in each group."""
    case = draft.own
    return draft.lines[0].kind != "heading" or " " not in case.id or case.title == whole.own.title


def _id(draft: Draft) -> str:
    """Only one with letters, since plain numbers start again in each group."""
    id = draft.own.id
    return _same(id) if any(map(str.isalpha, id)) else ""


def _same(id: str) -> str:
    """One spelling for "Test Case 1", "TC-01" and "tc_1"."""
    return "-".join(re.findall(r"[^\W\d_]+|[1-9]\d*|0\b", re.sub("test[ _-]?case", "tc", id.casefold())))


def _weight(draft: Draft) -> int:
    """How fully it is written out."""
    roles = {line.role for line in draft.lines}
    return 4 * ("steps" in roles) + 2 * ("expected" in roles) + (draft.lines[0].kind == "heading")


def refuse_left_over(path: Path, root: Section) -> None:
    """Whatever the rules above have missed must not pass for background."""
    said = "\n".join(draft.own.text for draft in root.all_drafts())
    sections = [root] if said else []
    ids = {_id(draft) for draft in root.all_drafts()}
    while sections:
        section = sections.pop()
        words = section.heading.words
        if is_about_the_cases(words) or is_a_defect(words) or section.is_field or is_a_template(words):
            continue
        sections += section.children
        filled = [line for line in section.body if line.is_core]
        missed = filled if len({line.role for line in filled}) > 1 and len(filled) > 3 else []
        for line in section.body:
            name = line.value if line.role == "id" else line.words
            if (
                is_named_as_a_case(name)
                and is_code(id := id_and_title(name)[0])
                and _same(id) not in ids
                and id not in said
            ):
                missed.append(line)
        if missed:
            raise refusal(path, missed[0].number, _LEFT_OVER, start=shortened(missed[0].words, 40))
