"""Places that name a case without being one: an index, or a table of results."""

import re
from dataclasses import replace

from handrail.testing.inputs.cases.outline import Draft, text_of
from handrail.testing.inputs.cases.tree import Section
from handrail.testing.inputs.cases.vocabulary import (
    id_and_title,
    is_about_the_cases,
    is_code,
    is_named_as_a_case,
    may_explain_the_file,
    normal_id,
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
    labels = {label for _, draft, *_ in drafts if draft.own.id for label in _labels(draft)}
    named = {normal_id(id_and_title(draft.lines[0].words)[0]): (draft, weight) for _, draft, id, weight in drafts if id}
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
            and not (re.search(r"\d", draft.own.id) or is_code(draft.own.id))
            and draft.lines[0] is section.heading
            and (may_explain_the_file(section.heading.words) or (labels and not labels & _labels(draft)))
        ):
            section.body += [replace(line, nested=True) for line in draft.lines[1:]]
        else:
            section.drafts.append(draft)


def _labels(draft: Draft) -> set[str]:
    """What it calls its steps and expectations. A section with no id that calls them otherwise is no case."""
    return {line.label.casefold() for line in draft.lines if line.is_core}


def _stands_alone(row: Draft, id: str, first: int) -> bool:
    """Whether a row that is only a title is a case all the same. Above the `first` full case, it is an index."""
    return is_named_as_a_case(id.upper()) or (bool(id) and row.own.line > first)


def _is_mention_of(draft: Draft, whole: Draft) -> bool:
    """Under headings, "Test 1" may start again in each group."""
    case = draft.own
    return draft.lines[0].kind != "heading" or " " not in case.id or case.title == whole.own.title


def _id(draft: Draft) -> str:
    """Its normalised id, or "" if that has no letters, since plain numbers start again in each group."""
    id = draft.own.id
    return normal_id(id) if any(map(str.isalpha, id)) else ""


def _weight(draft: Draft) -> int:
    """How fully it is written out."""
    roles = {line.role for line in draft.lines}
    return 4 * ("steps" in roles) + 2 * ("expected" in roles) + (draft.lines[0].kind == "heading")
