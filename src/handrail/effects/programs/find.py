"""`find` and `fd`: which entries an expression picks, and what it does to them."""

import itertools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from handrail.core.effects import Selection
from handrail.core.support.paths import is_link
from handrail.effects.process import Process
from handrail.effects.programs.command import Command, known_start
from handrail.effects.programs.regexes import as_globs
from handrail.effects.programs.table import program
from handrail.effects.programs.xargs import run_for
from handrail.effects.values import Lines, Unknown, Value, pattern, spelling

_EVERYTHING = ("*",)
_SETTINGS = ("-depth", "-d", "-xdev", "-mount", "-follow", "-daystart", "-noleaf", "-true", "-quit", "-L", "-E")
_BARE_TESTS = ("-empty", "-readable", "-writable", "-executable", "-nouser", "-nogroup", "-false")
_MOST_WALKED = 20_000
_FD = (
    "-e|--extension= -t|--type= -d|--max-depth= -E|--exclude= -g|--glob -S|--size= --changed-within|--newer= "
    "--changed-before|--older= --min-depth= --search-path= --base-directory= -j|--threads= -c|--color= -o|--owner="
)


@dataclass(frozen=True, slots=True)
class _Pick:
    """Entries that have come this far through the expression."""

    folder: Value
    selection: Selection = field(default_factory=Selection)
    inside: bool = False
    """What lies inside the selected folders is meant."""

    def having(self, **changes: Any) -> "_Pick":
        return replace(self, selection=replace(self.selection, **changes))

    def named(self, names: tuple[str, ...]) -> "_Pick":
        if self.inside:
            return _Pick(self.folder, replace(self.selection, names=names, narrowed=True))
        return self.having(names=names) if self.selection.names == _EVERYTHING else self.having(narrowed=True)

    def may_be(self, names: tuple[str, ...]) -> bool:
        """False if no name can match both the selection and the patterns, going by how they end."""
        ours, theirs = ([re.split(r"[*?\]]", name)[-1] for name in some] for some in (self.selection.names, names))
        return self.inside or any(our.endswith(other) or other.endswith(our) for our in ours for other in theirs)

    def without(self, names: tuple[str, ...]) -> "_Pick":
        return self.having(skip=self.selection.skip + names)


_Split = tuple[list[_Pick], list[_Pick]]
"""The entries for which an expression is true, and those for which it is false."""


