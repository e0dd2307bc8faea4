"""The lines of a Markdown or text file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.cells import Cells
from handrail.testing.inputs.cases.labels import learn_labels
from handrail.testing.inputs.cases.outline import MARKER, UNMARKED, Line, plain, read_line
from handrail.testing.inputs.cases.tables import read_table
from handrail.testing.inputs.cases.vocabulary import (
    CORE,
    is_a_whole_case,
    is_named_as_a_case,
    role_of,
    split_expectation,
)
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened

if TYPE_CHECKING:
    from markdown_it.token import Token

_DEEPEST = 100
_INDENTS = ("\t", "  ")
_QUOTE = re.compile(r"^( *)>", re.MULTILINE)
_TIGHT_HEADING = re.compile(r"^#{2,6}(?=\w)", re.MULTILINE)
"""Many editors show "##Title" as a heading. One "#" may start a number or a tag."""
_FRONT_MATTER = re.compile(r"---\n[a-z_-]+:.*\n(?:.+\n)*?---$", re.MULTILINE)
_RULE = re.compile(r"\s*([-=_*─━═~#])\1{2,}\s*")
_DELIMITER_ROW = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_BREAK = re.compile(r"</?br\s*/?>|</?[uo]l>|</li>|<li>", re.IGNORECASE)
_HTML_CELL = re.compile(r"<t[dh]\b[^<>]*>(?:\s*<[^<>]*>)*([^<>]{1,60})<", re.IGNORECASE)
_PROSE_FENCES = ("", "text", "txt", "plain", "plaintext", "gherkin", "feature", "cucumber")
_BEHAVIOUR = re.compile(
    r"(?:(given|假如|假设|假定|给定)|(when|当)|(then|那么))(?:\b|(?<![a-z]))[\s:：]*", re.IGNORECASE
)

_OPEN_FENCE = Text(
    "This code block is never closed, so it hides any case below it. End it with {fence}.",
    "这个代码块没有结束，会吞掉其后的用例。请用 {fence} 结束它。",
)
_INNER_FENCE = Text(
    "A code block starts here inside another, so Markdown takes what follows for code, and the code for cases. Close "
    "the one above, or start and end it with {fence}.",
    "这里的代码块位于另一个代码块之内，Markdown 会把其后的用例当作代码，把代码当作用例。请先结束上一个代码块，"
    "或改用 {fence} 包围它。",
)
_TOO_DEEP = Text("Lists are nested too deeply here. Flatten them.", "此处列表嵌套过深。请减少层级。")
_HTML_TABLE = Text(
    "This table of cases is written in HTML, which is not read. Paste it into a workbook, or write it in Markdown.",
    "这个用例表格是 HTML 写成的，无法读取。请粘贴到工作簿中，或改写成 Markdown 表格。",
)


@dataclass(frozen=True, slots=True)
class Markup:
    document: Document
    blocks: list["Token"]
    source: list[str]
    """The file's lines."""

    @classmethod
    def parse(cls, document: Document) -> "Markup":
        from markdown_it import MarkdownIt

        text = document.text
        limits.MARKDOWN_LINES.require(text.count("\n"), document.path)
        # A list of tags in an editor's front matter is no case.
        if front := _FRONT_MATTER.match(text):
            text = "\n" * front[0].count("\n") + text[front.end() :]
        # Only the lines of each block matter. The rule for quotes can take quadratic time, and a heading, which also
        # ends a paragraph and holds no case, can stand in for a quoted line.
        parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).disable(["inline", "reference", "blockquote"])
        blocks = parser.parse(_QUOTE.sub(r"\1# >", _TIGHT_HEADING.sub(r"\g<0> ", text)) + "\n")
        code: set[int] = set()
        for block in blocks:
            start, end = block.map or (0, 0)
            if block.level >= _DEEPEST - 1:
                raise refusal(document.path, start + 1, _TOO_DEEP)
            if block.type == "fence" and block.level == 0:
                _require_closed(document.path, block)
            if block.type == "html_block" and any(role_of(name) in CORE for name in _HTML_CELL.findall(block.content)):
                raise refusal(document.path, start + 1, _HTML_TABLE)
            if block.type in ("fence", "code_block"):
                code.update(range(start, end))
        # Spaces at the end of a line are an editor's leftovers, except in code.
        lines = document.text.split("\n")
        return cls(document, blocks, [line if n in code else line.rstrip(" \t") for n, line in enumerate(lines)])

    def items(self) -> Iterator[tuple[int, int]]:
        """The range of lines of each top-level list item."""
        for block in self.blocks:
            if block.map and (block.type, block.level) == ("list_item_open", 1):
                yield block.map[0], min(block.map[1], len(self.source))

    def lines(self) -> list[Line]:
        """One for each line of the file."""
        lines = [read_line(number, text) for number, text in enumerate(self.source, 1)]
        for line in lines:
            if _RULE.fullmatch(line.text):
                line.kind = "rule"
            elif line.role == "steps" and line.label.isalpha() and split_expectation(line.value)[1:]:
                line.role = None  # It is a whole case on one line.
        if front := _FRONT_MATTER.match(self.document.text):
            _make_verbatim(lines[: front[0].count("\n") + 1])
        for block in self.blocks:
            inside = lines[slice(*block.map)] if block.map else []
            if block.type == "fence":
                _make_verbatim([inside[0], inside[-1]] if block.info.strip().lower() in _PROSE_FENCES else inside)
            elif block.type == "html_block" and block.content.lstrip().startswith("<!--"):
                _make_verbatim(inside)
            elif block.type == "heading_open" and block.level == 0 and not inside[0].text.lstrip().startswith(">"):
                _mark_heading(inside, int(block.tag[1]))
        _mark_behaviour(lines)
        learn_labels(lines)
        _mark_titles(lines)
        # In plain text, indentation is a matter of taste.
        for start, end in self.items() if self.document.path.suffix.lower() != ".txt" else ():
            _mark_item(lines[start:end])
        return lines

    def outline(self, lines: list[Line]) -> list[Line]:
        """With its tables read, and each list item that has steps of its own as one entry."""
        ends = dict(self.items())
        outline: list[Line] = []
        index = 0
        while index < len(lines):
            line, end = lines[index], index + 1
            inside = lines[index : ends[index]] if line.kind == "item" else []
            if inside and _is_entry(inside := [line, *takewhile(lambda line: line.nested, inside[1:])]):
                end = index + len(inside)
                parts = [replace(part, nested=False) for part in inside]
                outline.append(Line(line.number, "\n".join(part.text for part in parts), "entry", parts=parts))
            elif "|" in line.text and (rows := _table_at(lines, index)):
                end = index + len(rows)
                outline += [
                    replace(part, nested=line.nested) for part in read_table(self.document.path, list(_cells(rows)))
                ]
            elif line.kind == "text" and not line.nested and not line.text.startswith(_INDENTS) and _is_name(line):
                outline.append(replace(line, kind="heading", level=UNMARKED))
            else:
                outline.append(line)
            index = end
        return outline


