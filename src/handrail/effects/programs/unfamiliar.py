"""What can be told about a program that has no model, from the grammar that command lines share."""

import re
from collections.abc import Iterator, Sequence

from handrail.core.effects import Selection
from handrail.effects.dialects import extension
from handrail.effects.payloads import ACTION_KEYS, hazard_in_payload
from handrail.effects.programs.code import run_file
from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import nearest
from handrail.effects.programs.rules import apply_rules, subject
from handrail.effects.sql import destroys_data
from handrail.effects.values import Entries, Value, spelling, text_of
from handrail.effects.verbs import (
    DESTROYS,
    LOOKS,
    MAKES,
    MILD,
    RUNS,
    empties_a_database,
    hazard_in,
    hazard_of,
    leading_verb,
    names_stored_data,
    vocabulary,
    words_of,
)

_OUTPUT_OPTIONS = "-o|--output|--out|--outfile|--out-file|--output-file|--output-path|-out="
_PROSE_OPTIONS = "-m|--message|--title|--description|--body|--prompt|--name="
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*(\.[a-z_]*(delete|destroy|drop|purge|remove)\w*)?")
_SWITCH = re.compile(r"-[yqv]|--(force|yes|recursive|verbose|quiet|json|debug|silent|insecure|non?-[\w-]+)")
_FORCES = ("--force", "-f", "--all", "--purge", "--cascade", "--confirm", "--hard")
_STRONG_VERBS = vocabulary("delete destroy purge wipe erase shred")
_MOST_SUBCOMMANDS = 5
_TAKE_TEXT = vocabulary("""
    ack ag apropos cscope ctags figlet hash jest locate logger man mocha notify-send pydoc pytest say tldr type vitest
    whatis whereis ava cucumber behave rspec phpunit nose tox nox code vim nano open claude codex gemini
""")
_MANIFESTS = "package.json pyproject.toml Cargo.toml go.mod Gemfile composer.json pubspec.yaml deno.json gleam.toml"
_RUNTIMES = {
    "go": "go",
    "cs": "dotnet",
    "csx": "dotnet-script",
    "fsx": "dotnet",
    "java": "java",
    "kts": "kotlin",
    "exs": "elixir",
    "swift": "swift",
    "groovy": "groovy",
    "scala": "scala",
    "dart": "dart",
    "cr": "crystal",
    "rb": "ruby",
    "php": "php",
    "rs": "rust-script",
    "clj": "bb",
}
_ADMITS_LOSS = re.compile(r"--(?!no-)[\w-]*(data-?loss|destructive|really-mean|i-know-what|skip-final-snapshot)[\w-]*")
"""A program that wants such a switch knows that something will be lost."""
_IN_PLACE = re.compile(r"--?(in-?place|overwrite[_-]original\w*|write|fix)")
_COMMAND_LINE = re.compile(r"[a-z][\w.-]*( [a-z-]+)? -\S")
"""Prose has no option in its second or third word."""
_PRODUCTION = re.compile(r"(--|--[\w-]+=)?prod(uction)?")
_CONSOLES = vocabulary("nsupdate socat nc ncat telnet zkcli zkcli.sh hbase ftp lftp")
"""They take a service's own commands on their input."""
_SPEAKS_SQL = re.compile(r"(?i)sql(?!fluff|fmt|format|c\b)|db\b|query|exec")


def replace_outputs(command: Command) -> None:
    """Whatever the program, a file that exists will be written if it is the output, or is to be changed in place."""
    process, command = command.process, command.parse(_OUTPUT_OPTIONS, "words")
    for output in filter(process.is_file, command.values("-o")):
        process.write(output, "edit")
    words = [*map(spelling, command.words)]
    if any(map(_IN_PLACE.fullmatch, words)) and not command.dry_run:
        for before, word in zip(["", *words], command.words, strict=False):
            is_operand = before == "-r" or _IN_PLACE.fullmatch(before) or not _is_value(spelling(word), before)
            if is_operand and process.exists(word):
                process.write(word, "edit")


