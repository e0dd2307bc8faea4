"""Splitting a case file into cases and the background that they share."""

import io
import re
from typing import TYPE_CHECKING

from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.batch import Batch, Case

if TYPE_CHECKING:
    from markdown_it.token import Token

_DEEPEST = 100
_MARKER = re.compile(r" *(?:[-+*]|\d+[.)])")
_QUOTE = re.compile(r"^( *)>", re.MULTILINE)
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_FRONT_MATTER = re.compile(r"---\n[a-z_-]+:.*\n(?:.+\n)*?---$", re.MULTILINE)
_MISTYPED_MARKERS = {
    "ordered_list_open": re.compile(r"\d{1,3}(?:[.)](?![\d \t]|$)|[、．）](?!\d))"),
    "bullet_list_open": re.compile(r"[•·●－]|-(?:[A-Z]|[^\x00-\x7f])|[*+][\xa0\u3000]"),
}

_NO_LINES = Text("There are no cases. Write one case on each line.", "没有用例。请每行写一条用例。")
_NO_ITEMS = Text(
    'There are no cases. Start each case with "- " or "1. " (with the space) outside any code block, or use a .txt '
    "file with one case on each line.",
    "没有用例。请在代码块之外用“- ”或“1. ”（含空格）开始每条用例，或改用每行一条用例的 .txt 文件。",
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
_OPEN_FENCE = Text(
    "This code block is never closed, so it hides any case below it. End it with {fence}.",
    "这个代码块没有结束，会吞掉其后的用例。请用 {fence} 结束它。",
)
_TOO_DEEP = Text("Lists are nested too deeply here. Flatten them.", "此处列表嵌套过深。请减少层级。")


def split_cases(document: Document) -> Batch:
    return _by_line(document) if document.path.suffix.lower() == ".txt" else _by_list_item(document)


def _by_line(document: Document) -> Batch:
    cases: list[Case] = []
    for number, line in enumerate(io.StringIO(document.text), 1):
        if text := line.strip():
            limits.CASES.require(len(cases) + 1, document.path, number)
            cases.append(Case(text=text, line=number))
    if not cases:
        raise refusal(document.path, None, _NO_LINES)
    return Batch(cases=cases, sources=[document.source])


def _by_list_item(document: Document) -> Batch:
    limits.MARKDOWN_LINES.require(document.text.count("\n"), document.path)
    blocks = _blocks(document.text)
    lines = _lines(document.text, blocks)
    _refuse_hidden_cases(document, lines, blocks)

    cases: list[Case] = []
    background: list[str] = []
    taken = 0
    for start, end in (
        block.map for block in blocks if block.map and (block.type, block.level) == ("list_item_open", 1)
    ):
        background += lines[taken:start]
        taken = end
        if text := _item_text(lines[start:end]):
            limits.CASES.require(len(cases) + 1, document.path, start + 1)
            cases.append(Case(text=text, line=start + 1))
    if not cases:
        raise refusal(document.path, None, _NO_ITEMS)
    return Batch(cases=cases, background=_trimmed(background + lines[taken:]), sources=[document.source])


def _blocks(text: str) -> list["Token"]:
    from markdown_it import MarkdownIt

    # A list of tags in an editor's front matter is no case.
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # Only the lines of each block matter. The rule for quotes can take quadratic time, and a heading, which also ends
    # a paragraph and holds no case, can stand in for a quoted line.
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).disable(["inline", "reference", "blockquote"])
    return parser.parse(_QUOTE.sub(r"\1# >", text) + "\n")


def _lines(text: str, blocks: list["Token"]) -> list[str]:
    """Spaces at the end of a line are an editor's leftovers, except in code."""
    code = {n for block in blocks if block.map and block.type in ("fence", "code_block") for n in range(*block.map)}
    return [line if number in code else line.rstrip(" \t") for number, line in enumerate(text.split("\n"))]


def _refuse_hidden_cases(document: Document, lines: list[str], blocks: list["Token"]) -> None:
    """Markdown has no syntax errors: after a slip, a case joins its neighbour or the background."""
    lists = {block.type for block in blocks if block.level == 0}
    mistyped = [marker for kind, marker in _MISTYPED_MARKERS.items() if kind in lists]
    for block in blocks:
        start, end = block.map or (0, 0)
        if block.level >= _DEEPEST - 1:
            raise refusal(document.path, start + 1, _TOO_DEEP)
        if block.type == "fence" and block.level == 0 and block.content.count("\n") == end - start - 1:
            raise refusal(document.path, start + 1, _OPEN_FENCE, fence=shortened(block.markup))
        if block.type == "paragraph_open":
            for number, line in enumerate(lines[start:end], start + 1):
                if block.level == 0 and _NUMBERED.match(line):
                    raise refusal(document.path, number, _JOINED)
                if any(marker.match(line) for marker in mistyped):
                    raise refusal(document.path, number, _MISTYPED, start=shortened(line, 30))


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
