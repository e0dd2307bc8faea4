"""Hazards that follow from a program's words alone. They are data, in the folder `knowledge`."""

import functools
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from handrail.core.effects import Hazard
from handrail.core.support.masking import SECRET_NAME
from handrail.effects.command_patterns import CommandPattern
from handrail.effects.programs.command import Command
from handrail.effects.values import spelling

_PLAIN_NAME = re.compile(r"[\w./:-]{1,60}")
_MOST_WORDS = 200


def entries() -> Iterator[dict[str, Any]]:
    """A rule has the `id` of its hazard. An exception has none: it stops `judge_words` from guessing one."""
    for file in sorted(Path(__file__).with_name("knowledge").glob("*.toml")):
        knowledge = tomllib.loads(file.read_text(encoding="utf-8"))
        yield from (*knowledge.get("exceptions", ()), *knowledge["rules"])


@functools.cache
def by_program() -> dict[str, list[tuple[CommandPattern, Hazard | None]]]:
    table = defaultdict(list)
    for entry in entries():
        pattern = CommandPattern.of(entry["command"], entry.get("subcommands", ()), entry.get("unless", ""))
        for name in pattern.program.split("|"):
            table[name].append((pattern, entry.get("id")))
    return dict(table)


def apply_rules(command: Command) -> bool:
    """Record the hazard of the first entry that fits, and tell whether the command is settled."""
    argv = [command.name, *(spelling(word)[:200] for word in command.words[:_MOST_WORDS])]
    if only_rehearses(command):
        return True
    for pattern, hazard in by_program().get(command.name, ()):
        if (matched := pattern.match(argv)) is not None:
            if hazard:
                command.process.external(hazard, subject(command, matched))
            return True
    return False


def only_rehearses(command: Command) -> bool:
    """Whether it asks for help or a dry run. `-h` with a value is a host."""
    parsed = command.parse("-h=", "words")
    asks_for_help = "help" in parsed.operands[:1] + parsed.operands[-1:] or "" in parsed.values("-h")
    return asks_for_help or parsed.dry_run or parsed.has("--help", "-help", "--dryRun", "--DryRun", "-WhatIf")


def subject(command: Command, matched: list[str]) -> str:
    """The subcommand and its object, unless that could be a credential."""
    words = [spelling(word) for word in command.words]
    shown = [command.name, *filter(_PLAIN_NAME.fullmatch, matched)]
    is_verb = bool(matched) and matched[-1] in words and not matched[-1].startswith("-")
    following = words[words.index(matched[-1]) + 1 :][:1] if is_verb else words[:1] if not matched else []
    if not re.search(rf"(?i){SECRET_NAME}|key|login|auth", " ".join(shown)):
        shown += [word for word in following if _PLAIN_NAME.fullmatch(word) and not word.startswith("-")]
    return " ".join(shown)
