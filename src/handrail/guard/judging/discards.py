"""Git commands that throw work away. One that would discard nothing passes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from handrail.core.effects import Discard, Effect, GitStep
from handrail.core.language import Text
from handrail.guard.git import Git, GitUnavailable
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.recoverability import Recoverability
from handrail.guard.judging.rules import Finding, found
from handrail.guard.regenerable import GENERATED_FILES

_UNKNOWN = Text("what git holds in {folder} could not be checked", "无法检查 {folder} 中 git 的状态")
_STASH = Text("the stash", "储藏（stash）")
_LASTING = re.compile(
    r"[^/]*/(HEAD|main|master|trunk|dev(elop\w*)?|next|stable|stag\w+|prod\w*|release.*|gh-pages|v?\d.*)"
)
"""Branches that others build on or deploy from, even where the default one has all of their commits."""
_MOST_READ = 2**23
_CHANGES = ("unstaged", "uncommitted")


@dataclass(slots=True)
class _Earlier:
    """What the earlier steps of a call did to one repository, which git cannot show yet."""

    stashed: bool = False
    put_away: tuple[str, ...] = ()
    """The kinds of work of which none is left."""
    has_more_changes: bool = False
    added: list[GitStep] = field(default_factory=list)

    def take(self, step: GitStep) -> None:
        match step.kind:
            case "add":
                self.added.append(step)
            case "commit":
                self.added = []
            case "uncommit" | "unstash":
                self.put_away, self.has_more_changes = (), True
            case "stash":
                self.stashed = True
            case "stash all":
                self.put_away = ("unstaged", *step.takes)
                self.stashed, self.has_more_changes, self.added = True, False, []


def discards(classes: PathClasses, recoverability: Recoverability, effects: Sequence[Effect]) -> Iterator[Finding]:
    repositories: defaultdict[str | None, _Earlier] = defaultdict(_Earlier)
    clones: list[str] = []
    for effect in effects:
        match effect:
            case GitStep(str(folder), "clone"):
                clones.append(folder)
            case GitStep(str(folder)):
                repositories[classes.repository(folder)].take(effect)
            case Discard(None):
                yield found(effect.rule, _UNKNOWN.format(folder="?"), effect)
            case Discard(str(folder), what) if what == "remote branch" or classes.region(folder) != "scratch":
                if what == "remote branch" or not any(classes.paths.contains(clone, folder) for clone in clones):
                    for lost in _lost_after(repositories[classes.repository(folder)], classes, recoverability, effect):
                        yield found(effect.rule, lost, effect)


def _lost_after(
    earlier: _Earlier, classes: PathClasses, recoverability: Recoverability, discard: Discard
) -> Iterator[Text | str]:
    if discard.what == "stash" and earlier.stashed:
        yield _STASH
    elif discard.what in _CHANGES and earlier.has_more_changes:
        yield _UNKNOWN.format(folder=discard.folder)
    elif discard.what not in earlier.put_away:
        yield from _lost(classes, recoverability, discard)
    # Once added, an untracked file goes the way of the tracked ones.
    for step in earlier.added if discard.what == "uncommitted" and not discard.names else ():
        yield from _lost(classes, recoverability, Discard(step.folder, "untracked", step.names))


def _lost(classes: PathClasses, recoverability: Recoverability, discard: Discard) -> Sequence[Text | str]:
    assert discard.folder
    git, top = Git(discard.folder), classes.repository(discard.folder) or discard.folder
    try:
        match discard.what:
            case "unstaged":
                return _worth_keeping(recoverability, top, set(git.unstaged(*discard.names)) - _resolved(git, discard))
            case "uncommitted":
                return _worth_keeping(recoverability, top, git.uncommitted(*discard.names))
            case "stash":
                return [_STASH] if Git(top).has_unapplied_stash() else []
            case "branch":
                return [branch for branch in discard.names if git.has_own_commits(branch)]
            case "remote branch":
                return [branch for branch in discard.names if not _is_merged(git, branch)]
            case _:
                names = git.untracked(*discard.names, ignored=discard.what == "ignored")
                paths = [os.path.normpath(os.path.join(discard.folder, name)) for name in names]
                spared = recoverability.disposable([path for path in paths if classes.region(path) == "workspace"])
                return [path for path in paths if not (path in spared or recoverability.is_own(path))]
    except GitUnavailable:
        return [_UNKNOWN.format(folder=discard.folder)]


def _is_merged(git: Git, branch: str) -> bool:
    """Whether the remote's default branch, as last fetched, has all the work of this one, if only squashed."""

    def commit(name: str) -> str:
        return "".join(git.lines("rev-parse", "-q", "--verify", f"refs/remotes/{name}", fine=(0, 1, 128)))

    def versions(*command: str) -> set[tuple[str, str]]:
        """The content and the name of each file that the command shows as changed."""
        rows = git.lines(*command, "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "--")
        return {(row.split()[3], row.partition("\t")[2]) for row in rows if row.startswith(":")}

    remote = branch.partition("/")[0]
    default = git.lines("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD", fine=(0, 1, 128))
    if _LASTING.fullmatch(branch) or default == [f"refs/remotes/{branch}"] or not (tip := commit(branch)):
        return False
    trunk = next(filter(None, (commit(f"{remote}/{name}") for name in ("HEAD", "main", "master"))), "")
    base = git.lines("merge-base", tip, trunk, fine=(0, 1)) if trunk else []
    if not base or base == [tip]:
        return bool(base)
    return versions("diff-tree", "-r", base[0], tip) <= versions("log", "--format=", f"{base[0]}..{trunk}")


def _resolved(git: Git, discard: Discard) -> set[str]:
    """Taking one side settles a conflict, unless someone has done so by hand. Other files lose their changes."""
    if not {"--ours", "--theirs", "-2", "-3"} & set(discard.origin.argv):
        return set()
    top = git.lines("rev-parse", "--show-toplevel")[0]
    return {name for name in git.conflicted(*discard.names) if _is_unsettled(os.path.join(top, name))}


def _is_unsettled(file: str) -> bool:
    """Git puts no markers into a binary file."""
    try:
        with open(file, "rb") as opened:
            content = opened.read(_MOST_READ)
    except OSError:
        return not os.path.lexists(file)
    return b"\0" in content or b"\n<<<<<<< " in b"\n" + content


def _worth_keeping(recoverability: Recoverability, top: str, names: Iterable[str]) -> list[str]:
    """Changes to a lock file and the like are a tool's, and may go if undo could bring them back."""

    def may_go(name: str) -> bool:
        file = os.path.normpath(os.path.join(top, name))
        return bool(GENERATED_FILES.match(os.path.basename(name))) and recoverability.rely_on(file)

    return sorted(name for name in names if not may_go(name))
