"""A second look at a reading, by other evidence than the labels that it was made from.

The cases of one file are written alike. So a reading is trusted only if every case is like the others, none holds
several, and nothing like a case is left in the background.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice, pairwise, takewhile
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs.cases.outline import FIRST_STEP, MARKER, REMARK, UNMARKED, Draft, Line, plain, text_of
from handrail.testing.inputs.cases.sections import is_a_procedure
from handrail.testing.inputs.cases.tree import Reading, Section, tree_of
from handrail.testing.inputs.cases.vocabulary import (
    CORE,
    demands_an_outcome,
    id_and_title,
    is_a_defect,
    is_a_template,
    is_a_whole_case,
    is_about_the_cases,
    is_code,
    is_named_as_a_case,
    names_several_cases,
    normal_id,
    starts_with_an_action,
)
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.quoting import mentions

Doubt = tuple[Line, Text]

_FEW_ITEMS = 10
_FEW_NAMES = 3
_FEW_CHARACTERS = 2000
_A_PARAGRAPH = 500
_NUMERALS = "一二三四五六七八九十"
_NUMBERED = re.compile(rf" ?(\d{{1,3}}|[{_NUMERALS}])[.、．)）](?!\d)")
_TALLY = re.compile(r"\|([^|(（]+)(?:[(（][^|]*)?\|[^\w|]*\d+[^\w|]*\|")
_NAMING = (None, "id", "title", *CORE)
_PARTS = ("id", "steps", "expectations")

_UNLIKE_THE_OTHERS = Text(
    '"{start}" is not written like the other cases, so it may be a remark or a part of the case above. If it is a '
    "case, give it an id, steps and an expected result as they have. If not, remove it or join it to its case.",
    "“{start}”的写法与其他用例不同，可能是说明文字或上一条用例的一部分。若它是用例，请像其他用例一样写上编号、步骤和预期结果；"
    "若不是，请删除或并入所属的用例。",
)
_SEVERAL = Text(
    '"{start}" seems to start another case inside the one above. If so, give it a heading or a row of its own. If '
    "not, reword it.",
    "“{start}”像是在上一条用例内部开始了另一条用例。若是如此，请给它单独的标题或单独的一行；若不是，请改写。",
)
_LEFT_OVER = Text(
    '"{start}" looks like a case or a part of one, but belongs to none of those that were found. Write it in the same '
    'way as the others, or move it under a heading "Notes".',
    "“{start}”像是用例或用例的一部分，却不属于任何已识别的用例。请按其他用例的格式书写，或把它移到“备注”标题之下。",
)
_TITLE_OF_STEPS = Text(
    'It is unclear whether the rows under "{start}" are its steps or cases of their own. If they are steps, name their '
    'numbers "Step No". If they are cases, add a column named "Title".',
    "无法确定“{start}”之下的各行是它的步骤，还是各自独立的用例。若是步骤，请把编号列命名为“步骤编号”；若是用例，请添加“标题”列。",
)
_IN_A_SUMMARY = Text(
    '"{start}" stands in a summary, but has the id of none of the cases that are written out. If it repeats one, give '
    "both the same id. If it is a case of its own, move it under another heading.",
    "“{start}”位于汇总之中，但其编号与详细写出的用例都不相同。若它只是重复某条用例，请给两者相同的编号；若它是独立的用例，"
    "请移到其他标题之下。",
)
_CASE_OR_GROUP = Text(
    '"{start}" is listed here as one case, but the section of that name holds several. If they are its steps, name '
    'their first column "Step No". If they are the cases, remove this list.',
    "“{start}”在此处列为一条用例，但同名章节含有多条用例。若那些是它的步骤，请把首列命名为“步骤编号”；若那些才是用例，请删除此清单。",
)
_STEP_OR_CASE = Text(
    '"{start}" is numbered as a part of the case above. If such rows are steps, clear their numbers. If they are '
    "cases, give each a title.",
    "“{start}”的编号像是上一条用例的一部分。若这些行是步骤，请清除其编号；若是用例，请给每行写上标题。",
)
_MID_LIST = Text(
    '"{start}" is numbered as if it went on from a step above, so it is unclear where its case starts. Give each case '
    'a heading of its own, with "Steps:" below it.',
    "“{start}”的序号像是接着上面的步骤，无法确定这条用例从哪里开始。请给每条用例加一个标题，并在其下写“步骤：”。",
)
_GROUP_OF_STEPS = Text(
    '"{start}" names several cases, but what it holds is written as the steps of one. If they are cases, give each a '
    'heading, or number the rows in a column named "ID". If they are steps, start this heading with an id like TC-1.',
    "“{start}”指的是多条用例，但其内容写成了一条用例的各个步骤。若它们是用例，请给每条加标题，或把行号所在的列命名为“编号”；"
    "若是步骤，请在此标题开头写上 TC-1 这样的编号。",
)
_RUNS_ON = Text(
    'It is unclear whether the last case ends above "{start}", since much more follows than any other case holds. If '
    'it does, write "# Notes" above this line. If not, start each case with "## ".',
    "无法确定最后一条用例是否在“{start}”之前结束，因为其后的内容远多于其他任何用例。"
    "若已结束，请在本行之前写上“# 备注”；若未结束，请让每条用例以“## ”开头。",
)
_MOSTLY_ELSE = Text(
    'Starting with "{start}", far more of this file lies outside the cases that were found than inside them. If that '
    'holds cases too, write them as the others are, with "Steps:". If not, put it under a heading "Notes".',
    "从“{start}”起，本文件中不属于任何已识别用例的内容远多于用例本身。若其中还有用例，请像其他用例一样写上“步骤：”；"
    "若没有，请放在“备注”标题之下。",
)


def audit(path: Path, reading: Reading) -> None:
    """Refuses the file at its first doubt."""
    drafts = reading.drafts
    boundaries = chain(_several_in_one(drafts), _steps_as_cases(drafts), _mid_list(drafts), _overlong(drafts))
    for line, problem in chain(_left_over(reading), boundaries, _unlike_the_others(reading), _outweighed(reading)):
        raise refusal(path, line.number, problem, start=shortened(line.words.partition("\n")[0], 40))


def unexplained(reading: Reading) -> list[Section]:
    """The sections of the background whose headings do not say that they set the scene."""
    found, sections = [], [tree_of(_background(reading))]
    while sections:
        section = sections.pop()
        words = section.heading.words
        is_scene = is_about_the_cases(words) or is_a_defect(words) or section.is_field or is_a_template(words)
        if not is_scene:
            found.append(section)
        if not is_scene or section.heading.level == 1:
            sections += reversed(section.children)
    return found


def _background(reading: Reading) -> list[Line]:
    contexts = {id(draft.context): draft.context for draft in reading.drafts}.values()
    lines = {id(line): line for line in chain(reading.shared, *contexts)}.values()
    return sorted(lines, key=lambda line: line.number)


def _left_over(reading: Reading) -> Iterator[Doubt]:
    """The background has a case's labels, an id of the cases' series, or a list that reads as cases or as steps."""
    drafts, sections = reading.drafts, unexplained(reading)
    said = "\n".join(draft.own.text for draft in drafts)
    ids = _Ids(drafts)
    groups = {draft.heading for draft in drafts}
    tags = {tag for draft in drafts for tag in draft.own.tags}
    columns = {line.label for draft in drafts for line in draft.lines if line.role in ("id", "title", *CORE)} - {""}
    has_titles = any(draft.own.title or is_code(draft.own.id) for draft in drafts)
    for heading in _background(reading):
        # A title alone in its row names a group only if cases follow.
        if heading.level == REMARK and heading.label and heading.number > drafts[-1].own.line:
            yield heading, _UNLIKE_THE_OTHERS
    for section in sections:
        core = [line for line in section.body if line.is_core]
        if len({line.role for line in core}) > 1 and len(core) > 3:
            yield core[0], _LEFT_OVER
        for line in [section.heading, *section.body] if section.heading.level == REMARK else section.body:
            if (id := ids.missed_in(line)) and not mentions(said, id):
                yield line, _LEFT_OVER
            if line.role == "title" and line.value and not has_titles and len(drafts) > 1:
                yield line, _TITLE_OF_STEPS
        names = (line for line in section.body if line.role in ("id", "title") and line.label in columns)
        unknown = list(islice((line for line in names if line.value not in said), _FEW_NAMES))
        if len(unknown) == _FEW_NAMES:
            yield unknown[0], _LEFT_OVER
        for above, row in pairwise([section.heading, *section.body]):
            is_header = row.kind == "verbatim" and row.text.startswith("|") and not above.text.startswith("|")
            if is_header and len(columns.intersection(plain(cell) for cell in row.text.split("|"))) > 1:
                yield row, _LEFT_OVER
        if section.heading.number > drafts[0].own.line:
            entries = [line for line in section.body if not line.role and (MARKER.match(line.text) or "|" in line.text)]
            entries = [line for line in entries if not _counts_a_tag(line, tags)]
            whole = [line for line in entries if is_a_whole_case(line.words) and demands_an_outcome(line.words)]
            if len(whole) > 1 and 2 * len(whole) >= len(entries):
                yield whole[0], _LEFT_OVER
            starts_as_steps = entries and starts_with_an_action(entries[0].words)
            if starts_as_steps and section.heading.number not in groups and is_a_procedure(section):
                yield section.heading, _LEFT_OVER


def _counts_a_tag(row: Line, tags: set[str]) -> bool:
    """Whether the row counts the cases that have a tag, as "| P1 | 12 | Must pass |" does."""
    found = _TALLY.match(row.words)
    return bool(found and found[1].strip() in tags)


def _outweighed(reading: Reading) -> Iterator[Doubt]:
    """Most of the file is neither a case nor said to set the scene."""
    lines = [line for section in unexplained(reading) if section.heading.level > 1 for line in section.body]
    shared = {line.number for line in reading.shared}
    items = [line for line in lines if line.kind == "item" and line.number in shared]
    if len(items) > _FEW_ITEMS + 2 * len(reading.drafts):
        yield items[0], _MOSTLY_ELSE
    if len(text_of(lines)) > _FEW_CHARACTERS + 2 * sum(len(draft.own.text) for draft in reading.drafts):
        yield next(line for line in lines if line.text.strip()), _MOSTLY_ELSE


def _several_in_one(drafts: Sequence[Draft]) -> Iterator[Doubt]:
    """A case names others that exist nowhere else, or repeats the fields that make one case."""
    ids = _Ids(drafts)
    rows = {frozenset(_labels(draft)) for draft in drafts if draft.lines[0].kind != "heading"}
    are_single = 3 * sum(max(_labels(draft).values(), default=1) == 1 for draft in drafts) >= 2 * len(drafts)
    for draft in drafts:
        inner = [line for line in draft.lines[1:] if line.kind != "verbatim" and line.role in _NAMING]
        named = {id: line for line in inner if (id := ids.missed_in(line))}
        # Under "TC-7", a "Case 1" and a "Case 2" are its variants.
        if len(named) > 1 and (not is_code(draft.own.id) or _series(draft.own.id) in map(_series, named)):
            yield next(iter(named.values())), _SEVERAL
        firsts = [line for line in draft.lines if line.role == "steps" and FIRST_STEP.match(line.value)]
        if len(firsts) > 1 and draft.lines[0].kind != "heading":
            yield firsts[1], _SEVERAL
        again = {label for label, count in _labels(draft).items() if count > 1}
        repeated = [line for line in draft.lines if line.label in again and not line.nested]
        has_all_parts_again = {line.role for line in repeated} >= {"precondition", *CORE}
        is_heading = draft.lines[0].kind == "heading"
        is_a_group = is_heading and names_several_cases(draft.lines[0].words) and not is_code(draft.own.id)
        if is_a_group and any(line.role == "expected" for line in repeated):
            yield draft.lines[0], _GROUP_OF_STEPS
        if (has_all_parts_again and (is_heading or are_single)) or (is_heading and repeated and again in rows):
            yield [line for line in repeated if line.label == repeated[0].label][1], _SEVERAL


def _steps_as_cases(drafts: Sequence[Draft]) -> Iterator[Doubt]:
    """After case 1 comes a 1.1 with no title, as its next step would."""
    for above, draft in pairwise(drafts):
        whole, dot, _ = draft.own.id.rpartition(".")
        if dot and whole == re.sub(r"\.0+$", "", above.own.id) and not draft.own.title:
            yield draft.lines[0], _STEP_OR_CASE


def _mid_list(drafts: Sequence[Draft]) -> Iterator[Doubt]:
    """Numbered titles count up from 1. Where they do not, they are steps, each above its own expectation."""
    stepless = [draft for draft in drafts if not (draft.own.steps or is_code(draft.own.id))]
    openings = [
        [line for line in takewhile(lambda line: not line.role, draft.lines) if line.text.strip()] for draft in stepless
    ]
    if any(opening and _ordinal(opening[0]) for opening in openings):
        titles = [line for opening in openings for line in list(filter(_ordinal, opening))[-1:]]
        for above, title in zip([0, *map(_ordinal, titles)], titles, strict=False):
            if _ordinal(title) > 1 and not 0 < above < _ordinal(title):
                yield title, _MID_LIST


def _overlong(drafts: Sequence[Draft]) -> Iterator[Doubt]:
    """Where only the next case ends a case, the last one takes in whatever else the file goes on to say."""
    *others, last = drafts
    core = [index for index, line in enumerate(last.lines) if line.is_core]
    if not (others and core) or 0 < last.lines[0].level < UNMARKED:
        return
    pairs = pairwise(last.lines[core[-1] :])
    rest = [line for _, line in dropwhile(lambda pair: pair[0].text.strip() or pair[1].role, pairs)]
    if len(text_of(rest)) > _A_PARAGRAPH + max(len(draft.own.text) for draft in others):
        yield next(line for line in rest if line.text.strip() and line.kind != "rule"), _RUNS_ON


def _unlike_the_others(reading: Reading) -> Iterator[Doubt]:
    """A case lacks an id and differs from the others in a second way too, or it stands in a summary of them."""
    drafts = reading.drafts
    parts = [{name for name in _PARTS if getattr(draft.own, name)} for draft in drafts]
    usual = {name for name, count in Counter(chain(*parts)).items() if 8 * count >= 7 * len(drafts)}
    is_numbered = 2 * sum(is_code(draft.own.id) for draft in drafts) > len(drafts)
    has_headings = any(draft.lines[0].kind == "heading" for draft in drafts)
    headings = [line for line in _background(reading) if line.kind == "heading"]
    groups = {id_and_title(heading.words)[0] for heading in headings}
    summaries = {heading.number for heading in headings if is_about_the_cases(heading.words)}
    written = {_kind(draft) for draft, own in zip(drafts, parts, strict=True) if own - {"id"}}
    for (above, own), draft in zip(pairwise([usual, *parts]), drafts, strict=True):
        first = next(line for line in draft.lines if line.text.strip())
        if has_headings and first.kind != "heading" and draft.heading in summaries and "steps" not in own:
            yield first, _IN_A_SUMMARY
        if draft.is_mention and is_code(draft.own.id) and draft.own.id in groups:
            yield first, _CASE_OR_GROUP
        if first.kind == "heading" and written and _kind(draft) not in written:
            is_odd = True
        elif first.kind == "heading" and is_numbered:
            is_odd = not is_code(draft.own.id) and not own >= {"steps", "expectations"}
        elif not own:
            # A title alone may name a group. With a module or a priority, it is a case that is not yet written.
            is_odd = bool(usual) and not (draft.own.title and draft.own.tags)
        else:
            # A row that ran over leaves both halves short, and instructions stand above the first case.
            is_odd = "id" in usual - own and (
                not usual - {"id"} <= own & above or (draft is drafts[0] and _number(drafts[1]) == "1")
            )
        if is_odd:
            yield first, _UNLIKE_THE_OTHERS


class _Ids:
    def __init__(self, drafts: Sequence[Draft]) -> None:
        self.known = {normal_id(draft.own.id) for draft in drafts}
        self.stems = {_stem(draft.own.id) for draft in drafts if is_code(draft.own.id)}

    def missed_in(self, line: Line) -> str:
        """The id that the line starts with, if it is like a case's and no case has it."""
        words = line.value if line.role == "id" else line.words
        id = id_and_title(words)[0]
        is_alike = is_code(id) and (is_named_as_a_case(words) or _stem(id) in self.stems)
        return id if is_alike and normal_id(id) not in self.known else ""


def _labels(draft: Draft) -> Counter[str]:
    return Counter(line.label for line in draft.lines if line.role and not line.nested)


def _kind(draft: Draft) -> tuple[int, str]:
    """The level of its heading, and the first word of its id. "Test run 1" is of another kind than "TC-1"."""
    return draft.lines[0].level, _series(draft.own.id).rstrip("0123456789")


def _series(id: str) -> str:
    return normal_id(id).partition("-")[0]


def _stem(id: str) -> str:
    return re.sub(r"\d+", "#", id)


def _number(draft: Draft) -> str:
    return "".join(re.findall(r"[1-9]\d*", draft.own.id)[-1:])


def _ordinal(line: Line) -> int:
    """Of "3." or "三、". Above ten, a Chinese number counts as none."""
    number = found[1] if (found := _NUMBERED.match(line.text)) else "0"
    return int(number) if number.isdigit() else _NUMERALS.index(number) + 1
