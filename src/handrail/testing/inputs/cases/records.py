"""Telling apart the cases in a run of fields that no heading divides."""

from itertools import pairwise

from handrail.testing.inputs.cases.outline import MARKER, Line
from handrail.testing.inputs.cases.vocabulary import id_and_title, is_code, is_named_as_a_case


def split_records(lines: list[Line], *, is_one_case: bool) -> tuple[list[Line], list[list[Line]]]:
    """What comes before the first case, and the cases. In what `is_one_case`, only an id or a name starts another."""
    core = [index for index, line in enumerate(lines) if line.is_core]
    if not core:
        return [], [lines]
    starts: list[int] = []
    opening = lines[core[0]]
    for above, below in pairwise(core):
        # A case starts again as the first one did. "Step 2" after "Expected" is the same case going on.
        starts_again = (lines[below].role, lines[below].label.casefold()) == (opening.role, opening.label.casefold())
        start = _start(lines, above + 1, below, by_layout=starts_again and not is_one_case)
        if start is not None:
            starts.append(start)
    if not starts:
        return [], [lines]
    first = _start(lines, 0, core[0], by_layout=True, is_first=True) or 0
    return lines[:first], [lines[start:end] for start, end in pairwise([first, *starts, len(lines)])]


def _start(lines: list[Line], begin: int, end: int, *, by_layout: bool, is_first: bool = False) -> int | None:
    """Where the case begins whose first steps or expectation are at `end`, if after `begin`."""
    gap = range(begin, end)
    names = [index for index in gap if _is_name(lines[index])]
    rules = [index for index in gap if lines[index].kind == "rule"]
    if names:
        # Before the first case, the file may have a title and an id of its own.
        last = {lines[index].role: index for index in names}
        start = min(last.values()) if is_first else names[0]
        start = max([start, *(rule + 1 for rule in rules if rule < names[-1])])
        return _top_of_block(lines, begin, start, is_first)
    if not by_layout:
        return None
    if titles := [index for index in gap if _is_title(lines, index)]:
        return titles[-1]
    if rules:
        return rules[-1] + 1
    openings = [index for index in gap if lines[index].role in ("precondition", "summary") and not lines[index].nested]
    return _top_of_block(lines, begin, openings[0], is_first) if openings else None


def _is_name(line: Line) -> bool:
    if line.nested or line.kind == "verbatim":
        return False
    if line.role:
        return line.role in ("id", "title")
    return is_named_as_a_case(line.words) or (not MARKER.match(line.text) and is_code(id_and_title(line.words)[0]))


def _is_title(lines: list[Line], index: int) -> bool:
    """A heading, or a line that is set apart from what is above it and has a field straight below it."""
    line = lines[index]
    if line.role or line.nested or line.kind in ("rule", "verbatim") or not line.text.strip():
        return False
    if line.kind == "heading":
        return True
    below = next((other for other in lines[index + 1 : index + 4] if other.text.strip() and other.kind != "rule"), line)
    above = next((other for other in reversed(lines[max(index - 3, 0) : index]) if other.text.strip()), None)
    is_a_value = above is not None and above.role is not None and not above.value
    is_apart = index == 0 or not lines[index - 1].text.strip() or lines[index - 1].kind == "rule"
    is_bold = line.text.rstrip().endswith("**") and not line.text.startswith(("- ", "* "))
    is_numbered = line.text[:1].isdigit() and below.role != "expected"
    return bool(below.role) and not is_a_value and (is_bold or (is_apart and (is_numbered or line.kind != "item")))


def _top_of_block(lines: list[Line], begin: int, start: int, is_first: bool) -> int:
    """Fields such as the module may stand above the id, if a gap sets them off from the case before."""
    top = start
    while top > begin and lines[top - 1].role in ("tags", "detail", "number", "summary"):
        top -= 1
    is_set_off = top > begin and (not lines[top - 1].text.strip() or lines[top - 1].kind == "rule")
    return top if is_set_off or (is_first and top == begin) else start