def _require_closed(path: Path, fence: "Token") -> None:
    start, end = fence.map or (0, 0)
    inside = [read_line(number, text) for number, text in enumerate(fence.content.split("\n"), start + 2)]
    for line in inside:
        if re.match(rf"{fence.markup}\w", line.text):
            raise refusal(path, line.number, _INNER_FENCE, fence=shortened(fence.markup + fence.markup[0]))
    is_open = len(inside) == end - start
    if is_open and any(line.role or MARKER.match(line.text) or "|" in line.text or _is_name(line) for line in inside):
        raise refusal(path, start + 1, _OPEN_FENCE, fence=shortened(fence.markup))


def _make_verbatim(lines: list[Line]) -> None:
    for line in lines:
        line.kind, line.role, line.label = "verbatim", None, ""


def _mark_heading(lines: list[Line], level: int) -> None:
    lines = lines[-2:] if len(lines) > 2 and is_named_as_a_case(lines[-2].words) else lines
    first = lines[0]
    # Markdown takes a paragraph straight above a rule for a heading, which its writer seldom meant.
    if len(lines) == 1 or (len(lines) == 2 and not (first.role and first.value)):
        first.kind, first.level = "heading", level
        read = read_line(first.number, first.words)
        first.label, first.role, first.value = read.label, read.role, read.value


