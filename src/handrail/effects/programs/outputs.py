"""Formatters and converters: programs that are harmless until they are pointed at the wrong file."""

import re

from handrail.effects.programs.command import Command
from handrail.effects.programs.table import program
from handrail.effects.values import spelling

_REWRITES_UNLESS_TOLD = "--check --check-only --diff --dry-run --verify-no-changes --list-different"
_REWRITES_IF_TOLD = "--write --fix --in-place --inplace --apply --autocorrect -w -i"


def _edit_existing(command: Command) -> None:
    for operand in command.operands:
        if command.process.exists(operand):
            command.process.write(operand, "edit")


@program("black isort rustfmt", "--config= --settings-path|--sp=", "exact")
def formatter(command: Command) -> None:
    if not command.has(*_REWRITES_UNLESS_TOLD.split()):
        _edit_existing(command)


@program(
    "prettier eslint stylelint biome gofmt goimports shfmt clang-format autopep8 yapf autoflake rubocop markdownlint",
    "-c|--config= --ignore-path=",
    "exact",
)
def formatter_on_request(command: Command) -> None:
    if command.has(*_REWRITES_IF_TOLD.split()):
        _edit_existing(command)


@program("mogrify optipng jpegoptim strip", style="words")
def rewriter(command: Command) -> None:
    _edit_existing(command)


@program("fdupes jdupes", "-d|--delete -L|--link-hard", "exact")
def deduplicator(command: Command) -> None:
    if command.has("-d", "-L"):
        _edit_existing(command)


@program("ffmpeg convert magick sox qpdf pdfunite", "-i=", "words")
def converter(command: Command) -> None:
    """The last word is the output. Without `-y`, ffmpeg refuses to replace it."""
    last = command.words[-1] if len(command.words) > 1 else ""
    if re.search(r"\.\w+$", spelling(last)) and last not in command.values("-i") and command.word(0) != "identify":
        command.process.write(last, "create" if command.name == "ffmpeg" and not command.has("-y") else "edit")
