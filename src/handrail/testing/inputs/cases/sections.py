"""Finding the cases in an outline. A case is the smallest section, row or run of fields with steps of its own."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.mentions import join_mentions
from handrail.testing.inputs.cases.outline import MARKER, UNMARKED, Draft, Line
from handrail.testing.inputs.cases.records import split_records
from handrail.testing.inputs.cases.tree import Reading, Section, reading_of, tree_of
from handrail.testing.inputs.cases.vocabulary import (
    CORE,
    id_and_title,
    is_a_bare_check,
    is_a_bare_step,
    is_a_defect,
    is_a_first_step,
    is_a_template,
    is_a_whole_case,
    is_about_the_cases,
    is_code,
    is_named_as_a_case,
    starts_with_an_action,
    states_an_outcome,
)
from handrail.testing.inputs.refusal import refusal, shortened

_UNCLEAR_SECTION = Text(
    '"{heading}" lies among cases and holds a list, but no steps or expected result. If it is a case, write "Steps:" '
    'above its steps. If all cases share it, head it "Setup" or "Notes".',
    "“{heading}”与用例并列且含有列表，却没有步骤或预期结果。若它是用例，请在步骤前写上“步骤：”；若是所有用例共用的内容，"
    "请把标题改为“前置条件”或“备注”。",
)
_ONE_OR_SEVERAL = Text(
    'It is unclear whether this is one case or several. Give each case a heading of its own, with "Steps:" and '
    '"Expected:" below it.',
    "无法确定这是一条用例还是多条。请给每条用例加一个标题，并在其下写“步骤：”和“预期：”。",
)


def find_cases(path: Path, outline: Sequence[Line]) -> Reading:
    root = tree_of(outline)
    _find(path, root)
    limits.FULL_CASES.require(len(root.all_drafts()), path)
    _add_alike(path, root)
    join_mentions(root)
    return reading_of(root)


def _has_core(lines: Sequence[Line]) -> bool:
    return any(line.is_core for line in lines)


def _find(path: Path, section: Section) -> None:
    for child in section.children:
        _find(path, child)
    if section.is_field or section.heading.role == "precondition":
        # Under "Steps", a heading with an expectation is a step.
        for child in section.children:
            if not any(_is_clearly_a_case(draft) for draft in child.all_drafts()):
                _undo(child)
    words = section.heading.words
    if not is_a_defect(words) and (_take_rows(section) or section.is_field):
        return
    is_preamble = section.heading.role == "precondition" or is_a_template(words)
    if is_a_defect(words) or (is_preamble and not section.is_named and section.heading.level > 1):
        section.body = [replace(line, nested=True) for line in section.body]  # Its labels make nothing a case.
        return

    holders = [child for child in section.children if child.all_drafts()]
    bare = {child for child in holders if not any(_has_core(draft.lines) for draft in child.all_drafts())}
    fields = [child for child in section.children if child.is_field and not child.all_drafts()]
    if bare and (len(fields) >= len(bare) or (_has_core(section.body) and section.is_named)):
        for child in bare:
            _undo(child)
        holders = [child for child in holders if child not in bare]
    if section.is_named and not any(map(_stands_in_a_named_section, section.all_drafts())):
        _undo(section)
        holders = []
    if holders:
        roles = {line.role for line in section.body if not line.nested}
        if roles >= set(CORE) and (section.heading.level > 1 or roles & {"id", "title"}):
            before, records = split_records(section.body, is_one_case=section.is_named)
            records = records if len(records) > 1 else [[section.heading, *section.body]]
            section.drafts, section.body = list(map(Draft, records)), before
    elif _has_core(lines := section.lines()) and not _is_scene(section):
        _take_records(path, section, lines)
    elif section.is_named and (section.heading.level < UNMARKED or len([line for line in lines if line.text]) > 1):
        section.take_whole()


def _stands_in_a_named_section(draft: Draft) -> bool:
    """Under "TC-1", a "Windows" and a "macOS" that each have only an expectation are its parts."""
    return bool(draft.own.steps) or is_code(draft.own.id)


def _is_scene(section: Section) -> bool:
    """A file's notes may speak of an expected result."""
    roles = {line.role for line in section.lines() if line.is_core}
    return len(roles) < 2 and is_about_the_cases(section.heading.words)


