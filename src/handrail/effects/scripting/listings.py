"""An entry of a folder listing, and what the conditions around its use say about which entry it is."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from handrail.core.effects import Selection

EVERY_NAME = ("*",)


@dataclass(frozen=True, slots=True)
class Listed:
    """Any one entry of a listing, which stands for all of them."""

    listing: object
    """Shared by everything derived from one entry, so that a test of its name also narrows its path."""
    folder: str
    selection: Selection
    part: Literal["path", "name", "suffix"] = "path"
    here: bool = False
    """The working directory was listed, so the bare name is a path too."""


@dataclass(frozen=True, slots=True)
class Filter:
    listing: object
    selection: Selection


Filters = tuple[Filter, ...]


@dataclass(frozen=True, slots=True)
class Test:
    """An undecided condition, with what each outcome would say about listed entries."""

    passed: Filters = ()
    failed: Filters = ()


def vague(listing: object) -> Test:
    filters = (Filter(listing, Selection(narrowed=True)),) if listing else ()
    return Test(filters, filters)


def named(entry: Listed, patterns: Iterable[str]) -> Test:
    """Whether the entry's known part matches one of the glob patterns."""
    names = tuple(f"*{name}" if entry.part == "suffix" else name for name in patterns)
    if not names or any("/" in name or "\\" in name for name in names):
        return vague(entry.listing)
    left_out = (Filter(entry.listing, Selection(skip=names)),)
    if entry.part == "path" and entry.selection.deep and any(name.endswith("*") for name in names):
        # The match may lie in any folder on the way, which says nothing about the entry's own name.
        return Test(vague(entry.listing).passed, left_out)
    return Test((Filter(entry.listing, Selection(names)),), left_out)


def spelled(entry: Listed, shape: str, texts: Iterable[str]) -> Test:
    """Whether the entry is one of the texts, placed in a shape such as `*{}`."""
    return named(entry, (shape.format(glob.escape(text)) for text in texts))


def of_kind(entry: Listed, *, folder: bool) -> Test:
    folders, files = (
        (Filter(entry.listing, Selection(kind="folder")),),
        (Filter(entry.listing, Selection(kind="file")),),
    )
    return Test(folders, files) if folder else Test(files, folders)


def one_of(first: Filters, second: Filters) -> Filters:
    """What is known when at least one of two outcomes holds."""
    known = []
    for listing in dict.fromkeys(test.listing for test in first + second):
        a, b = _narrow(Selection(), listing, first), _narrow(Selection(), listing, second)
        names = EVERY_NAME if EVERY_NAME in (a.names, b.names) else tuple(dict.fromkeys(a.names + b.names))
        known.append(Filter(listing, Selection(names, narrowed=a.narrowed or b.narrowed or names == EVERY_NAME)))
    return tuple(known)


def narrow(entry: Listed, filters: Filters) -> Listed:
    return replace(entry, selection=_narrow(entry.selection, entry.listing, filters))


def _narrow(selection: Selection, listing: object, filters: Filters) -> Selection:
    for by in (test.selection for test in filters if test.listing is listing):
        names = selection.names if by.names == EVERY_NAME else by.names
        selection = Selection(
            names,
            selection.deep,
            selection.kind if by.kind == "any" else by.kind,
            tuple(dict.fromkeys(selection.skip + by.skip)),
            selection.narrowed or by.narrowed or selection.names not in (EVERY_NAME, names),
        )
    return selection
