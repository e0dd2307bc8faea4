"""A file that is one case under its title, although its steps have no label that is known."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from handrail.testing.inputs.cases.outline import FIRST_STEP, Draft, Line
from handrail.testing.inputs.cases.vocabulary import is_a_whole_case, names_several_cases, states_an_outcome

_OTHER_LANGUAGE = re.compile(r"(?![a-zA-Z一-鿿])[^\W\d_]")


def lone_case(lines: Sequence[Line]) -> Draft | None:
    filled = [line for line in lines if line.text.strip() and line.kind not in ("rule", "verbatim")]
    if not filled or filled[0].kind != "heading":
        return None
    title, *body = filled
    items = [line for line in body if line.kind == "item"]
    if names_several_cases(title.words) or 2 * sum(is_a_whole_case(item.words) for item in items) > len(items):
        return None
    if any(line.kind == "heading" for line in body):
        # In English or Chinese, headings that are no known labels name groups of cases.
        is_one = any(_OTHER_LANGUAGE.search(line.text) for line in body) and _is_two_labelled_lists(body)
    else:
        is_one = _is_in_sentences(body) or _has_checks_among_steps(body) or _is_two_labelled_lists(body)
    if is_one:
        return Draft([replace(line, nested=False) for line in lines])
    return None


def _is_in_sentences(body: Sequence[Line]) -> bool:
    """Sentences say what to do. Then comes "Expected", and any list is the one that it labels."""
    labels = [at for at, line in enumerate(body) if line.role == "expected"]
    if len(labels) != 1 or body[labels[0]].nested:
        return False
    above, (label, *below) = body[: labels[0]], body[labels[0] :]
    if any(line.kind == "item" for line in above) or all(line.role for line in above):
        return False
    starts = [line for line in below if not line.nested]
    return all((line.kind == "item") != bool(label.value) for line in starts)


def _has_checks_among_steps(body: Sequence[Line]) -> bool:
    """One numbered list, in which later items have "Expected" below them. The first has none, so it is no case."""
    starts = [at for at, line in enumerate(body) if line.kind == "item"]
    firsts = [at for at in starts if FIRST_STEP.match(body[at].text)]
    if len(starts) < 2 or firsts != starts[:1] or not all(body[at].text[0].isdigit() for at in starts):
        return False
    first, later = body[starts[0] : starts[1]], body[starts[1] :]
    is_bare = not any(line.role or states_an_outcome(line.words) for line in first)
    return is_bare and any(line.nested and line.role == "expected" for line in later)


def _is_two_labelled_lists(body: Sequence[Line]) -> bool:
    """In any language, the steps are numbered under one label and their results stand under another."""
    openings = [(above, line) for above, line in pairwise(body) if line.kind == "item" and _is_outside_lists(above)]
    if len(openings) != 2 or body[0].kind == "item" or not FIRST_STEP.match(openings[0][1].text):
        return False
    are_labelled = all(
        label.kind == "heading" or label.text.rstrip().endswith((":", "：", "**")) for label, _ in openings
    )
    steps = [line for line in body if line.kind == "item" and line.number < openings[1][0].number]
    return are_labelled and 2 * sum(states_an_outcome(step.words) for step in steps) < len(steps)


def _is_outside_lists(line: Line) -> bool:
    return line.kind in ("text", "heading") and not line.nested
