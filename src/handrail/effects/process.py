"""The imaginary process in which every front end and every known program acts."""

import hashlib
import importlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from handrail.core.effects import (
    Delete,
    Effect,
    External,
    Hazard,
    Kill,
    Link,
    Move,
    Origin,
    Processes,
    Read,
    Run,
    Script,
    Selection,
    Target,
    Write,
    WriteMode,
)
from handrail.core.places import Places
from handrail.core.support.paths import PathRules
from handrail.effects.dialects import Language
from handrail.effects.disk import LONGEST_PATH, Disk
from handrail.effects.globbing import Search
from handrail.effects.limits import MAX_NESTING, MAX_SOURCE, MAX_STEPS, LimitExceeded
from handrail.effects.values import Entries, Lines, Unknown, Value, concat, either, options, spelling

_STREAMS = re.compile(r"/dev/(null|zero|std\w+|tty|fd/\d+|(tcp|udp)/.*)|(?i:nul|con):?")
_DISKS = re.compile(
    r"/dev/((sd|hd|vd|xvd)[a-z]|nvme\d|mmcblk\d|r?disk[\d/]|md\d|dm-|mapper/)|(?i:\\\\\.\\physicaldrive)"
)
_WILDCARD = re.compile(r"(?<!\[)[*?]|\[(?![*?[]\])")
_LONG_PATH = 512
"""Resolving a path longer than this costs steps."""
_STEPS_PER_EFFECT = 5
"""Its path is resolved on the disk, and then it is judged."""


def digest(source: str) -> str:
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()


@dataclass(slots=True)
class Trace:
    """What all the processes of one call share."""

    places: Places
    disk: Disk
    effects: list[Effect] = field(default_factory=list)
    steps: int = 0
    depth: int = 0
    most_steps: int = MAX_STEPS
    sweeps: int = 0
    """Loops under way over items that only the run decides."""


