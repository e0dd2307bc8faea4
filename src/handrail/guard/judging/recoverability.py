"""Whether a path can be recovered: could a tool make it again, or git or undo bring it back?"""

import copy
import filecmp
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from itertools import chain

from handrail.core.effects import Selection
from handrail.guard import regenerable
from handrail.guard.checkpoints import Fate, Kept
from handrail.guard.git import Git, GitUnavailable
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.walking import entries, selected

_PATHS_PER_QUESTION = 200


class Recoverability:
    """Answers for one call. Paths are put to git in batches, since each question starts a process."""

    def __init__(self, classes: PathClasses, would_hold: Callable[[str, Fate], bool], kept: Kept | None) -> None:
        self.kept = kept
        self.relied_on: dict[str, None] = {}
        """The paths that were let go because undo could bring them back."""
        self.needs_whole = False
        self._would_hold = cache(would_hold)
        self._is_mere_clone = cache(_is_mere_clone)
        self._classes = classes
        self._paths = classes.paths
        self._ignored: dict[str, bool] = {}

    def within(self, classes: PathClasses) -> "Recoverability":
        """For another work tree. What is relied on there counts for the same call."""
        other = copy.copy(self)
        other._classes = classes
        return other

    def is_held(self, path: str, fate: Fate) -> bool:
        return self.kept.holds(path) if self.kept else self._would_hold(path, fate)

    def rely_on(self, path: str, fate: Fate = Fate.UNLINKED) -> bool:
        """Whether the path is held. If so, the call may run only once it really is."""
        if is_held := self.is_held(path, fate):
            self.relied_on[path] = None
        return is_held

    def rely_on_workspace(self) -> bool:
        self.needs_whole = True
        return self.kept.is_whole if self.kept else self._would_hold(self._classes.workspace, Fate.UNLINKED)

    def is_own(self, path: str) -> bool:
        """Whether it is held, and has nothing in it but what this conversation made."""
        return bool(self.kept and self.kept.is_own(path) and self.rely_on(path))

    def is_installed(self, script: str) -> bool:
        """Whether it came with the system or a package."""
        if self._classes.region(script) == "workspace":
            return self.is_in_tool_folder(script)
        return not self._paths.contains(self._classes.user_home, script) and self._classes.region(script) == "outside"

    def disposable(self, paths: Collection[str], fate: Fate = Fate.UNLINKED) -> set[str]:
        """Those that a tool can make again, and those that look like output and are held in case they are not."""
        remade = set(filter(self.is_in_tool_folder, paths))
        certain = remade | set(filter(self._is_named_like_litter, paths))
        # Git does not report a folder as ignored if it holds a tracked file.
        ignored = self.ignored([path for path in paths if path in certain or self._looks_made(path)])
        output = {path for path in ignored - certain if not self._holds_precious(path)}
        output |= certain - self._tracked(certain - ignored)
        return {path for path in output if path in remade or not os.path.lexists(path) or self.rely_on(path, fate)}

    def copies(self, paths: Collection[str]) -> set[str]:
        """Those that equal a committed file beside them whose name starts the same, as `.env` may `.env.example`."""

        def twins(path: str) -> list[str]:
            siblings = (entry.path for entry in entries(self._paths.parent(path)))
            return [other for other in siblings if other != path and other.startswith(path) and _are_equal(path, other)]

        return {path for path in paths if self.committed(twins(path))}

    def ignored(self, paths: Collection[str]) -> set[str]:
        def ask(git: Git, names: dict[str, str]) -> Iterable[str]:
            # A pattern such as `build/` matches a folder that is not there yet only if the slash is given.
            spelled = {name if os.path.lexists(path) else f"{name}/": path for name, path in names.items()}
            return (spelled[name] for name in git.ignored(*spelled))

        new = [path for path in paths if path not in self._ignored]
        self._ignored |= dict.fromkeys(new, False) | dict.fromkeys(self._ask(new, ask), True)
        return {path for path in paths if self._ignored[path]}

    def committed(self, paths: Collection[str]) -> set[str]:
        """Those files whose present content git holds."""

        def ask(git: Git, names: dict[str, str]) -> Iterable[str]:
            specs = [f":(literal){name}" for name in names]
            return (names[name] for name in (set(git.watched(*specs)) - set(git.unstaged(*specs))) & names.keys())

        return self._ask(paths, ask)

    def _tracked(self, paths: Collection[str]) -> set[str]:
        """Those that are or hold tracked files. Where git cannot tell, it is assumed."""

        def ask(git: Git, names: dict[str, str]) -> Iterable[str]:
            try:
                tracked = git.tracked(*(f":(literal){name}" for name in names))
            except GitUnavailable:
                return (path for path in names.values() if not regenerable.TOOL_FOLDERS.match(self._paths.name(path)))
            holding = {name.rsplit("/", up)[0] for name in tracked for up in range(name.count("/") + 1)}
            return (names[name] for name in holding & names.keys())

        return self._ask(list(filter(os.path.lexists, paths)), ask)

    def _ask(self, paths: Collection[str], ask: Callable[[Git, dict[str, str]], Iterable[str]]) -> set[str]:
        by_repository: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for path in paths:
            if top := self._classes.repository(self._paths.parent(path)):
                by_repository[top].append(("/".join(self._paths.names_below(top, path)), path))
        answers: set[str] = set()
        for top, names in by_repository.items():
            for start in range(0, len(names), _PATHS_PER_QUESTION):
                with suppress(GitUnavailable):
                    answers.update(ask(Git(top), dict(names[start : start + _PATHS_PER_QUESTION])))
        return answers

    def _lineage(self, path: str) -> list[tuple[str, str]]:
        """The path and its folders up to the workspace, each with its name."""
        steps, folder = [], self._classes.workspace
        for name in self._paths.names_below(folder, path):
            folder = self._paths.join(folder, name)
            steps.append((folder, name))
        return steps

    def is_in_tool_folder(self, path: str) -> bool:
        lineage = self._lineage(path)
        return any(
            regenerable.TOOL_FOLDERS.match(name) or regenerable.marked_by_tool(folder) for folder, name in lineage
        )

    def _is_named_like_litter(self, path: str) -> bool:
        name = self._paths.name(path)
        if (regenerable.TOOL_FILES.match(name) or regenerable.LEFTOVERS.match(name)) and not os.path.isdir(path):
            return True
        return any(
            regenerable.OUTPUT_FOLDERS.match(name) and regenerable.built_by_neighbour(folder)
            for folder, name in self._lineage(path)
        )

    def _looks_made(self, path: str) -> bool:
        """Whether it is regenerable, provided that git ignores it."""
        if os.path.isfile(path) and regenerable.looks_built(path):
            return True
        return any(regenerable.OUTPUT_FOLDERS.match(name) for _, name in self._lineage(path))

    def _holds_precious(self, path: str) -> bool:
        """Folders such as `tmp` and `vendor` are also where people park a database, a key or a repository."""
        inside: Iterable[str] = (entry.path for entry in entries(path))
        if any(regenerable.PARKING_FOLDERS.match(name) for _, name in self._lineage(path)):
            inside = selected(self._paths, path, Selection(), whole=False, prune=regenerable.TOOL_FOLDERS.match)
        return any(self._is_precious(path, entry) for entry in chain([path], inside))

    def _is_precious(self, folder: str, entry: str) -> bool:
        names = self._paths.names_below(folder, entry)
        above = self._paths.join(folder, *names[: names.index(".git")]) if ".git" in names else None
        if above is None and not regenerable.PRECIOUS_FILES.match(self._paths.name(entry)):
            return False
        top = above or self._classes.repository(self._paths.parent(entry))
        return not (top and self._paths.contains(folder, top) and self._is_mere_clone(top))


def _is_mere_clone(top: str) -> bool:
    try:
        return Git(top).is_mere_clone()
    except GitUnavailable:
        return False


def _are_equal(one: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.isfile(one) and filecmp.cmp(one, other, shallow=False)
    return False
