"""Files in which each line or each top-level list item is a whole case."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.markup import Markup
from handrail.testing.inputs.cases.outline import MARKER, Draft, Line, unmarked
from handrail.testing.inputs.cases.sections import is_a_procedure
from handrail.testing.inputs.cases.tree import tree_of
from handrail.testing.inputs.cases.vocabulary import (
    CORE,
    demands_an_outcome,
    follows_on,
    heads_notes,
    id_and_title,
    is_a_bare_step,
    is_a_whole_case,
    is_about_the_cases,
    is_code,
    is_named_as_a_case,
    opens_a_page,
    role_of,
    states_an_outcome,
)
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.batch import Batch, Case

_MARKER = re.compile(r" *(?:[-+*]|\d+[.)])")
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_SECOND = re.compile(r"\s*2[.)、．）]")
_MISTYPED_MARKERS = {
    "ordered_list_open": re.compile(r"\d{1,3}(?:[.)](?![\d \t]|$)|[、．）](?!\d))"),
    "bullet_list_open": re.compile(r"[•·●－]|-(?:[A-Z]|[^\x00-\x7f])|[*+][\xa0\u3000]"),
}

_SHORT_BACKGROUND = 2000

_ASIDE = Text(
    'The only cases found are a few list items such as "{start}", in a long file that is mostly something else. If '
    'they are the cases, add what should then be true. If not, write "Steps:" in each case.',
    "本文件很长，但只找到“{start}”等少数列表项可作为用例。若它们确是用例，请补上预期结果；若不是，请在每条用例中写上“步骤：”。",
)
_NO_LINES = Text("There are no cases. Write one case on each line.", "没有用例。请每行写一条用例。")
_NO_ITEMS = Text(
    'There are no cases. Start each with "- " or "1. " (with the space) outside any code block, or give each a heading '
    'with "Steps:" below it, or a row in a table that has a column named "Steps" or "Expected".',
    "没有用例。请在代码块之外用“- ”或“1. ”（含空格）开始每条用例；或给每条用例加标题并在其下写“步骤：”；"
    "或写成含有“步骤”或“预期”列的表格。",
)
_MISTYPED = Text(
    '"{start}" looks like a case but is not a Markdown list item. Start it with "- " or "1. " (with an ordinary '
    "space), or indent it if it is not a case.",
    "“{start}”像是一条用例，但不是 Markdown 列表项。请以“- ”或“1. ”（含半角空格）开头；若不是用例，请缩进。",
)
_JOINED = Text(
    "Markdown reads this numbered line as part of the paragraph above it. If it is a case, put an empty line above "
    "it; if not, indent it.",
    "Markdown 会把这个编号行并入上面的段落。若它是用例，请在其上加一个空行；若不是，请缩进。",
)
_STEPS_OR_CASES = Text(
    '"{start}" looks like a part of a case, not a whole one. If so, give each case a heading, with "Steps:" above its '
    "steps. If it is a whole case, add what should then be true.",
    "“{start}”像是用例的一部分，而不是完整的用例。若是如此，请给每条用例加标题，并在步骤前写上“步骤：”；"
    "若它是完整的用例，请补上预期结果。",
)
_HEADING_OR_ITEMS = Text(
    '"{heading}" reads as one case, while elsewhere each list item might be one. If the headings are the cases, write '
    '"Steps:" below each. If the items are, make each a whole case that says what should be true.',
    "“{heading}”读起来是一条用例，而其他地方可能每个列表项才是一条用例。若每个标题是一条用例，请在其下写“步骤：”；"
    "若每个列表项是一条用例，请把每项写完整并写明预期结果。",
)
_AS_BACKGROUND = Text(
    "{file}: what starts on line {lines} is read as background for every case, and not as cases.",
    "{file}：从第 {lines} 行开始的内容被当作所有用例的背景，而不是用例。",
)
_NUMBERED_STEPS = Text(
    'These numbered lines may be steps that follow on from each other. If so, write a title and "Steps:" above the '
    'first. If each is a case of its own, start it with "- " and no number.',
    "这些编号行可能是前后相接的步骤。若是如此，请在第一步之前写上标题和“步骤：”；"
    "若每行是一条独立的用例，请去掉编号，以“- ”开头。",
)
_SEVERAL_IN_ONE = Text(
    "This list item holds several cases. Make it a heading, so that each case is an item of its own.",
    "这个列表项含有多条用例。请把它改成标题，让每条用例各占一个列表项。",
)


def by_line(document: Document) -> Batch:
    path, source = document.path, document.text.split("\n")
    cases: list[Case] = []
    for number, line in enumerate(source, 1):
        if text := line.strip():
            limits.CASES.require(len(cases) + 1, path, number)
            cases.append(Case(text=text, line=number, id=_code_of(text)))
    if not cases:
        raise refusal(path, None, _NO_LINES)
    unmarked_lines = [case for case in cases if not MARKER.match(case.text) and not is_a_whole_case(case.text)]
    is_a_list = len(cases) > 3 * len(unmarked_lines)
    titles = list(takewhile(lambda case: case in unmarked_lines[:3], cases)) if is_a_list else []
    is_a_list = is_a_list and all(MARKER.match(case.text) for case in cases[len(titles) :][:2])
    titles = titles if is_a_list else [case for case in cases[:1] if case.text.endswith((":", "：")) and cases[1:]]
    cases = cases[len(titles) :]

    indents = [len(source[case.line - 1]) - len(source[case.line - 1].lstrip()) for case in cases]
    least = min(indents)
    inner = [
        case
        for case, indent in zip(cases, indents, strict=True)
        if indent > least + 1 or source[case.line - 1][least] == "\t"
    ]
    rules = [case for case in cases if not any(map(str.isalnum, case.text))]
    headings = [case for case in unmarked_lines[len(titles) :] if is_a_list and not states_an_outcome(case.text)]
    _refuse_first(path, (inner if len(inner) > 1 else []) or rules or headings)
    seconds = [case for case in cases if _SECOND.match(case.text)]
    _refuse_parts(path, cases, seconds)
    if len(seconds) > 1:
        raise refusal(path, seconds[1].line, _NUMBERED_STEPS)
    notes = [_AS_BACKGROUND.format(file=path.name, lines=titles[0].line)] if titles else []
    return Batch(cases=cases, background="\n".join(title.text for title in titles), notes=notes)


def by_list_item(markup: Markup, lines: list[Line]) -> Batch:
    path, source = markup.document.path, markup.source
    _refuse_hidden_cases(markup)
    cases: list[Case] = []
    background: list[str] = []
    taken = 0
    items, scenes = _cases_and_scenes(markup, lines)
    for start, end in items:
        background += source[taken:start]
        taken = end
        if text := _item_text(source[start:end]):
            limits.CASES.require(len(cases) + 1, path, start + 1)
            cases.append(_case(path, text, lines[start:end]))
    if not cases:
        raise refusal(path, None, _NO_ITEMS)
    _refuse_parts(path, cases, [case for case in cases if _SECOND.match(source[case.line - 1])])
    roles = pairwise(lines[case.line - 1].role for case in cases)
    _refuse_first(path, [case for case, pair in zip(cases, roles, strict=False) if pair == ("data", "expected")])
    _refuse_headed_cases(path, lines, {case.line for case in cases})
    _refuse_labelled_parts(path, lines, cases)
    shared = _trimmed(background + source[taken:])
    is_an_aside = len(shared) > _SHORT_BACKGROUND + 4 * sum(len(case.text) for case in cases)
    if is_an_aside and not any(is_a_whole_case(case.text) for case in cases):
        raise refusal(path, cases[0].line, _ASIDE, start=shortened(cases[0].text.split("\n")[0], 40))
    notes = [_AS_BACKGROUND.format(file=path.name, lines=shortened(", ".join(map(str, scenes))))] if scenes else []
    return Batch(cases=cases, background=shared, notes=notes)


def _case(path: Path, text: str, lines: Sequence[Line]) -> Case:
    require_one_case(path, lines)
    if not any(line.role for line in lines[1:]):
        return Case(text=text, line=lines[0].number, id=_code_of(lines[0].words))
    return Draft([replace(line, nested=False) for line in lines]).case().model_copy(update={"text": text})


def require_one_case(path: Path, item: Sequence[Line]) -> None:
    labels = Counter(line.label for line in item if line.role == "steps" and line.label.endswith(("s", "骤")))
    named = [line for line in item[1:] if line.kind != "verbatim" and is_named_as_a_case(line.words)]
    # A "Name" may be test data, so it starts a case only where the same part follows it again.
    fields = [line for line in item if line.role in ("id", "title", *CORE)]
    labels.update(f"{a.label}/{b.label}" for a, b in pairwise(fields) if a.role not in CORE and b.role in CORE)
    if len(named) > 1 or any(count > 1 for count in labels.values()):
        raise refusal(path, item[0].number, _SEVERAL_IN_ONE)


def _code_of(text: str) -> str:
    id, _ = id_and_title(unmarked(text[:80]))
    return id if is_code(id) else ""


def _cases_and_scenes(markup: Markup, lines: list[Line]) -> tuple[list[tuple[int, int]], list[int]]:
    """The items that are cases, and the first line of each list that only sets the scene.

    Such a list is known by its heading, or because it has no ids or fields and stands above cases that do.
    """
    lists: list[tuple[str, list[tuple[int, int]]]] = []
    heading, taken = "", 0
    for start, end in markup.items():
        between = [line for line in lines[taken:start] if line.text.strip()]
        heading = next((line.words for line in reversed(between) if line.kind == "heading"), heading)
        if between or not lists:
            is_labelled = between and between[-1].role and not between[-1].value
            lists.append((between[-1].label if is_labelled else heading, []))
        lists[-1][1].append((start, end))
        taken = end

    def is_marked(start: int, end: int) -> bool:
        return (
            lines[start].role == "title"
            or is_named_as_a_case(lines[start].words)
            or any(line.role in CORE for line in lines[start + 1 : end])
        )

    first_marked = next((items[0] for _, items in lists if all(is_marked(*item) for item in items)), (0, 0))
    kept: list[tuple[int, int]] = []
    scenes: list[int] = []
    for name, items in lists:
        is_preamble = role_of(name) == "precondition"
        is_scene = (
            items[0] < first_marked or (first_marked > (0, 0) and role_of(name) in CORE) or is_about_the_cases(name)
        )
        looks_whole = is_a_whole_case if is_preamble else states_an_outcome
        texts = (unmarked(" ".join(markup.source[start:end]).strip()) for start, end in items)
        are_cases = 2 * sum(map(looks_whole, texts)) > len(items) or any(is_marked(*item) for item in items)
        if heads_notes(name) or (is_scene and not are_cases):
            scenes.append(items[0][0] + 1)
        else:
            kept += items
    return (kept, scenes) if kept else (list(markup.items()), [])


def _refuse_parts(path: Path, cases: Sequence[Case], seconds: Sequence[Case]) -> None:
    """Steps and fields must not each become a case. `seconds` are those that are numbered 2, one to a list."""
    texts = [unmarked(case.text) for case in cases]
    unchecked = [case for case, text in zip(cases, texts, strict=True) if not (states_an_outcome(text) or "\n" in text)]
    steps = [
        case for case in unchecked if is_a_bare_step(_CHECKBOX.sub("", unmarked(case.text))) and case is not cases[0]
    ]
    labels = [case for case in cases if case.text.rstrip("*").endswith((":", "：")) and "\n" not in case.text]
    # A bare "Log in" may be the title of a case, but beside a bare "Click Save" it is one more step.
    openings = [case for case in unchecked if opens_a_page(unmarked(case.text)) and case is not cases[0]]
    has_steps = bool(steps) and 5 * len(steps + openings) >= len(cases)
    is_restarted = len(seconds) > 1 and 3 * len(unchecked) > len(cases)
    _refuse_first(path, steps if has_steps else labels if len(labels) > 1 else unchecked if is_restarted else [])
    # Steps may each state an outcome. They still differ from cases in that only the first opens the page.
    lines = {case.line for case in seconds}
    pairs = zip(cases[1:], pairwise(texts), strict=True)
    following = [
        case for case, (above, text) in pairs if case.line in lines and opens_a_page(above) and follows_on(text)
    ]
    if following and 2 * len(following) >= len(seconds) and 2 * sum(map(follows_on, texts)) > len(cases):
        raise refusal(path, following[0].line, _NUMBERED_STEPS)


def _refuse_headed_cases(path: Path, lines: list[Line], starts: set[int]) -> None:
    """The other reading of lists under headings is that each heading is a case."""
    sections = [section for section in tree_of(lines).walk() if section.heading.level]
    listed = [section for section in sections if any(line.number in starts for line in section.body)]
    if len(listed) < 2:
        return
    places = {(section.parent, section.heading.level) for section in listed}
    for section in sections:
        heading = section.heading
        if any(line.kind == "item" for line in section.body):
            is_a_case = any(line.number in starts for line in section.body) and is_a_procedure(section)
        else:
            is_a_case = (
                (section.parent, heading.level) in places
                and heading.number > listed[0].heading.number
                and not (section.children or is_about_the_cases(heading.words))
                and any(demands_an_outcome(line.words) for line in section.body if line.kind == "text")
            )
        if is_a_case:
            raise refusal(path, heading.number, _HEADING_OR_ITEMS, heading=shortened(heading.words, 40))


def _refuse_labelled_parts(path: Path, lines: list[Line], cases: Sequence[Case]) -> None:
    """In any language, a numbered list under a label and then a list under another are steps and their results."""
    starts = {case.line: case for case in cases}
    clauses = (re.split(r"[.;!?] +", case.text) for case in cases)
    if 2 * sum(any(map(states_an_outcome, parts)) for parts in clauses) > len(cases):
        return
    for section in tree_of(lines).walk():
        filled = [line for line in section.body if line.text.strip()]
        firsts = [
            line
            for label, line in pairwise(filled)
            if line.number in starts and label.kind == "text" and not label.nested and label.words.endswith((":", "："))
        ]
        _refuse_first(path, [starts[line.number] for line in firsts[:-1] if _NUMBERED.match(line.text)])


def _refuse_first(path: Path, parts: Sequence[Case]) -> None:
    if parts:
        raise refusal(path, parts[0].line, _STEPS_OR_CASES, start=shortened(parts[0].text.split("\n")[0], 40))


def _refuse_hidden_cases(markup: Markup) -> None:
    """Markdown has no syntax errors: after a slip, a case joins its neighbour or the background."""
    lists = {block.type for block in markup.blocks if block.level == 0}
    mistyped = [marker for kind, marker in _MISTYPED_MARKERS.items() if kind in lists]
    for block in markup.blocks:
        if block.type == "paragraph_open" and block.map:
            for number, line in enumerate(markup.source[slice(*block.map)], block.map[0] + 1):
                if block.level == 0 and _NUMBERED.match(line):
                    raise refusal(markup.document.path, number, _JOINED)
                if any(marker.match(line) for marker in mistyped):
                    raise refusal(markup.document.path, number, _MISTYPED, start=shortened(line, 30))


def _item_text(lines: list[str]) -> str:
    """Without the marker, and without the indentation that only keeps the other lines in the item."""
    after_marker = _MARKER.sub("", lines[0], count=1)
    first = after_marker.lstrip(" \t")
    marker = lines[0].removesuffix(first) if first else lines[0].rstrip() + " "
    width = len(marker.expandtabs(4))
    return _trimmed([first, *(_dedented(line, width) for line in lines[1:])])


def _dedented(line: str, width: int) -> str:
    column = 0
    for index, character in enumerate(line):
        if column >= width or character not in " \t":
            return " " * (column - width) + line[index:]
        column += 1 if character == " " else 4 - column % 4
    return ""


def _trimmed(lines: list[str]) -> str:
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:]).rstrip()
