"""Picking command lines by their words. The person's own rules and the built-in ones are written in this form."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from handrail.effects.verbs import LOOKS, RUNS

_DECORATION = re.compile(r"\.(exe|cmd|bat|com|ps1)$")
_VERSIONED = re.compile(r"(python|pypy|pip|node|perl|ruby|php|bash|pwsh)w?-?[\d.]*t?|(mkfs|newfs)[._]\w+")


def bare_name(program: str) -> str:
    """As effects know it: in lower case, and with no folder, Windows extension or version."""
    name = _DECORATION.sub("", re.split(r"[\\/]", program)[-1].lower())
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] or versioned[2] if versioned else name


@dataclass(frozen=True, slots=True)
class CommandPattern:
    """Each word may hold `*` and `?`, and alternatives joined by `|`."""

    program: str
    words: Sequence[str] = ()
    """What the arguments must include, in this order."""
    subcommands: Sequence[Sequence[str]] = ()
    """What the operands must start with, one of them. An option among these words may stand anywhere."""
    unless: Sequence[str] = ()
    """Arguments that cancel the match."""

    @classmethod
    def of(cls, command: str, subcommands: Sequence[str] = (), unless: str = "") -> "CommandPattern":
        program, *words = shlex.split(command)
        return cls(
            "|".join(map(bare_name, program.split("|"))),
            words,
            [subcommand.split() for subcommand in subcommands],
            unless.split(),
        )

    def match(self, argv: Sequence[str]) -> list[str] | None:
        """The arguments that matched, or None."""
        if not (argv and _fits(argv[0], self.program)):
            return None
        args, remaining = argv[1:], iter(argv[1:])
        found = [next((argument for argument in remaining if _fits(argument, word)), None) for word in self.words]
        if None in found or any(_fits(argument, word) for word in self.unless for argument in args):
            return None
        starts = (_subcommand(words, args) for words in self.subcommands or [()])
        return next(([*start, *filter(None, found)] for start in starts if start is not None), None)


def _fits(argument: str, word: str) -> bool:
    """`--force` also stands for `--force=true`."""
    name, _, value = argument.partition("=")
    spellings = (argument, name) if name.startswith("-") and value not in ("", "false") else (argument,)
    return argument == word or any(fnmatchcase(text, choice) for choice in word.split("|") for text in spellings)


def _subcommand(words: Sequence[str], args: Sequence[str]) -> list[str] | None:
    options = [word for word in words if word.startswith("-")]
    given = [next((argument for argument in args if _fits(argument, option)), "") for option in options]
    found = _operands([word for word in words if word not in options], args) if all(given) else None
    return None if found is None else [*found, *(option.partition("=")[0] for option in given)]


def _operands(wanted: Sequence[str], args: Sequence[str]) -> list[str] | None:
    """The first operands, if they are the wanted ones."""
    if not wanted:
        return []
    for index, (before, argument) in enumerate(zip(["", *args], args, strict=False)):
        if argument.startswith("-"):
            continue
        if _fits(argument, wanted[0]) and (rest := _operands(wanted[1:], args[index + 1 :])) is not None:
            return [argument, *rest]
        # A word after an option may be its value, as in `--context prod`.
        if not before.startswith("-") or "=" in before or argument in LOOKS or argument in RUNS:
            break
    return None
