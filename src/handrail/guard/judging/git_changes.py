"""What git's discards and stashes do to protected paths, which only the repository can tell."""

import os
from collections.abc import Iterator, Sequence

from handrail.core.effects import Delete, Discard, Effect, GitStep, GitWork, Target, Write
from handrail.guard.git import Git, GitUnavailable
from handrail.guard.judging.path_classes import PathClasses


def protected_changes(classes: PathClasses, effects: Sequence[Effect]) -> Iterator[Effect]:
    """The same as effects on files. Where git cannot list them, all protected paths there count as written."""
    for effect in effects:
        if not (isinstance(effect, Discard | GitStep) and effect.folder and (top := classes.repository(effect.folder))):
            continue
        for work in (effect.what,) if isinstance(effect, Discard) else effect.takes:
            is_deleted = isinstance(effect, Discard) and work in ("untracked", "ignored")
            try:
                files = _files(work, effect.names, effect.folder, top) if _protected(classes, top) else []
            except GitUnavailable:
                files, is_deleted = [top], False
            for target in (Target(path) for file in files for path in _protected(classes, os.path.normpath(file))):
                origin = effect.origin
                yield Delete(target, recursive=True, origin=origin) if is_deleted else Write(target, origin=origin)


def _protected(classes: PathClasses, path: str) -> list[str]:
    """The path itself if it lies in a zone, and else the zones in it."""
    zones = [zone.path for zone in classes.zones_near(path)]
    if any(classes.paths.contains(zone, path) for zone in zones):
        return [path]
    return [zone for zone in zones if classes.paths.contains(path, zone) and os.path.lexists(zone)]


def _files(work: GitWork, pathspecs: Sequence[str], folder: str, top: str) -> list[str]:
    git = Git(folder)
    match work:
        case "untracked" | "ignored":
            names = git.untracked(*(pathspecs or [":/"]), ignored=work == "ignored")
            return [os.path.join(folder, name) for name in names]
        case "unstaged":
            return [os.path.join(top, name) for name in git.unstaged(*pathspecs)]
        case "uncommitted":
            return [os.path.join(top, name) for name in git.uncommitted(*pathspecs)]
        case _:
            return []