def _mark_behaviour(lines: list[Line]) -> None:
    """Given, When and Then are labels only together, since a whole case may begin with "When"."""
    opening: list[tuple[Line, re.Match[str]]] = []
    for line in lines:
        if line.kind == "heading":
            opening = []
        elif line.kind == "text" and not line.role and (found := _BEHAVIOUR.match(line.value)):
            opening.append((line, found))
            if found[3]:
                for step, keyword in opening if len(opening) > 1 else ():
                    step.role = "precondition" if keyword[1] else "steps" if keyword[2] else "expected"
                    step.label, step.value = keyword[0].strip(), step.value[keyword.end() :]
                opening = []


def _mark_titles(lines: list[Line]) -> None:
    """Where steps have no label, a "Scenario: …" above each list of them is as good as a heading."""
    filled = (line for line in lines if line.text.strip() and line.kind != "rule")
    titled = [pair for pair in pairwise(filled) if pair[0].role == "title" and pair[0].kind == "text"]
    are_headings = all(
        title.value and not MARKER.match(title.text) and MARKER.match(below.text) for title, below in titled
    )
    are_groups = 2 * sum(is_a_whole_case(below.words) for _, below in titled) > len(titled)
    if len(titled) > 1 and are_headings and not are_groups and not any(line.is_core for line in lines):
        for title, _ in titled:
            title.kind, title.level = "heading", UNMARKED


def _mark_item(lines: list[Line]) -> None:
    first = lines[0]
    if first.kind == "text":
        first.kind = "item"
    if first.role in (None, "id", "title"):
        indent = len(first.text) - len(first.text.lstrip())
        # A label straight under a list is part of its last item for Markdown, but not for its writer.
        for line in lines[1:]:
            if line.role and not line.text[indent : indent + 1].isspace():
                break
            line.nested = True


def _is_entry(lines: list[Line]) -> bool:
    roles = {line.role for line in lines if line.nested}
    return "steps" in roles or ("expected" in roles and is_named_as_a_case(lines[0].words))


def _is_name(line: Line) -> bool:
    return line.role in (None, "title") and is_named_as_a_case(line.words)


def _table_at(lines: list[Line], start: int) -> list[Line]:
    """Its lines. People leave empty lines in a table and break lines in a cell, at which Markdown would end it."""
    if not _is_header_row(lines, start):
        return []
    end = start + 1
    is_fenced = lines[start].text.rstrip().endswith("|")
    for index in range(end, len(lines)):
        text = lines[index].text.strip()
        is_next_table = index > end and _is_header_row(lines, index)
        is_open = is_fenced and index == end and not lines[index - 1].text.rstrip().endswith("|")
        if lines[index].kind == "heading" or is_next_table:
            break
        if text.startswith("|") or (text and index == end and ("|" in text or is_open)):
            end = index + 1
        elif text:
            break
    return lines[start:end]


def _is_header_row(lines: list[Line], index: int) -> bool:
    below = next((line.text for line in lines[index + 1 : index + 3] if line.text.strip()), "")
    return lines[index].kind == "text" and "|" in lines[index].text and bool(_DELIMITER_ROW.fullmatch(below))


def _cells(lines: list[Line]) -> Iterator[Cells]:
    rows: list[tuple[int, str]] = []
    is_fenced = lines[0].text.lstrip().startswith("|")
    for line in lines:
        text = line.text.strip()
        if rows and text and is_fenced and not text.startswith("|") and not rows[-1][1].endswith("|"):
            rows[-1] = rows[-1][0], f"{rows[-1][1]}\n{text}"
        elif text and not _DELIMITER_ROW.fullmatch(text):
            rows.append((line.number, text))
    for number, text in rows:
        cells = re.split(r"(?<!\\)\|", text.removeprefix("|").removesuffix("|"))
        values = [_BREAK.sub("\n", cell).replace("\\|", "|").strip() for cell in cells]
        yield Cells(number, [value if plain(value) else "" for value in values], text)
