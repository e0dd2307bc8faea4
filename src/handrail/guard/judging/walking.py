"""Finding out which entries a selection picks today."""

import os
from collections.abc import Callable, Iterable, Iterator

from handrail.core.effects import Selection
from handrail.core.language import Text
from handrail.core.support.paths import PathRules, is_link
from handrail.guard.judging.rules import Finding, found

MAX_VISITED = 200_000

_TOO_MANY = Text("{folder} holds too many entries to look through", "{folder} 中的条目太多，无法逐一查看")


class TooManyEntries(Exception):
    """The folder is too large to look through while a call waits."""


def within_limit(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings, ending in a question if a walk gives up. The call's other rules must still be heard."""
    try:
        yield from findings
    except TooManyEntries as folder:
        yield found("unknown-action", _TOO_MANY.format(folder=folder))


def picks(paths: PathRules, selection: Selection, name: str, *, is_folder: bool) -> bool:
    return (
        selection.kind in ("any", "folder" if is_folder else "file")
        and paths.matches(name, selection.names)
        and not paths.matches(name, selection.skip)
    )


def selected(
    paths: PathRules,
    folder: str,
    selection: Selection,
    *,
    whole: bool,
    prune: Callable[[str], object] = lambda _: False,
) -> Iterator[str]:
    """The picked paths. With `whole` a picked folder stands for its contents; without, folders are only entered.

    Links are never followed, and folders whose names satisfy `prune` are not entered.
    """
    pending, visited = [folder], 0
    while pending:
        for entry in entries(pending.pop()):
            if (visited := visited + 1) > MAX_VISITED:
                raise TooManyEntries(folder)
            is_folder = entry.is_dir(follow_symlinks=False) and not is_link_entry(entry)
            if (whole or not is_folder) and picks(paths, selection, entry.name, is_folder=is_folder):
                yield entry.path
            elif is_folder and selection.deep and not (paths.matches(entry.name, selection.skip) or prune(entry.name)):
                pending.append(entry.path)


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except OSError:
        return []


def is_link_entry(entry: os.DirEntry[str]) -> bool:
    # Only a junction needs a further system call.
    return entry.is_symlink() or (os.name == "nt" and is_link(entry))