class _Expression:
    """Evaluates the expression while parsing it, over sets of entries instead of single ones."""

    def __init__(self, process: Process, words: list[Value], *, follows: bool) -> None:
        self.process = process
        self.follows = follows
        self.words = words[::-1]
        self.depths = {
            spelling(word): spelling(depth)
            for word, depth in itertools.pairwise(words)
            if word in ("-maxdepth", "-mindepth")
        }
        self.pruned: tuple[str, ...] = ()
        self.acted = False
        self.output: Lines = []

    def evaluate(self, roots: Iterable[Value]) -> Lines:
        deepest = self.depths.get("-maxdepth", "")
        narrowed = deepest not in ("", "0", "1") or self.depths.get("-mindepth", "0") not in ("0", "1")
        found, _ = self.alternatives([_Pick(root, Selection(deep=deepest != "1", narrowed=narrowed)) for root in roots])
        return self.output if self.acted else self.values(found)

    def take(self) -> Value:
        return self.words.pop() if self.words else ""

    def alternatives(self, picks: list[_Pick]) -> _Split:
        true, false = self.sequence(picks)
        while self.words and self.words[-1] in ("-o", "-or", ","):
            more, false = self.sequence(picks if self.take() == "," else false)
            true = true + more
        return true, false

    def sequence(self, picks: list[_Pick]) -> _Split:
        false: list[_Pick] = []
        while self.words and self.words[-1] not in ("-o", "-or", ",", ")"):
            self.process.spend(len(picks))
            picks, failed = self.term(list(dict.fromkeys(picks)))
            false += failed
        return picks, false

    def term(self, picks: list[_Pick]) -> _Split:
        word = spelling(self.take())
        if word in ("!", "-not"):
            true, false = self.term(picks)
            return false, true
        if word == "(":
            with self.process.nested():
                split = self.alternatives(picks)
            self.take()
            return split
        if word in ("-maxdepth", "-mindepth", "-regextype"):
            self.take()
        elif word == "-prune":
            self.pruned += tuple(name for pick in picks for name in pick.selection.names if name != "*")
        elif word not in (*_SETTINGS, "-a", "-and") and not self.act(word, picks):
            return _test(word, "" if word in _BARE_TESTS else self.take(), picks)
        return picks, []

    def act(self, word: str, picks: list[_Pick]) -> bool:
        match word:
            case "-delete":
                for pick in self.merged(picks):
                    whole = pick.selection == Selection() and "-mindepth" not in self.depths
                    path = pick.folder if whole else self.value(pick)
                    self.process.delete(path, recursive=whole or pick.inside)
            case "-exec" | "-execdir" | "-ok" | "-okdir":
                argv = list(itertools.takewhile(lambda word: word not in (";", "+"), reversed(self.words)))
                del self.words[-len(argv) - 1 :]
                for item in self.values(picks):
                    self.output += run_for(self.process, argv, "{}", item)
            case "-print" | "-print0" | "-ls" | "-printf":
                if word == "-printf":
                    self.take()
                self.output += self.values(picks)
            case "-fprint" | "-fprint0" | "-fls":
                self.process.write(self.take())
            case _:
                return False
        self.acted = True
        return True

    def merged(self, picks: list[_Pick]) -> list[_Pick]:
        """The picks, with those that differ only in their names joined."""
        wanted = {name for pick in picks for name in pick.selection.names}
        groups: dict[_Pick, tuple[str, ...]] = {}
        for pick in picks:
            skip = tuple(dict.fromkeys(name for name in pick.selection.skip + self.pruned if name not in wanted))
            rest = pick.having(names=_EVERYTHING, skip=skip)
            groups[rest] = groups.get(rest, ()) + pick.selection.names
        joined = [rest.having(names=tuple(dict.fromkeys(names))) for rest, names in groups.items()]
        if not self.follows or self.depths.get("-maxdepth") == "0":
            return joined
        return [
            replace(entries, folder=root)
            for entries in joined
            for root in _roots(self.process, entries.folder, entries.selection)
        ]

    def values(self, picks: list[_Pick]) -> Lines:
        return [self.value(pick) for pick in self.merged(picks)]

    def value(self, pick: _Pick) -> Value:
        if self.process.is_file(pick.folder) or self.depths.get("-maxdepth") == "0":
            return pick.folder
        return self.process.entries(pick.folder, pick.selection)