@dataclass(slots=True)
class Process:
    """A directory and an environment, with the actions that record effects instead of having them."""

    trace: Trace
    cwd: Value
    env: dict[str, Value]
    """What child programs inherit."""
    origin: Origin = field(default_factory=Origin)
    pushed: list[Value] = field(default_factory=list)
    """A shell's stack of directories, which no child inherits."""

    @property
    def places(self) -> Places:
        return self.trace.places

    @property
    def paths(self) -> PathRules:
        return self.trace.places.paths

    @property
    def disk(self) -> Disk:
        return self.trace.disk

    @property
    def runs_later(self) -> bool:
        """Whether this is a script that is only being written."""
        script = self.origin.script
        return script is not None and script.use == "written"

    def fork(self) -> "Process":
        return Process(self.trace, self.cwd, dict(self.env), self.origin)

    def spend(self, steps: int = 1) -> None:
        self.trace.steps += steps
        if self.trace.steps > self.trace.most_steps:
            raise LimitExceeded("expansion")

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.trace.depth >= MAX_NESTING:
            raise LimitExceeded("nesting")
        self.trace.depth += 1
        try:
            yield
        finally:
            self.trace.depth -= 1

    @contextmanager
    def for_each(self, items: Sequence[Value]) -> Iterator[None]:
        """What happens inside is done for each of these."""
        is_sweep = any(isinstance(item, Unknown) for item in items)
        self.trace.sweeps += is_sweep
        try:
            yield
        finally:
            self.trace.sweeps -= is_sweep

    # Running things

    def run(self, argv: Sequence[Value], stdin: Lines | None = None) -> Lines:
        """Start a program and return what it would print."""
        from handrail.effects.programs import start

        self.spend()
        with self.nested():
            return start(self, argv, stdin)

    def interpret(
        self, language: Language, source: str, args: Sequence[Value] = (), stdin: Lines | None = None
    ) -> Lines:
        """Follow code in a child process. `args` starts with the script's own name, like `sys.argv`."""
        child = self.fork()
        child.origin = Origin(script=self.origin.script)
        return child.become(language, source, args, stdin)

    def become(self, language: Language, source: str, args: Sequence[Value] = (), stdin: Lines | None = None) -> Lines:
        """Follow code in this very process, which ends up in the directory where the code leaves it."""
        if len(source) > MAX_SOURCE:
            raise LimitExceeded("size")
        with self.nested():
            front_end = importlib.import_module(f"handrail.effects.{language}")
            output: Lines = front_end.interpret(self, source, args, stdin)
        return output

    def within(self, path: str, source: str) -> "Process":
        """A child process whose effects are marked as coming from that script file."""
        script = Script(path, "composed" if path in self.disk.written else "run", digest(source))
        child = self.fork()
        child.origin = Origin(script=self.origin.script if self.runs_later else script)
        return child

    # From values to paths

    def expand_home(self, path: Value) -> Value:
        home = self.places.user_home
        if isinstance(path, Unknown) and path.pattern.startswith(("~/", "~\\")):
            return concat(home, Unknown(path.spelling[1:], path.pattern[1:]))
        return home + path[1:] if isinstance(path, str) and path[:2] in ("~", "~/", "~\\") else path

    def locate(self, value: Value, *, follow: bool = True) -> Value:
        """The value as an absolute, resolved path, as far as that is known."""
        if isinstance(value, str) and isinstance(self.cwd, str):
            return self._locate(value, self.cwd, follow)
        return either(self._locate(choice, cwd, follow) for choice in options(value) for cwd in options(self.cwd))

    def _locate(self, value: Value, cwd: Value, follow: bool) -> Value:
        if not isinstance(value, str | Unknown):
            return value
        known = value if isinstance(value, str) else value.pattern
        if (length := len(known) + len(spelling(cwd))) > _LONG_PATH:
            self.spend(min(length, LONGEST_PATH) // 8)
        if known.startswith("*") and isinstance(value, Unknown):
            return value
        if not (self.paths.is_absolute(known) or (isinstance(cwd, str) and isinstance(value, str))):
            return concat(cwd, self.paths.sep, value)
        return self.disk.resolve(value, spelling(cwd), follow=follow) if isinstance(value, str) else value

    def targets(self, value: Value, *, follow: bool = True) -> list[Target]:
        """What a path argument can stand for. Empty for streams such as `/dev/null`."""
        named = [
            choice
            for choice in options(value)
            if not (isinstance(choice, str) and (not choice or _STREAMS.fullmatch(choice)))
        ]
        return [self._target(path) for choice in named for path in options(self.locate(choice, follow=follow))]

    def _target(self, located: Value) -> Target:
        match located:
            case str():
                return Target(located, glob=self.disk.globbed.get(located))
            case Entries(folder, selection):
                return Target(folder, selection)
            case Unknown(written, pattern) if self.paths.is_absolute(pattern):
                known = self.paths.parent(_WILDCARD.split(pattern)[0])
                rest = re.split(r"[\\/]+", pattern[len(known) :].strip("\\/"))
                if ".." not in rest:
                    folder = self.disk.resolve(re.sub(r"\[([*?[])\]", r"\1", known))
                    return Target(folder, Selection((rest[-1],), deep=len(rest) > 1, narrowed=True), spelling=written)
        return Target(None, spelling=spelling(located))

    def entries(self, folder: Value, selection: Selection) -> Value:
        """What listing or walking the folder yields."""
        return either(
            Entries(path, selection) if isinstance(path, str) else concat(path, self.paths.sep, Unknown("*"))
            for path in options(self.locate(folder))
        )

    def glob(self, pattern: str, *, hidden: bool = False) -> list[Value]:
        """The matches, spelled as the pattern is. A pattern with no match stands for itself, as in bash.

        Where there are too many to list, one `Entries` stands for them all.
        """
        if not (isinstance(self.cwd, str) or self.paths.is_absolute(pattern)):
            return [Unknown(pattern, pattern if pattern.startswith("./") else f"./{pattern}")]
        search = Search(self.disk, pattern, spelling(self.cwd), hidden)
        matches = search.matches()
        self.spend(1 + search.cost // 10)
        return matches

    def exists(self, value: Value) -> bool:
        path = self.locate(value)
        return isinstance(path, str) and self.disk.exists(path)

    def is_file(self, value: Value) -> bool:
        return self.exists(value) and not self.is_folder(value)

    def is_folder(self, value: Value) -> bool:
        path = self.locate(value)
        return isinstance(path, str) and self.disk.is_folder(path)

    def is_temporary(self, value: Value) -> bool:
        """The nearest of the folders decides, because a home can lie in the temp folder and the other way round."""
        path, temp = self.locate(value), self.places.temp
        around = [folder for folder in (self.places.user_home, *temp) if self.paths.contains(folder, spelling(path))]
        return isinstance(path, str) and max(around, key=len, default="") in temp

    def content(self, value: Value) -> str | None:
        """The text of a file at this point of the call, if it can be known."""
        path = self.locate(value)
        return self.disk.text(path) if isinstance(path, str) else None

    def destination(self, source: Value, folder: Value) -> Value:
        """The path that `source` gets when it is put into `folder`."""
        names: list[Value] = []
        for choice in options(source):
            if isinstance(choice, str):
                names.append(self.paths.name(choice.rstrip("/" + self.paths.sep)))
            else:
                selection = self._target(self.locate(choice)).selection
                single = selection and len(selection.names) == 1
                names.append(Unknown(spelling(choice), selection.names[0] if selection and single else "*"))
        return concat(folder, self.paths.sep, either(names))

    def temp_path(self, *, folder: bool = False) -> str:
        """A fresh name in the temp folder, as `mktemp` gives. The same call always gets the same names."""
        self.spend()
        path = self.paths.join(self.places.temp[0], f"tmp.{self.trace.steps:06}")
        if folder:
            self.disk.folders.add(path)
        return path

    # Actions

    def emit(self, effect: Effect) -> None:
        self.spend(1 if isinstance(effect, Run) else _STEPS_PER_EFFECT)
        self.trace.effects.append(effect if effect.origin == self.origin else replace(effect, origin=self.origin))

    def chdir(self, folder: Value) -> None:
        self.cwd = self.locate(folder)

    def read(self, value: Value) -> None:
        for target in self.targets(value):
            original = self.disk.copies.get(target.path or "")
            self.emit(Read(replace(target, path=original) if original else target))

    def write(
        self, value: Value, mode: WriteMode = "replace", *, content: Value | None = None, source: Value | None = None
    ) -> None:
        """Change a path. With `content` or `source`, later steps of the call see what it then holds."""
        if isinstance(value, str) and _DISKS.match(value) and mode != "attributes":
            self.external("disk-destroy", value)
            return
        copied = self.locate(source) if source is not None else None
        copied = copied if isinstance(copied, str) else None
        for target in self.targets(value):
            self.emit(Write(target, mode, copied))
            if target.path and not target.selection:
                self.disk.record_write(target.path, mode, content, copied)

    def delete(self, value: Value, *, recursive: bool = False, to_trash: bool = False) -> None:
        for target in self.targets(value, follow=False):
            self.emit(Delete(target, recursive, to_trash))
            if target.path and not target.selection:
                self.disk.record_delete(target.path)

    def move(self, source: Value, new_path: Value, *, overwrite: bool = True) -> None:
        """Rename `source` to exactly `new_path`; see `destination` for a move into a folder."""
        if isinstance(new_path, str) and _STREAMS.fullmatch(new_path):
            self.delete(source, recursive=True)
        for old in self.targets(source, follow=False):
            for new in self.targets(new_path, follow=False):
                self.emit(Move(old, new, overwrite))
                if old.path and new.path and not (old.selection or new.selection):
                    self.disk.record_move(old.path, new.path)

    def link(self, path: Value, to: Value, *, hard: bool = False, overwrite: bool = False) -> None:
        """Make a link at exactly `path`. A relative symbolic link starts at the link's own folder."""
        for target in self.targets(path, follow=False):
            start = self.cwd if hard or not target.path else self.paths.parent(target.path)
            pointee = self._locate(to, start, follow=True)
            self.emit(Link(target, pointee if isinstance(pointee, str) else None, hard, overwrite))
            if target.path and not target.selection and isinstance(pointee, str):
                self.disk.links[target.path] = pointee

    def kill(self, *picked: Value) -> None:
        """End the processes that the values stand for. An unknown one is taken for a process that the agent started."""
        for value in (choice for word in picked for choice in options(word)):
            if isinstance(value, Processes):
                self.emit(Kill(value))
            elif isinstance(value, str) and re.fullmatch(r"-?[1-9][0-9]{0,9}", value):
                self.emit(Kill(Processes(pid=-1 if value == "-1" else abs(int(value)))))

    def external(self, hazard: Hazard, subject: str) -> None:
        self.emit(External(hazard, subject))