def judge_words(command: Command) -> None:
    """By what is known of the program's words, or else by what they say."""
    if apply_rules(command) or command.name in _TAKE_TEXT or command.name in LOOKS:
        return
    command = command.parse("", "words")
    if command.has("--plan", "--preview", "--check", "--noop", "--simulate", "--list"):
        return
    path = list(_subcommands(command))
    if _announces_harm(command, [name for _, name in path]):
        return
    for depth, (position, name) in enumerate(path):
        verb = leading_verb(words_of(name))
        ahead = "".join(following for _, following in path[depth + 1 : depth + 2])
        if name == "trash" and leading_verb([ahead]):
            continue
        if verb in LOOKS or verb in MAKES:
            if verb in MILD:
                _destroy(command, verb, [name for _, name in path[: depth + 1]], command.words[position + 1 :])
            elif verb == "init" and command.has("--force") and names_stored_data(name):
                command.process.external("database-destruction", subject(command, [name, "--force"]))
            # In `log delete` and `store purge`, the first word is a noun.
            if leading_verb([*words_of(name), ahead]) == verb:
                _empty_scaffolded_folder(command, [name for _, name in path[: depth + 1]])
                return
        elif (
            verb and _destroy(command, verb, [name for _, name in path[: depth + 1]], command.words[position + 1 :])
        ) or (name in RUNS and _run_inner(command, command.words[position + 1 :], is_far=name in ("ssh", "shell"))):
            return
    _empty_scaffolded_folder(command, [])
    _run_command_lines(command)
    _judge_rest(command, [name for _, name in path])


def _announces_harm(command: Command, path: list[str]) -> bool:
    """Whatever its verb, a command may say that it loses data, or that it replaces what is in production."""
    if admitted := [name for name, value in command.options if value != "false" and _ADMITS_LOSS.fullmatch(name)]:
        command.process.external("remote-delete", subject(command, [*path[:2], admitted[0]]))
        return True
    verbs = [word for name in (command.name, *path[:2]) for word in words_of(name)]
    words = [*map(spelling, command.words), *verbs]
    if deploys := "deploy" in verbs and leading_verb(verbs) not in LOOKS and any(map(_PRODUCTION.fullmatch, words)):
        command.process.external("publish", f"{command.name} deploy to production")
    return deploys


def _subcommands(command: Command) -> Iterator[tuple[int, str]]:
    """The bare words that lead to what the program does, with their places."""
    words, count = [spelling(word) for word in command.words[:40]], 0
    for position, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        if before.lstrip("-").lower() in ACTION_KEYS or before == "-X" or (before == "-m" and word in RUNS):
            yield position, word
        elif word.lstrip("-").partition("=")[0] in ACTION_KEYS and "=" in word:
            yield position, word.partition("=")[2]
        elif _SUBCOMMAND.fullmatch(word) and not _is_value(word, before) and (count := count + 1) <= _MOST_SUBCOMMANDS:
            yield position, word


def _is_value(word: str, before: str) -> bool:
    """A word after an option may be its value, as in `pytest -k destroy`, but hardly in `cmake -E rm`."""
    takes_one = before.startswith("-") and before != "--" and "=" not in before and not _SWITCH.fullmatch(before)
    return takes_one and word != "rm"


def _destroy(command: Command, verb: str, path: list[str], rest: Sequence[Value]) -> bool:
    """Record what the subcommand destroys, and tell whether its verb is one that does."""
    process = command.process
    objects = [word for word in rest if not spelling(word).startswith("-")]
    words = [word for name in path for word in words_of(name)]
    is_bare = words == [verb]
    # In `delete cluster a`, the noun follows.
    if (is_bare or verb not in DESTROYS) and _SUBCOMMAND.fullmatch(noun := spelling(rest[0]) if rest else ""):
        words += words_of(noun) if noun.isalpha() or len(words_of(noun)) == 1 else []
    if verb in ("unsubscribe", "detach", "cancel", "refund"):  # These often name their object in an option.
        words += [word for name, _ in command.options for word in words_of(name)]
    is_sweeping = command.has("--hard", "--force") or any(name.startswith("--all") for name, _ in command.options)
    if verb in ("reset", "clear", "empty", "unregister") and is_sweeping and not process.is_temporary("."):
        words.append("all")
    if verb in DESTROYS and is_bare and objects and all(isinstance(w, Entries) or process.exists(w) for w in objects):
        for target in objects:
            process.delete(target, recursive=True)
    elif is_bare and _is_about_dependencies(command, verb, objects):
        pass
    elif hazard := hazard_of(verb, [command.name, *words] if is_bare else words):
        process.external(hazard, subject(command, path))
    return verb in DESTROYS


def _is_about_dependencies(command: Command, verb: str, objects: Sequence[Value]) -> bool:
    """`remove left-pad` and `prune` are how package managers speak. `rm` is too, if a manifest names the package."""
    names = [spelling(word) for word in objects]
    if command.has(*_FORCES) or any("://" in name for name in names):
        return False
    if verb in ("remove", "prune"):
        return not (names[1:] and names[0].isalpha() and names_stored_data(names[0]))
    manifests = (nearest(command.process, name) for name in _MANIFESTS.split()) if verb == "rm" and names else ()
    listed = re.findall(r"[\w@/.-]+", "\n".join(command.process.content(path) or "" for path in manifests if path))
    return bool(listed) and set(names) <= set(listed)


