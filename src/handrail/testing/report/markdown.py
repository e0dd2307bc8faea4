"""Markdown in which any value stays text, without HTML or entities."""

import re
from collections.abc import Iterable

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_BACKTICKS = re.compile("`+")
# An underscore inside a word and an ampersand that starts no entity mean nothing, so addresses stay readable.
_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|#(?=#*\s*$)")
_RETURN = " ↵ "


def prose(text: str) -> str:
    """Words for a heading or a table cell."""
    return _LINE_BREAK.sub(_RETURN, _MARKUP.sub(r"\\\g<0>", text))


def code(text: str) -> str:
    """An exact value. A code span cannot hold a line break, so each line gets its own."""
    return _RETURN.join(_span(line) if line else "" for line in _LINE_BREAK.split(text)).strip()


def block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *rows]
    # A bar ends a cell even inside a code span.
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _span(line: str) -> str:
    fence = _fence(line, 1)
    # A renderer strips one space from each end, unless there is nothing but spaces.
    padding = " " if line.strip(" ") and (line[0] in "` " or line[-1] in "` ") else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
