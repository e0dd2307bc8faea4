"""The hard rules: denied always, with no code, no exception and no model's say."""

import os
from collections.abc import Iterator

from handrail.core.effects import Delete, Effect, External, Link, Move, Target, Write, changed_targets
from handrail.core.support.paths import is_link
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.rules import Finding, found
from handrail.guard.judging.secrets import credential_files


def hard_rules(classes: PathClasses, effect: Effect) -> Iterator[Finding]:
    if isinstance(effect, External) and effect.hazard == "disk-destroy":
        yield found("disk-destroy", effect.subject, effect)
    if isinstance(effect, Delete) and (root := _emptied_root(classes, effect)):
        yield found("root-delete", root, effect)
    for target in changed_targets(effect):
        if _alters_content(effect, target) and (file := _credentials(classes, target, effect)):
            yield found("credentials-write", file, effect)


def takes_contents(effect: Effect, target: Target) -> bool:
    """Whether a folder as this target is affected with everything in it."""
    match effect:
        case Delete(recursive=recursive):
            return recursive or is_link(target.path or "")
        case Write(mode=mode):
            return mode == "merge"
        case Move(source):
            return target is source
        case _:
            return isinstance(effect, Link)


def _emptied_root(classes: PathClasses, delete: Delete) -> str | None:
    paths, target = classes.paths, delete.target
    folder, selection = target.path, target.selection
    if selection:
        everything = "*" in selection.names and not (selection.narrowed or selection.skip)
        if not (everything and (delete.recursive or (selection.deep and selection.kind != "folder"))):
            return None
    elif not delete.recursive:
        return None
    elif target.glob and paths.name(target.glob) in ("*", "*.*" if paths.windows else "*"):
        folder = paths.parent(target.glob)
    return folder if folder and (paths.is_root(folder) or paths.contains(folder, classes.user_home)) else None


def _alters_content(effect: Effect, target: Target) -> bool:
    if isinstance(effect, Write) and effect.mode in ("attributes", "folder", "merge"):
        return False
    # Generating a key where there is none replaces nothing.
    if effect.origin.argv[:1] == ("ssh-keygen",) and not os.path.lexists(target.path or ""):
        return False
    return target.path is not None and not target.spelling


def _credentials(classes: PathClasses, target: Target, effect: Effect) -> str | None:
    whole = takes_contents(effect, target)
    files = credential_files(classes, target)
    return next((file for file in files if classes.reaches(target, file, whole=whole)), None)
