"""What a prompt says about the files that a call would destroy: how many they are, and which undo would bring back."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from handrail.core.effects import Delete, Discard, Selection, Write
from handrail.core.language import Text
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.recoverability import Recoverability
from handrail.guard.judging.rules import Finding
from handrail.guard.judging.stakes import removal
from handrail.guard.judging.walking import TooManyEntries, selected
from handrail.guard.regenerable import TOOL_FOLDERS

LOSS_RULES = ("destructive-delete", "work-discard", "history-rewrite", "outside-workspace-write")

_ALL = Text(
    "That is {count} file(s). Undo could bring all of them back.", "共 {count} 个文件。撤销可以将它们全部恢复。"
)
_SOME = Text(
    "That is {count} file(s). Undo could not bring back {lost} of them, such as {example}.",
    "共 {count} 个文件。其中 {lost} 个无法通过撤销恢复，例如 {example}。",
)
_COUNTLESS = Text(
    "That is more than {count} files. Undo may not bring all of them back.", "超过 {count} 个文件。撤销未必能全部恢复。"
)


def doomed(classes: PathClasses, finding: Finding) -> list[str]:
    """The files and folders that the finding is about."""
    effect, subject = finding.effect, finding.subject
    if finding.rule.id not in LOSS_RULES or effect is None or not isinstance(subject, str):
        return []
    if isinstance(effect, Discard) and effect.what not in ("branch", "remote branch"):
        subject = os.path.normpath(os.path.join(classes.repository(effect.folder or "") or "", subject))
    elif isinstance(effect, Delete) and effect.target.selection and subject == str(effect.target):
        with suppress(TooManyEntries):
            return [*selected(classes.paths, effect.target.path or "", effect.target.selection, whole=effect.recursive)]
    elif finding.rule.id == "outside-workspace-write" and not (
        isinstance(effect, Write) and effect.mode in ("replace", "edit")
    ):
        return []
    return [subject] if os.path.isabs(subject) and os.path.lexists(subject) else []


def prospect(
    classes: PathClasses, recoverability: Recoverability, losses: Sequence[tuple[str, Finding]]
) -> Text | None:
    """What a tool can make again is not counted."""
    files: dict[str, bool] = {}
    is_remade = cache(lambda folder: classes.region(folder) == "workspace" and recoverability.is_in_tool_folder(folder))
    try:
        for top, finding in losses:
            assert finding.effect
            fate = removal(finding.effect)
            is_all_held = recoverability.is_held(top, fate)
            for file in _files(classes, top):
                if not is_remade(classes.paths.parent(file)) or file == top:
                    files[file] = is_all_held or (file != top and recoverability.is_held(file, fate))
    except TooManyEntries:
        return _COUNTLESS.format(count=len(files))
    if lost := [file for file, is_held in files.items() if not is_held]:
        return _SOME.format(count=len(files), lost=len(lost), example=lost[0])
    return _ALL.format(count=len(files)) if files else None


def _files(classes: PathClasses, top: str) -> Iterator[str]:
    if os.path.isdir(top) and not os.path.islink(top):
        yield from selected(classes.paths, top, Selection(), whole=False, prune=TOOL_FOLDERS.match)
    else:
        yield top