def _take_rows(section: Section) -> bool:
    """Make each row a case, and say whether it did. Rows that are the section's own steps or data stay in it."""
    rows = [line for line in section.body if line.parts and not line.nested]
    if not rows:
        return False
    parts = [part for row in rows for part in row.parts]
    has_ids = any(part.role == "id" and not part.value.isdigit() for part in parts)
    has_steps = any(part.role == "steps" for part in parts)
    has_titles = any(part.role == "title" for part in parts)
    own = {line.role for line in section.lines() if not line.nested and (line.value or line.role in CORE)}
    is_in_a_case = section.is_field and bool(section.parent and section.parent.is_named)
    is_a_case = section.is_named or is_in_a_case or bool(own & {"id", "steps"})
    stand_alone = has_ids or (has_steps and has_titles) or (rows[0].kind == "entry" and "steps" not in own)
    if (is_a_case or own >= set(CORE)) and not stand_alone:
        section.body = [part for line in section.body for part in line.parts or [line]]
        for part in parts if is_in_a_case else ():
            part.role = part.role if part.role in CORE else "detail"  # A row's name starts no other case.
        return False
    section.drafts = [Draft(list(row.parts), is_mention=row.kind == "mention") for row in rows]
    section.body = [line for line in section.body if not line.parts or line.nested]
    return True


def _take_records(path: Path, section: Section, lines: list[Line]) -> None:
    before, records = split_records(lines[1:], is_one_case=section.is_named)
    if len(records) > 1:
        section.drafts, section.body, section.children = list(map(Draft, records)), before, []
        return
    if section.heading.level <= 1 and not section.is_named:
        parts = [inner for child in section.children if not child.is_field for inner in child.walk()]
        others = [part for part in parts if not (part.heading.role or _is_scene(part)) and _has_list(part.body)]
        if len(others) > 1 and not any(line.role == "steps" for line in lines):
            return  # Its sections hold the cases, and the expectation is about all of them.
        labels = Counter(line.label for line in lines if line.role == "steps" and line.label.endswith(("s", "骤")))
        is_repeated = any(line.role == "steps" and labels[line.label] > 1 and not line.value for line in lines)
        # A file that gives one case's id is that case, whatever other sections it has.
        has_one_id = [is_named_as_a_case(line.value) for line in lines if line.role == "id"] == [True]
        if is_repeated or (sum(part.parent is section for part in others) > 1 and not has_one_id):
            raise refusal(path, next(line.number for line in lines if line.is_core), _ONE_OR_SEVERAL)
    section.take_whole()


def _is_clearly_a_case(draft: Draft) -> bool:
    first, *others = draft.lines
    return is_named_as_a_case(first.words) or any(line.role in ("steps", "id") for line in [first, *others])


def _undo(section: Section) -> None:
    for inner in section.walk():
        if inner.drafts:
            inner.body += [line for draft in inner.drafts for line in draft.lines if line is not inner.heading]
            inner.drafts = []


