"""What cmd and PowerShell have in common: a folder, an environment that ignores case, and branches."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from handrail.core.effects import Origin, Run
from handrail.effects.journal import Changes, Journal, meet
from handrail.effects.process import Process
from handrail.effects.values import Entries, Lines, Value, concat, either, options, spelling
from handrail.effects.windows.spelling import local_path, program_argument, standard_variables


class Jump(Exception):
    """Control leaves the statement, as for `exit`, `return` or `goto`."""

    def __init__(self, to: str) -> None:
        self.to = to


class Console:
    def __init__(self, process: Process) -> None:
        self.process = process
        process.env = standard_variables(process.places) | {name.upper(): value for name, value in process.env.items()}
        self.pushed = process.pushed
        self.stranded: Value | None = None
        """Where the shell still is if the current statement's change of folder fails."""
        self._disk_is_known = process.paths.windows == (os.name == "nt")
        self.journal = Journal()
        """Variables are set through it, so that `branch` can take them back."""

    # Branches

    def merge(self, values: list[Any]) -> Any:
        return either(values)

    def branch(self, ways: Iterable[Callable[[], object]]) -> None:
        """Follow each way from the same state, and go on with what any of them may leave."""
        start = self.process.cwd
        outcomes: list[tuple[Value, Changes]] = []
        jumps: list[Jump] = []
        goes_on = False
        for way in ways:
            self.journal.begin()
            try:
                way()
                goes_on = state_survives = True
            except Jump as jump:
                jumps.append(jump)
                state_survives = jump.to not in ("exit", "throw")
            changes = self.journal.undo()
            if state_survives:
                outcomes.append((self.process.cwd, changes))
            self.process.cwd = start
        self.process.cwd = either([cwd for cwd, _ in outcomes] or [start])
        for table, name, values in meet([changes for _, changes in outcomes]):
            self.journal.store(table, name, self.merge(values))
        if jumps and not goes_on:
            raise next((jump for jump in jumps if jump.to not in ("exit", "throw")), jumps[0])

    def maybe(self, way: Callable[[], object]) -> None:
        self.branch([way, lambda: None])

    # Folders and files

    def enter(self, folder: Value) -> None:
        start = self.process.cwd
        self.process.chdir(folder)
        reached = self.process.cwd
        if self._disk_is_known and isinstance(reached, str) and not self.process.disk.is_folder(reached):
            self.stranded = start

    def pop_folder(self) -> None:
        if self.pushed:
            self.process.cwd, self.stranded = self.pushed.pop(), None

    def end_statement(self) -> None:
        """Neither shell stops at a failed change of folder, so the next statement may run in the old one."""
        if self.stranded is not None:
            self.process.cwd, self.stranded = either([self.process.cwd, self.stranded]), None

    def local(self, path: Value) -> Value:
        return local_path(self.process.places, path)

    def matches(self, pattern: str) -> list[Value]:
        """What a wildcard finds. A leading dot hides nothing on Windows."""
        if isinstance(self.process.cwd, str) or self.process.paths.is_absolute(pattern):
            return self.process.glob(pattern, hidden=True)
        located = options(self.process.locate(pattern, follow=False))
        return [found for place in located for found in (self.matches(place) if isinstance(place, str) else [place])]

    def sibling(self, path: Value, name: Value) -> Value:
        """The path that a rename in place gives."""
        folder = self.parent(self.process.locate(path, follow=False))
        if isinstance(name, str):
            return self.process.destination(name, folder)
        return concat(folder, self.process.paths.sep, name)

    def parent(self, path: Value) -> Value:
        if isinstance(path, str):
            return self.process.paths.parent(path.rstrip("\\/") or path)
        return either(
            self.parent(choice) if isinstance(choice, str) else self.process.targets(choice)[0].path or choice
            for choice in options(path)
        )

    def landing(self, source: Value, destination: Value, *, several: bool = False) -> Value:
        """The path that a copied or moved item gets, whether `destination` is that path or a folder for it."""
        into = several or spelling(destination).endswith(("\\", "/", ".")) or self.process.is_folder(destination)
        return self.process.destination(source, destination) if into else destination

    # Commands

    @contextmanager
    def acting_as(self, argv: Sequence[str]) -> Iterator[None]:
        """Mark effects as those of one of the shell's own commands, or with no `argv` as the shell's."""
        outer = self.process.origin
        self.process.origin = Origin(tuple(argv), outer.script)
        try:
            if argv:
                self.process.emit(Run(tuple(argv)))
            yield
        finally:
            self.process.origin = outer

    def start(self, argv: Sequence[Value], stdin: Lines | None = None) -> Lines:
        """Run an external program."""
        program, *words = self.local(argv[0]), *argv[1:]
        name = self.process.paths.name(spelling(program)).lower().removesuffix(".exe")
        if name == "cmd":
            words = [self._by_variable(word) if isinstance(word, Entries) else word for word in words]
        elif name != "reg":
            words = [program_argument(self.process.places, word) for word in words]
        # The program may create folders out of sight, as `git clone` does.
        self._disk_is_known = False
        return self.process.run([program, *words], stdin)

    def _by_variable(self, value: Value) -> str:
        """Text that brings the value into a cmd line whole."""
        name = f"ENTRY_{self.process.trace.steps}"
        self.process.spend()
        self.process.env[name] = value
        return f"%{name}%"