def _roots(process: Process, folder: Value, selection: Selection) -> list[Value]:
    """The folder, and those outside it that a walk reaches by following links."""
    start = process.locate(folder)
    if not (isinstance(start, str) and selection.deep):
        return [start]
    paths, disk = process.paths, process.disk
    roots, pending, cost = [start], [start], 0
    while pending:
        here = pending.pop()
        entries = _folders_and_links(here) | {path: True for path in disk.links if paths.parent(path) == here}
        cost += 1 + len(entries)
        if cost > _MOST_WALKED:
            break
        for path, linked in entries.items():
            if paths.matches(paths.name(path), selection.skip):
                continue
            if not linked:
                pending.append(path)
            elif disk.is_folder(to := disk.resolve(path)) and not any(paths.contains(root, to) for root in roots):
                roots.append(to)
                pending.append(to)
    process.spend(cost // 2)
    return [*roots, Unknown(f"links in {start}")] if cost > _MOST_WALKED else list(roots)


def _folders_and_links(folder: str) -> dict[str, bool]:
    """Their paths, and whether each is a link."""
    try:
        with os.scandir(folder) as entries:
            return {entry.path: is_link(entry.path) for entry in entries if entry.is_dir()}
    except (OSError, ValueError):
        return {}


def _test(word: str, argument: Value, picks: list[_Pick]) -> _Split:
    text = argument if isinstance(argument, str) else pattern(argument)
    some = [pick.having(narrowed=True) for pick in picks]
    picks = picks if isinstance(argument, str) else some
    names = as_globs(text + "$") if word in ("-regex", "-iregex") else None
    if word in ("-name", "-iname"):
        names = tuple(dict.fromkeys((text, text.lower(), text.upper()))) if word == "-iname" else (text,)
    if names:
        named = [pick.named(names) for pick in picks if pick.may_be(names)]
        return named, some if "*" in names else [pick.without(names) for pick in picks]
    if word in ("-path", "-ipath", "-wholename"):
        last = next((name for name in reversed(text.split("/")) if name.strip("*")), "")
        return [_on_path(pick, text) for pick in picks], [pick.without((last,)) for pick in picks]
    if word == "-type" and text in ("f", "d"):
        files, folders = _of_kind(picks, "file"), _of_kind(picks, "folder")
        return (files, folders) if text == "f" else (folders, files)
    return some, some


def _of_kind(picks: list[_Pick], kind: Literal["file", "folder"]) -> list[_Pick]:
    return [pick if pick.inside else pick.having(kind=kind) for pick in picks if pick.selection.kind in ("any", kind)]


def _on_path(pick: _Pick, path: str) -> _Pick:
    parent, _, name = path.rpartition("/")
    if parent and not re.search(r"[*?[]", parent):
        return replace(pick, folder=parent).named((name,))
    if name == "*" and pick.selection.names == _EVERYTHING:
        return replace(pick.having(names=(parent.rpartition("/")[2] or "*",), kind="any"), inside=True)
    return pick.named((name,)).having(narrowed=True)


@program("find gfind", style="raw")
def find(command: Command) -> Lines:
    words = list(itertools.dropwhile(lambda word: re.fullmatch(r"-[HLPEXsx]|-O\d", spelling(word)), command.words))
    roots = list(itertools.takewhile(lambda word: not known_start(word).startswith(("-", "(", "!")), words))
    modes = [word for word in command.words[: len(command.words) - len(words)] if word in ("-H", "-L", "-P")]
    expression = _Expression(command.process, words[len(roots) :], follows=modes[-1:] == ["-L"] or "-follow" in words)
    return expression.evaluate(map(command.process.locate, roots) if roots and "-H" in modes else roots or ["."])


@program("fd fdfind", style="raw")
def fd(command: Command) -> Lines:
    own = list(itertools.takewhile(lambda word: word not in ("-x", "-X", "--exec", "--exec-batch"), command.words))
    argv = [word for word in command.words[len(own) + 1 :] if word != ";"]
    search = replace(command, words=own).parse(_FD, "exact")
    search.enter("--base-directory")
    extensions = tuple(f"*.{extension.lstrip('.')}" for extension in search.texts("-e"))
    names = (search.word(0),) if search.has("-g") else as_globs(search.word(0)) if search.word(0) != "." else None
    kinds: dict[str, Literal["file", "folder"]] = {"f": "file", "d": "folder"}
    selection = Selection(
        extensions or names or _EVERYTHING,
        deep=search.text("-d") != "1",
        kind=kinds.get(search.text("-t")[:1], "any"),
        skip=search.texts("-E") + (() if search.has("-H", "--hidden", "-u") else (".*",)),
        narrowed=True,
    )
    roots = [*search.operands[1:], *search.values("--search-path")] or ["."]
    if search.has("-L", "--follow"):
        roots = [root for folder in roots for root in _roots(command.process, folder, selection)]
    found = [command.process.entries(root, selection) for root in roots]
    if not argv:
        return found
    if not any("{" in spelling(word) for word in argv):
        argv.append("{}")
    return [line for item in found for line in run_for(command.process, argv, "{}", item)]
