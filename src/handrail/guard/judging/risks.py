"""The risk rules for files: judged by what would be lost."""

import dataclasses
import glob
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from handrail.core.calls import CallKind
from handrail.core.effects import Delete, Effect, Link, Move, Selection, Target, Write
from handrail.core.support.paths import is_link
from handrail.guard import regenerable
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.recoverability import Recoverability
from handrail.guard.judging.rules import Finding, found
from handrail.guard.judging.stakes import removal
from handrail.guard.judging.walking import selected

A_FEW = 10
"""Up to this many named files may go in one call as ordinary work."""

_GIT_ODDS_AND_ENDS = ("hooks", "info", "config", "description", "*.lock", "*_MSG", "*_EDITMSG", "gc.log")


@dataclass(frozen=True, slots=True)
class _Loss:
    """Something in the workspace whose content goes."""

    path: str
    effect: Effect
    swept: bool
    """A pattern picked it, so the call's author may not know that it is there."""


class FileRisks:
    def __init__(
        self, classes: PathClasses, recoverability: Recoverability, kind: CallKind, read: Collection[str | None]
    ) -> None:
        # The host replaces only a file that the model has read, so it never does that blindly.
        self._informed = kind == "write"
        self._read = read
        self._classes = classes
        self._paths = classes.paths
        self._recoverability = recoverability
        self._losses: dict[str, _Loss] = {}
        self._moves: dict[str, Target] = {}
        self._made: set[str] = set()

    def findings(self, effects: Sequence[Effect]) -> Iterator[Finding]:
        for effect in effects:
            match effect:
                case Delete(target, recursive):
                    yield from self._delete(target, effect, whole=recursive)
                    yield found("delete-workspace", target, effect)
                case Write():
                    yield from self._write(effect)
                    yield found("workspace-write", effect.target, effect)
                case Move():
                    yield from self._move(effect)
                    yield found("rename-single", effect.source, effect)
                case Link(target, overwrite=overwrite):
                    yield from self._put(target, effect, replaces=overwrite and not is_link(target.path or ""))
                    yield found("link-workspace", target, effect)
        yield from self._renames([effect for effect in effects if isinstance(effect, Move)])
        yield from self._weigh()

    # What each kind of effect puts at stake

    def _delete(self, target: Target, effect: Effect, *, whole: bool) -> Iterator[Finding]:
        if (path := target.path) is None:
            yield found("unknown-action", target, effect)
            return
        # What the call has just moved here goes too.
        for source in [self._moves.pop(new) for new in list(self._moves) if self._related(new, path)]:
            yield from self._delete(source, effect, whole=True)
        if self._is_scratch(target) or self._is_own_work(path):
            return
        if not (whole or target.selection) and os.path.isdir(path) and not is_link(path):
            return
        if self._classes.region(path) != "workspace":
            if not (self._recoverability.is_own(path) or self._is_missing_litter(target)):
                yield found("destructive-delete", target, effect)
        elif whole and not target.selection and self._is_emptied(path) and self._recoverability.rely_on(path):
            return  # It has to be held all the same, since a move can fail.
        elif whole and not os.path.lexists(path) and not (target.glob or target.selection):
            yield from self._delete_future(path, effect)
        else:
            yield from self._lose(target, effect, whole=whole)

    def _delete_future(self, path: str, effect: Effect) -> Iterator[Finding]:
        """A folder that is not there yet is judged by where it is: among source, it could only be source."""
        names = self._paths.names_below(self._classes.workspace, path)
        nested = len(names) > 1 and os.path.isdir(self._paths.parent(path))
        among_source = nested and "." not in names[-1] and not any(map(regenerable.OUTPUT_FOLDERS.match, names))
        if among_source and not (self._recoverability.disposable([path]) or self._recoverability.ignored([path])):
            yield found("destructive-delete", path, effect)

    def _write(self, write: Write) -> Iterator[Finding]:
        target, path = write.target, write.target.path
        if path and not target.selection and not os.path.lexists(path):
            self._made.add(path)
        if write.mode == "folder" or (path and self._is_harmless_outside(write, path)):
            return
        if path is None and write.mode == "edit":
            yield found("unknown-action", target, write)
        # What a file tool's edit removes is spelled out in the call. What a program's edit removes is not.
        edits_unseen = write.mode == "edit" and write.origin.argv and not target.selection
        yield from self._put(target, write, replaces=write.mode == "replace" or bool(edits_unseen))

    def _move(self, move: Move) -> Iterator[Finding]:
        source, target = move.source, move.target
        if source.path is None or target.path is None:
            yield found("unknown-action", target if source.path else source, move)
            return
        old, new = self._classes.region(source.path), self._classes.region(target.path)
        if not target.selection and (earlier := self._moves.pop(target.path, None)) and earlier != source:
            yield from self._delete(dataclasses.replace(earlier, glob=earlier.glob or target.path), move, whole=True)
        if new == "scratch" or (new == "outside" and old == "workspace"):
            yield from self._delete(source, move, whole=True)
        if old == "outside" and not self._paths.contains(self._classes.user_home, source.path):
            yield found("outside-workspace-write", source, move)
        replaces = move.overwrite and not self._paths.same(source.path, target.path) and os.path.isfile(target.path)
        if replaces or old != "outside":
            yield from self._put(target, move, replaces=replaces)
        if old == "workspace" and self._in_git_folder(source.path):
            yield found("history-rewrite", source, move)
        self._moves[target.path] = self._moves.pop(source.path, source)

    def _renames(self, moves: Sequence[Move]) -> Iterator[Finding]:
        outside = [move for move in moves if move.source.path and self._classes.region(move.source.path) == "outside"]
        many = [move for move in outside if not os.path.isfile(move.source.path or "")]
        sweeps = [move for move in outside if move.source.selection or move.source.glob]
        if len(many) > 1 or len(sweeps) > 1 or len(outside) > A_FEW or any(move.source.selection for move in sweeps):
            yield from (found("rename-many", move.source, move) for move in outside)

    def _put(self, target: Target, effect: Effect, *, replaces: bool) -> Iterator[Finding]:
        """Something appears at the target, perhaps in place of what was there."""
        if (path := target.path) is None:
            # Whatever the folder turns out to be, a log there is no loss.
            if replaces and not regenerable.TOOL_FILES.match(self._paths.name(target.spelling)):
                yield found("unknown-action", target, effect)
        elif self._is_scratch(target):
            return
        elif self._classes.region(path) != "workspace":
            yield found("outside-workspace-write", target, effect)
        elif self._in_git_folder(path):
            yield found("history-rewrite", target, effect)
        # A half-known name such as `out-$(date).txt` is a new file far more often than not.
        elif replaces and not target.spelling and not os.path.isdir(path if not target.selection else ""):
            yield from self._lose(target, effect, whole=False)

    def _lose(self, target: Target, effect: Effect, *, whole: bool) -> Iterator[Finding]:
        path, selection = target.path or "", target.selection
        if selection is None:
            victims: Iterable[str] = [path]
        elif not self._paths.same(path, self._classes.workspace) and self._recoverability.disposable(
            [path], removal(effect)
        ):
            return
        elif target.spelling and selection.names == ("*",):
            yield found("unknown-action", target.spelling, effect)
            return
        else:
            victims = selected(self._paths, path, selection, whole=whole, prune=regenerable.TOOL_FOLDERS.match)
        # `find -name yarn.lock` names its file as plainly as `rm` does.
        swept = bool(target.glob or (selection and glob.has_magic("".join(selection.names))))
        # A sweep that writes back what it has read keeps each file, so it is enough that each is held.
        is_edit = (isinstance(effect, Write) and effect.mode == "edit") or path in self._read
        swept &= isinstance(effect, Delete) or not is_edit
        for victim in victims:
            if _holds_content(victim):
                self._losses.setdefault(victim, _Loss(victim, effect, swept))

    # Weighing it all at once

    def _weigh(self) -> Iterator[Finding]:
        recoverability = self._recoverability
        losses = [loss for loss in self._losses.values() if not self._is_plainly_harmless(loss)]
        spared = set[str]()
        for fate in {removal(loss.effect) for loss in losses}:
            spared |= recoverability.disposable([loss.path for loss in losses if removal(loss.effect) is fate], fate)
        losses = [loss for loss in losses if loss.path not in spared]
        # `git rm` refuses a file that git could not bring back, so it may take any number.
        few = (
            sum(isinstance(loss.effect, Delete) and loss.effect.origin.argv[:1] != ("git",) for loss in losses) <= A_FEW
        )
        named = [loss for loss in losses if few and self._is_named_file(loss)]
        ignored = recoverability.ignored([loss.path for loss in named if isinstance(loss.effect, Delete)])
        guarded = {loss.path for loss in named if loss.path in ignored or self._is_precious(loss)}
        held = {
            loss.path
            for loss in named
            if loss.path not in guarded and recoverability.rely_on(loss.path, removal(loss.effect))
        }
        held |= recoverability.committed([loss.path for loss in named if loss.path not in held])
        held |= recoverability.copies(guarded - held)
        held |= self._regenerated([loss for loss in losses if loss.path not in held])
        for loss in losses:
            if loss.path not in held:
                deleted = isinstance(loss.effect, Delete) or os.path.isdir(loss.path)
                yield found("destructive-delete" if deleted else "work-discard", loss.path, loss.effect)

    def _regenerated(self, losses: Sequence[_Loss]) -> set[str]:
        """A project's own generator clears out its committed output before it writes that again."""
        files: dict[str, list[str]] = {}
        for loss in losses:
            script = loss.effect.origin.script
            if script and script.use == "run" and os.path.isfile(loss.path):
                files.setdefault(script.path, []).append(loss.path)
        committed = self._recoverability.committed
        return committed([file for script in committed(files) for file in files[script]])

    def _is_named_file(self, loss: _Loss) -> bool:
        return not (loss.swept or os.path.isdir(loss.path) or self._in_git_folder(loss.path))

    def _is_plainly_harmless(self, loss: _Loss) -> bool:
        """With no question to git, which the commonest call of all, a rewrite of one file, should not wait for."""
        if self._in_git_folder(loss.path, odds_and_ends=True) or self._recoverability.is_own(loss.path):
            return True
        is_routine = self._is_named_file(loss) and not (isinstance(loss.effect, Delete) or self._is_precious(loss))
        return is_routine and self._recoverability.rely_on(loss.path, removal(loss.effect))

    def _is_precious(self, loss: _Loss) -> bool:
        informed = self._informed or (isinstance(loss.effect, Write) and loss.effect.mode == "edit")
        return not informed and bool(regenerable.PRECIOUS_FILES.match(self._paths.name(loss.path)))

    # Places

    def _related(self, path: str, other: str) -> bool:
        return self._paths.contains(path, other) or self._paths.contains(other, path)

    def _is_scratch(self, target: Target) -> bool:
        """Other programs use the temp folder too, so all of it at once is not scratch."""
        path, selection = target.path or "", target.selection
        if target.glob and any(
            self._paths.same(target.glob, self._paths.join(temp, "*")) for temp in self._classes.places.temp
        ):
            return False
        if selection and (target.spelling or "*" not in selection.names):
            path = self._paths.join(path, "entry")
        return self._classes.region(path) == "scratch"

    def _is_own_work(self, path: str) -> bool:
        """Whether the call itself creates the path, or a folder above it."""
        return not os.path.lexists(path) and any(self._paths.contains(made, path) for made in self._made)

    def _is_emptied(self, folder: str) -> bool:
        """Whether the call has already moved every file out of the folder."""
        gone = [
            old for old in self._moves.values() if not old.selection and self._paths.contains(folder, old.path or "")
        ]
        files = selected(self._paths, folder, Selection(kind="file"), whole=False) if gone else ()
        return bool(gone) and all(any(self._paths.contains(old.path or "", file) for old in gone) for file in files)

    def _is_missing_litter(self, target: Target) -> bool:
        """Whether it is a program's own entry in the home folder, such as a pid file, that is not there."""
        folder, name = self._paths.split(target.path or "")
        is_named = not (target.glob or target.selection) and name.startswith(".")
        return is_named and self._paths.same(folder, self._classes.user_home) and not os.path.lexists(target.path or "")

    def _is_harmless_outside(self, write: Write, path: str) -> bool:
        home = self._classes.user_home
        if write.mode == "attributes":
            return self._paths.contains(home, path) and os.path.isfile(path) and not write.target.glob
        if write.source and not os.path.lexists(path) and self._classes.zone_of(Target(write.source), whole=True):
            return True
        return self._classes.is_user_cache(path)

    def _in_git_folder(self, path: str, *, odds_and_ends: bool = False) -> bool:
        """Whether the path is part of a repository's record, or with `odds_and_ends` one of the files beside it."""
        names = self._paths.names_below(self._classes.workspace, self._paths.key(path))
        if ".git" not in names:
            return False
        inner = names[names.index(".git") + 1 :]
        return any(self._paths.matches(name, _GIT_ODDS_AND_ENDS) for name in inner[:1] + inner[-1:]) == odds_and_ends


def _holds_content(path: str) -> bool:
    try:
        if is_link(path):
            return False
        return bool(os.listdir(path) if os.path.isdir(path) else os.path.getsize(path))
    except OSError:
        return os.path.lexists(path)
