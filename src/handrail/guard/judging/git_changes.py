"""What git's discards and stashes do to protected paths, which only the repository can tell."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from handrail.core.effects import Delete, Discard, Effect, GitStep, Target, Write
from handrail.guard.git import Git, GitUnavailable
from handrail.guard.judging.path_classes import PathClasses

_STASHES = ("stash", "stash all", "stash untracked")


def protected_changes(classes: PathClasses, effects: Sequence[Effect]) -> Iterator[Effect]:
    """The same as effects on files. What git cannot list is asked about by the rules for discards."""
    paths = classes.paths
    for effect in effects:
        if not (isinstance(effect, Discard | GitStep) and effect.folder and (top := classes.repository(effect.folder))):
            continue
        zones = [zone.path for zone in classes.zones_near(top)]
        zones = [zone for zone in zones if paths.contains(top, zone) or paths.contains(zone, top)]
        is_deleted = isinstance(effect, Discard) and effect.what in ("untracked", "ignored")
        with suppress(GitUnavailable):
            for path in map(os.path.normpath, _touched(effect, effect.folder, top) if zones else ()):
                inside = [zone for zone in zones if paths.contains(path, zone) and os.path.lexists(zone)]
                is_protected = any(paths.contains(zone, path) for zone in zones)
                for target in map(Target, [path] if is_protected else inside):
                    origin = effect.origin
                    yield Delete(target, recursive=True, origin=origin) if is_deleted else Write(target, origin=origin)


def _touched(effect: Discard | GitStep, folder: str, top: str) -> list[str]:
    match effect:
        case Discard(_, "untracked" | "ignored" as what, names):
            return [os.path.join(folder, name) for name in Git(folder).untracked(*names, ignored=what == "ignored")]
        case Discard(_, "unstaged", names):
            changed = Git(folder).unstaged(*names)
        case Discard(_, "uncommitted", names):
            changed = Git(folder).uncommitted(*names)
        case GitStep(_, kind) if kind in _STASHES:
            changed = Git(top).uncommitted() + (Git(top).untracked() if kind == "stash untracked" else [])
        case _:
            changed = []
    return [os.path.join(top, name) for name in changed]