def _add_alike(path: Path, root: Section) -> None:
    """Sections with no known label that are made like the cases, or all like each other."""
    sections = list(root.walk())
    cases = [section for section in sections if section.is_whole]
    others = [
        section
        for section in sections[1:]
        if not (section.all_drafts() or section.heading.role or is_about_the_cases(section.heading.words))
        and (section.is_named or any(line.text.strip() and line.kind != "rule" for line in section.body))
    ]
    if not root.all_drafts():
        counts = Counter(label for section in others for label in _labels(section.body))
        listed = {section for section in others if len(_items(section.body)) > 1}
        are_steps = 2 * sum(map(is_a_procedure, listed)) > max(len(listed), 2)
        leaves = [section for section in others if not section.children]
        has_lists = any(_items(section.body) for section in sections)
        are_in_sentences = not has_lists and 2 * sum(map(_is_in_sentences, leaves)) > max(len(leaves), 2)
        for section in others:
            is_a_form = sum(counts[label] > 1 for label in _labels(section.body)) > 1 and _has_labelled_list(
                section.body
            )
            if is_a_form or (are_steps and section in listed) or (are_in_sentences and not section.children):
                section.take_whole()
        return
    shapes = {_shape(section) for section in cases}
    parents = {(section.parent, section.heading.level) for section in cases}
    labels = {label for section in cases for label in _labels(section.drafts[0].lines)}
    numbers = [draft.lines[0].number for draft in root.all_drafts() if not (cases and draft.is_mention)]
    is_strict = bool(cases) and not any(case.is_named or is_code(case.drafts[0].own.id) for case in cases)
    are_bare = is_strict and not any(line.role == "steps" for case in cases for line in case.drafts[0].lines)
    first, last = min(numbers), max(numbers)
    for section in others:
        if not section.parent or section.parent.is_whole:
            continue
        level, shape = _shape(section)
        is_between = first < section.heading.number < last
        is_sibling = (section.parent, level) in parents
        is_numbered_alike = (level, shape) in shapes and bool(shape) and (is_between or len(shape) > 1)
        # Where no case labels its steps, nothing but a check tells a numbered list beside them from one.
        numbered = [line for line in _items(section.body) if are_bare and is_sibling and line.text[0].isdigit()]
        is_made_alike = is_sibling and (
            len(labels & _labels(section.body)) > 1
            or (is_between and _has_list(section.body))
            or is_a_procedure(section)
            or any(is_a_bare_check(line.words) for line in numbered)
            or (bool(numbered) and any(line.role == "expected" for line in section.body))
        )
        if (is_numbered_alike and (shape[0] != "#" or is_sibling or is_between)) or is_made_alike or section.is_named:
            section.take_whole()
        elif numbered or (is_between and is_strict and _has_list(section.body)):
            raise refusal(path, section.heading.number, _UNCLEAR_SECTION, heading=shortened(section.heading.words))


def _items(lines: Sequence[Line]) -> list[Line]:
    return [
        line for line in lines if line.kind != "verbatim" and MARKER.match(line.text) and not line.text[0].isspace()
    ]


def is_a_procedure(section: Section) -> bool:
    """Whether its list is of steps, which lead up to a check, and not of cases."""
    lines = _items(section.body)
    items = [line.words for line in lines]
    # Bullets are more often cases, so there the very first must be a step.
    leading = items[:-1] if lines and lines[0].text[0].isdigit() else items[:-1][:1]
    has_steps = any(is_a_first_step(item) or is_a_bare_step(item) for item in leading)
    leads_to_checks = items[1:] and not states_an_outcome(items[0]) and all(map(is_a_bare_check, items[1:]))
    # A numbered list says what to expect only after an item that says nothing of it.
    is_numbered = bool(lines) and lines[0].text[0].isdigit()
    expected = next((line.number for line in section.body if line.role == "expected"), 0)
    has_steps |= is_numbered and any(
        following.number <= expected and not states_an_outcome(line.words) for line, following in pairwise(lines)
    )
    return bool(has_steps or leads_to_checks) and 2 * sum(map(is_a_whole_case, items)) < len(items)


def _is_in_sentences(section: Section) -> bool:
    """Whether its sentences say what to do, and then what should be true."""
    words = " ".join(line.words for line in section.body if line.kind == "text").strip()
    return is_a_whole_case(words) and starts_with_an_action(words)


def _shape(section: Section) -> tuple[int, str]:
    return section.heading.level, re.sub(r"\d+", "#", id_and_title(section.heading.words)[0])


def _labels(lines: Sequence[Line]) -> set[str]:
    return {line.label for line in lines if line.label and not line.nested}


def _has_list(lines: Sequence[Line]) -> bool:
    return any(MARKER.match(line.text) for line in lines if line.kind != "verbatim")


def _has_labelled_list(lines: Sequence[Line]) -> bool:
    filled = (line for line in lines if line.text.strip())
    return any(above.words.endswith((":", "：")) and MARKER.match(line.text) for above, line in pairwise(filled))
