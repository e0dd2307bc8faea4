"""Two texts as the rows of a unified diff, with line numbers and the changed part of each line."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal, NamedTuple

_CONTEXT = 3
_MOST_PAIRS = 40_000
"""Comparing takes quadratic time, so a larger stretch in which no line is unique counts as rewritten."""


class Row(NamedTuple):
    kind: Literal["same", "removed", "added", "skipped", "cut"]
    """`skipped` stands for `old` lines that are the same, and `cut` for `old` changed ones that are not shown."""
    old: int = 0
    new: int = 0
    text: str = ""
    mark: tuple[int, int] = (0, 0)


class Block(NamedTuple):
    old: range
    new: range


def blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[Block]:
    """What differs, by patience diff: the lines that occur once on each side anchor the rest."""
    for (a, b), (c, d) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        left, right = range(a + 1, c), range(b + 1, d)
        while left and right and old[left[0]] == new[right[0]]:
            left, right = left[1:], right[1:]
        while left and right and old[left[-1]] == new[right[-1]]:
            left, right = left[:-1], right[:-1]
        if left and right and len(left) * len(right) <= _MOST_PAIRS:
            codes = SequenceMatcher(None, old[left.start : left.stop], new[right.start : right.stop]).get_opcodes()
            yield from (Block(left[i:j], right[k:m]) for tag, i, j, k, m in codes if tag != "equal")
        elif left or right:
            yield Block(left, right)


def rows(old: Sequence[str], new: Sequence[str], changed: Sequence[Block], most: int) -> Iterator[Row]:
    """Each side gets `most` changed lines, so that a rewrite shows both what goes and what comes."""
    done, shift, room = 0, 0, {"removed": most, "added": most}
    for number, block in enumerate(changed):
        if max(room.values()) <= 0:
            yield Row("cut", sum(len(rest.old) + len(rest.new) for rest in changed[number:]))
            return
        yield from _unchanged(old, range(done, block.old.start), shift, _CONTEXT if number else 0, _CONTEXT)
        gone, come = ([lines[at] for at in side] for lines, side in ((old, block.old), (new, block.new)))
        pairs = zip(gone[:most], come[:most], strict=True) if len(gone) == len(come) else ()
        marks = [_marks(*pair) for pair in pairs] or [((0, 0), (0, 0))] * most
        removed = [Row("removed", at + 1, 0, old[at], mark[0]) for at, mark in zip(block.old, marks, strict=False)]
        added = [Row("added", 0, at + 1, new[at], mark[1]) for at, mark in zip(block.new, marks, strict=False)]
        for kind, found, count in (("removed", removed, len(gone)), ("added", added, len(come))):
            yield from (shown := found[: room[kind]])
            room[kind] -= len(shown)
            if count > len(shown):
                yield Row("cut", count - len(shown))
        done, shift = block.old.stop, block.new.stop - block.old.stop
    yield from _unchanged(old, range(done, len(old)), shift, _CONTEXT, 0)


def _unchanged(lines: Sequence[str], span: range, shift: int, head: int, tail: int) -> Iterator[Row]:
    skipped = span[head : len(span) - tail] if len(span) > head + tail + 1 else span[len(span) :]
    yield from (Row("same", at + 1, at + shift + 1, lines[at]) for at in range(span.start, skipped.start))
    if skipped:
        yield Row("skipped", len(skipped))
    yield from (Row("same", at + 1, at + shift + 1, lines[at]) for at in range(skipped.stop, span.stop))


def _marks(old: str, new: str) -> tuple[tuple[int, int], tuple[int, int]]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    return ((start, len(old) - end), (start, len(new) - end)) if start or end else ((0, 0), (0, 0))


def _shared(old: str, new: str) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (left, right) in pairs if left != right), min(len(old), len(new)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run of unique lines that has the same order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    tops: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((at, places[line]) for at, line in enumerate(old) if line in places):
        pile = bisect(tops, pair[1], key=lambda top: top[1])
        previous[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    run = tops[-1:]
    while run and (earlier := previous[run[-1]]):
        run.append(earlier)
    return run[::-1]