def _run_inner(command: Command, words: Sequence[Value], *, is_far: bool) -> bool:
    """Follow the script or the known program that a subcommand such as `run` is given."""
    from handrail.effects.programs.elsewhere import Elsewhere
    from handrail.effects.programs.table import is_known

    if words and extension(spelling(words[0])) in _RUNTIMES:
        run_file(command, "other", words)
        return False
    inner = words[words.index("--") + 1 :] if "--" in words else words
    for index, word in enumerate(inner[:6]):
        program = spelling(word).partition(" ")[0]
        if is_known(program) and program not in LOOKS | MAKES | RUNS:
            argv = ["sh", "-c", word] if program != word else inner[index:]
            # After a name, as in `exec web1 rm`, the program runs in what is named.
            if is_far or index or (inner is not words and not spelling(words[0]).startswith("-")):
                Elsewhere("host").run(command, argv)
            else:
                command.run(argv)
            return True
    return False


def _run_command_lines(command: Command) -> None:
    """A program that is handed a whole command line most likely runs it, and on other machines, as `pssh` does."""
    for word in command.parse(_PROSE_OPTIONS, "words").operands:
        if _COMMAND_LINE.match(spelling(word)):
            _run_inner(command, [word], is_far=True)


def _empty_scaffolded_folder(command: Command, path: Sequence[str]) -> None:
    """Told to overwrite, a scaffolder first empties the folder that it is given."""
    creates = command.name.startswith("create-") or list(path) in (["create"], ["new"])
    if (
        creates
        and command.has("--overwrite", "--force", "-f")
        and "ignore" not in (*command.words, command.text("--overwrite"))
    ):
        for folder in filter(command.process.is_folder, command.operands[len(path) :][:1]):
            command.process.delete(
                command.process.entries(folder, Selection(deep=False, skip=(".git",))), recursive=True
            )


def _judge_rest(command: Command, path: list[str]) -> None:
    """With no verb among its subcommands, the program's own name, its options or what it is handed may have one."""
    process = command.process
    if command.operands and _RUNTIMES.get(extension(command.word(0))) == command.name:
        run_file(command, "other", command.operands)
    named = words_of(command.name)
    switches = [name for name, value in command.options if value != "false" and _is_destructive_switch(name)]
    verb = leading_verb(named)
    if named[1:] and (verb in DESTROYS - {"remove", "rm", "drop", "del", "prune"} or empties_a_database(command.name)):
        hazard, matched = hazard_of(verb, named), []
    elif command.operands and process.exists(last := command.operands[-1]) and (switches or _deletes_part(command)):
        process.write(last, "edit")
        return
    elif switches:
        hazard, matched = hazard_in(" ".join([switches[0], *path[:1]])), switches[:1]
    elif command.name in _CONSOLES:
        lines = spelling(text_of(command.stdin or [])).splitlines()[:100]
        hazard, matched = next(filter(None, (hazard_in(" ".join(line.split()[:3])) for line in lines)), None), []
    else:
        given = command.parse(_PROSE_OPTIONS, "words")
        texts = [
            spelling(word) for word in (*given.operands, *(value for name, value in given.options if name != "-m"))
        ]
        hazard, matched = next(filter(None, map(hazard_in_payload, texts)), None), path[:1]
        if _SPEAKS_SQL.search(" ".join([command.name, *path])):
            scripts = [process.content(text) or "" for text in texts if text.endswith(".sql")]
            if any(map(destroys_data, [*scripts, spelling(text_of(command.stdin or []))])):
                hazard = "database-destruction"
    if hazard:
        process.external(hazard, subject(command, matched))


def _is_destructive_switch(option: str) -> bool:
    """`--delete` or `-rm`. `--rm` and `--drop-console` are about what the run itself makes."""
    words = words_of(option)
    words = words[1:] if words[:1] == ["force"] else words
    if option in ("-rm", "-rmr", "--remove-all", "--reset-offsets"):
        return True
    if not words or words[0] != leading_verb(words):
        return False
    is_sweeping = words[0] in _STRONG_VERBS and (not words[1:] or names_stored_data(" ".join(words[1:])))
    return empties_a_database(option) or is_sweeping


def _deletes_part(command: Command) -> bool:
    """As with `--delete-duplicates`."""
    return any("".join(words_of(name)[:1]) in _STRONG_VERBS and value != "false" for name, value in command.options)
