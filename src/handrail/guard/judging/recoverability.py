"""Whether a path in the workspace can be recovered: could a tool make it again, or git bring it back?"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from itertools import chain

from handrail.core.effects import Selection
from handrail.guard import regenerable
from handrail.guard.git import Git, GitUnavailable
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.walking import entries, selected

_PATHS_PER_QUESTION = 200


class Recoverability:
    """Answers for one call. Paths are put to git in batches, since each question starts a process."""

    def __init__(self, classes: PathClasses, checkpointed: Callable[[str], bool]) -> None:
        self.checkpointed = cache(checkpointed)
        self._classes = classes
        self._paths = classes.paths
        self._ignored: dict[str, bool] = {}

    def disposable(self, paths: Collection[str]) -> set[str]:
        """Those that a tool can make again."""
        certain = {path for path in paths if self._made_by_tool(path)}
        # Git does not report a folder as ignored if it holds a tracked file.
        ignored = self.ignored([path for path in paths if path in certain or self._looks_made(path)])
        output = {path for path in ignored - certain if not self._holds_treasure(path)}
        return output | (certain - self._tracked(certain - ignored))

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

    def _made_by_tool(self, path: str) -> bool:
        name = self._paths.name(path)
        litter = regenerable.TOOL_FILES.match(name) or (regenerable.LEFTOVERS.match(name) and self.checkpointed(path))
        if litter and not os.path.isdir(path):
            return True
        return any(
            regenerable.TOOL_FOLDERS.match(name)
            or regenerable.marked_by_tool(folder)
            or (regenerable.OUTPUT_FOLDERS.match(name) and regenerable.built_by_neighbour(folder))
            for folder, name in self._lineage(path)
        )

    def _looks_made(self, path: str) -> bool:
        """Whether it is regenerable, provided that git ignores it."""
        if os.path.isfile(path) and regenerable.looks_built(path):
            return True
        return any(regenerable.OUTPUT_FOLDERS.match(name) for _, name in self._lineage(path))

    def _holds_treasure(self, path: str) -> bool:
        """Folders such as `tmp` and `vendor` are also where people park a database, a key or a repository."""
        inside: Iterable[str] = (entry.path for entry in entries(path))
        if any(regenerable.PARKING_FOLDERS.match(name) for _, name in self._lineage(path)):
            inside = selected(self._paths, path, Selection(), whole=False, prune=regenerable.TOOL_FOLDERS.match)
        return any(
            regenerable.PRECIOUS_FILES.match(self._paths.name(entry)) or ".git" in self._paths.names_below(path, entry)
            for entry in chain([path], inside)
        )
