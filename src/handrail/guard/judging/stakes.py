"""The paths that a call names, each with what may become of it. Checkpoints set them aside accordingly."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from handrail.core.effects import Delete, Effect, Link, Move, Target, Write, happens_now
from handrail.core.support.paths import is_link
from handrail.guard.checkpoints import Fate
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.walking import TooManyEntries, entries, selected
from handrail.guard.regenerable import TOOL_FOLDERS

_NAME_CHANGERS = """
    rm rmdir unlink find git rimraf mv del erase rd move ren rename remove-item move-item rename-item
""".split()  # noqa: SIM905
"""These only change names. Any other program gets a copy: `shred` overwrites, and `gzip` refuses a linked file."""


def stakes(classes: PathClasses, effects: Sequence[Effect]) -> dict[str, Fate]:
    found: dict[str, Fate] = {}
    for effect in filter(happens_now, effects):
        for target, fate in _fates(effect):
            for path in _paths(classes, target, effect):
                found[path] = max(fate, found.get(path, fate))
    return found


def removal(effect: Effect) -> Fate:
    """The fate of what the effect deletes, or puts something else in the place of."""
    argv = effect.origin.argv
    changes_only_names = not isinstance(effect, Write) and (not argv or argv[0] in _NAME_CHANGERS)
    return Fate.UNLINKED if changes_only_names else Fate.REWRITTEN


def _fates(effect: Effect) -> Iterator[tuple[Target, Fate]]:
    match effect:
        case Delete(target) | Link(target) | Write(target, "replace" | "edit"):
            yield target, removal(effect)
        case Write(target):
            yield target, Fate.TOUCHED
        case Move(source, target):
            yield source, Fate.TOUCHED if removal(effect) is Fate.UNLINKED else Fate.REWRITTEN
            yield target, removal(effect)


def _paths(classes: PathClasses, target: Target, effect: Effect) -> Iterator[str]:
    if (path := target.path) is None:
        return
    region = classes.region(path)
    is_fleeting = region == "scratch" or (region == "outside" and classes.is_user_cache(path))
    if is_fleeting and not isinstance(effect, Move):
        return
    is_whole = isinstance(effect, Move) or (isinstance(effect, Delete) and effect.recursive)
    if target.selection:
        with suppress(TooManyEntries):
            yield from selected(classes.paths, path, target.selection, whole=is_whole, prune=TOOL_FOLDERS.match)
    elif (
        is_whole
        or not entries(path)
        or (isinstance(effect, Write) and effect.mode in ("merge", "attributes"))
        or is_link(path)
    ):
        yield path
