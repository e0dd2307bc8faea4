"""Labels in any language, known by how they recur."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from handrail.testing.inputs.cases.outline import FIRST_STEP, MARKER, Line
from handrail.testing.inputs.cases.vocabulary import Role, is_a_whole_case

_MOST_WORDS = 4


def learn_labels(lines: Sequence[Line]) -> None:
    """In a file with no known label for its steps, the one that recurs above numbered lists is theirs.

    That holds only if another label follows it each time, which is then the expectations'.
    """
    if any(line.is_core for line in lines):
        return
    named = [(index, name) for index, line in enumerate(lines) if (name := _name(line))]
    counts = Counter(name for _, name in named)
    recurring = [(index, name) for index, name in named if counts[name] > 1]
    steps: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
    times: Counter[tuple[str, str]] = Counter()
    for (start, name), (end, following) in pairwise(recurring):
        items = [line for line in lines[start + 1 : end] if line.kind != "verbatim" and MARKER.match(line.text)]
        if name != following and items and FIRST_STEP.match(items[0].text.lstrip()):
            steps[name, following] += items
            times[name, following] += 1
    # Preconditions may be numbered too, but are fewer.
    pairs = [pair for pair, count in times.items() if count > 1 and 4 * count >= 3 * counts[pair[0]]]
    if not (pair := max(pairs, key=lambda pair: len(steps[pair]), default=None)):
        return
    if 2 * sum(is_a_whole_case(item.words) for item in steps[pair]) > len(steps[pair]):
        return
    roles: dict[str, Role] = {pair[0]: "steps", pair[1]: "expected"}
    for index, name in recurring:
        line = lines[index]
        # A heading that recurs may be a case's own.
        if role := roles.get(name, None if line.kind == "heading" else "detail"):
            line.label = line.label or line.words
            line.role, line.value = role, line.words.partition(line.label)[2].lstrip(":： ")


def _name(line: Line) -> str:
    """Of a heading, a bold line or what stands before a colon."""
    is_set_apart = line.kind == "heading" or (line.text.lstrip().startswith("**") and line.text.endswith("**"))
    name = line.label or (line.words if is_set_apart else "")
    is_a_label = not (line.role or line.nested or line.kind == "verbatim") and len(name.split()) <= _MOST_WORDS
    return name.casefold() if is_a_label else ""
