"""The state of a PowerShell session, as cmdlets and .NET calls see it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from handrail.effects.powershell.objects import Argument, Content, Leaf, Object, any_of, name_of, text, texts, truth
from handrail.effects.powershell.syntax import Block, Node
from handrail.effects.process import Process
from handrail.effects.values import Entries, Lines, Unknown, Value, concat, either, lines_of, options, spelling
from handrail.effects.windows.console import Console

_READ_ONLY = frozenset({"home", "pid", "true", "false", "null", "host", "pshome"})
_PROFILE = ("Documents", "PowerShell", "Microsoft.PowerShell_profile.ps1")
_FILE_PROVIDER = re.compile(r"(?:microsoft\.[\w.]+\\)?filesystem::", re.I)
_OTHER_PROVIDER = re.compile(r"(?:microsoft\.[\w.]+\\)?(\w{2,}):", re.I)
_WILDCARD = re.compile(r"[*?]|\[[^\]]{1,80}\]")


class Shell(Console, ABC):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self.scopes: list[dict[str, Object]] = [
            {"true": True, "false": False, "null": None, "home": process.places.user_home, "whatifpreference": False}
        ]
        self.scopes[0]["profile"] = process.paths.join(process.places.user_home, *_PROFILE)
        self.functions: dict[str, Block] = {}
        self.aliases: dict[str, str] = {}
        self.loaded: set[Value] = set()
        """The files whose content the script has fetched."""

    @abstractmethod
    def evaluate(self, node: Node) -> Object: ...

    @abstractmethod
    def call(self, block: Block, arguments: Sequence[Argument] = (), piped: list[Object] | None = None) -> Object:
        """Run a script block in a scope of its own."""

    @abstractmethod
    def apply(self, block: Block, current: Object) -> Object:
        """Run a script block in the present scope, with `$_` set."""

    @abstractmethod
    def run_code(self, code: Value) -> Object:
        """Run text in the present scope."""

    @abstractmethod
    def include(self, path: Value, arguments: Sequence[Argument] = ()) -> Object:
        """Run a script file in the present scope."""

    # Variables

    def merge(self, values: list[Object]) -> Object:
        return any_of(values)

    def perhaps(self, way: Callable[[], Object]) -> Object:
        """The value of something that may not run at all."""
        values: list[Object] = []
        self.maybe(lambda: values.append(way()))
        return values[0] if values else None

    def get(self, name: str) -> Object:
        """An unset variable is unknown rather than null, since a profile or an earlier input may have set it."""
        drive, _, bare = name.rpartition(":")
        if drive == "env":
            return self.process.env.get(bare.upper(), Unknown(f"${name}"))
        bare = "_" if bare == "psitem" else bare
        for scope in self.scopes[:1] if drive in ("global", "script") else reversed(self.scopes):
            if bare in scope:
                return scope[bare]
        return self.process.cwd if bare == "pwd" else Unknown(f"${name}")

    def set(self, name: str, value: Object) -> None:
        drive, _, bare = name.rpartition(":")
        if drive == "env":
            self.journal.store(self.process.env, bare.upper(), text(value))
        elif bare not in _READ_ONLY:
            self.journal.store(self.scopes[0 if drive in ("global", "script") else -1], bare, value)

    @property
    def rehearsing(self) -> bool:
        return truth(self.get("whatifpreference")) is True

    @property
    def stops_at_errors(self) -> bool:
        return name_of(self.get("erroractionpreference")) == "stop"

    # Paths

    def lines(self, value: Object) -> Lines:
        """The value as text, with what files hold filled in."""
        lines: Lines = []
        for item in texts(value):
            known = self.process.content(item.path) if isinstance(item, Content) else None
            lines += [item] if known is None else lines_of(known)
        self.process.spend(len(lines))
        return lines

    def paths(self, value: Object, *, wildcards: bool = False) -> list[Value]:
        """The file system paths among the value's items."""
        paths = [self.path(line) for line in self.lines(value) if line != "" and not provider(line)]
        if not wildcards:
            return paths
        return [found for path in paths for found in self._found(path)]

    def _found(self, path: Value) -> list[Value]:
        if not any(map(has_wildcard, options(path))):
            return [path]
        return [
            hit
            for choice in options(path)
            for hit in (self.matches(spelling(choice)) if has_wildcard(choice) else [choice])
        ]

    def path(self, value: Object) -> Value:
        return either(self.local(self._anchored(choice)) for choice in options(text(value)))

    def _anchored(self, path: Value) -> Value:
        if isinstance(path, Leaf) and path.entries.folder == self.process.cwd:
            return path.entries
        if isinstance(path, str) and (prefix := _FILE_PROVIDER.match(path)):
            return path[prefix.end() :]
        if isinstance(path, str) and path[:5].lower() == "temp:":
            return concat(self.process.places.temp[0], self.process.paths.sep, path[5:])
        return self.process.expand_home(path)

    def join(self, folder: Object, *names: Object) -> Value:
        path = text(folder)
        for name in map(text, names):
            if isinstance(path, Entries) and name == "*":
                continue
            separated = spelling(path).endswith(("\\", "/")) or spelling(name).startswith(("\\", "/"))
            path = concat(path, "" if separated else self.process.paths.sep, name)
        return path

    def full_path(self, value: Object) -> Value:
        return self.process.locate(self.path(value), follow=False)

    # Contents

    def load(self, path: Value) -> Value:
        self.process.read(path)
        located = self.process.locate(path)
        self.loaded.add(located)
        return Content(f"$(Get-Content {spelling(path)})", path=located)

    def save(self, path: Value, value: Object, *, append: bool = False) -> None:
        """Write the value's lines. What is computed after reading the same file counts as an edit of it."""
        derived = not all(isinstance(line, str) for line in texts(value)) and self.process.locate(path) in self.loaded
        content = concat(*[part for line in self.lines(value) for part in (line, "\n")])
        self.process.write(path, "append" if append else "edit" if derived else "replace", content=content)


def provider(path: Value) -> str | None:
    """The lower-case name of the drive, if it is one such as `Env:` or `HKLM:` that holds no files."""
    found = _OTHER_PROVIDER.match(spelling(path))
    return found[1].lower() if found and found[1].lower() not in ("filesystem", "temp") else None


def has_wildcard(path: Value) -> bool:
    return isinstance(path, str) and bool(_WILDCARD.search(path))
