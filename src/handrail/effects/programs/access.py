"""Permissions, owners, accounts and keys."""

import re
from collections.abc import Sequence

from handrail.core.effects import Selection
from handrail.effects.programs.command import Command
from handrail.effects.programs.table import program
from handrail.effects.values import Value, concat, spelling

_OPEN_TO_ALL = re.compile(r"[0-7]?777|(.*,)?(a|ugo|go|o)[+=]rw[xX](,.*)?")
_LOCKED = re.compile(r"0+|(a|ugo)?-rwx|(a|ugo)=|0?666|(a|o|go|ugo)\+r?w")


def change_attributes(command: Command, paths: Sequence[Value], *, recursive: bool) -> None:
    process = command.process
    for path in paths:
        whole = recursive and process.is_folder(path)
        process.write(process.entries(path, Selection()) if whole else path, "attributes")


@program("chmod", style="raw")
def chmod(command: Command) -> None:
    # A mode such as `-x` looks like an option.
    flags = [word for word in map(spelling, command.words) if re.fullmatch(r"-[RcfvhHLP]+|--.*", word)]
    words = [word for word in command.words if spelling(word) not in flags]
    recursive = any(re.fullmatch(r"-\w*R\w*|--rec\w*", flag) for flag in flags)
    if "--help" in flags or not words:
        return
    mode = "" if any(flag.startswith("--ref") for flag in flags) else spelling(words.pop(0))
    if _OPEN_TO_ALL.fullmatch(mode) or (recursive and _LOCKED.fullmatch(mode)):
        command.process.external("permission-mutation", f"chmod {'-R ' if recursive else ''}{mode}")
    change_attributes(command, words, recursive=recursive)


@program("chown chgrp", "-R|--recursive --reference= --from=")
def chown(command: Command) -> None:
    if command.has("-R"):
        command.process.external("permission-mutation", f"{command.name} -R {command.word(0)}")
    change_attributes(command, command.operands[not command.has("--reference") :], recursive=command.has("-R"))


@program("chattr chflags", style="raw")
def chattr(command: Command) -> None:
    paths = [word for word in command.words if not spelling(word).startswith(("+", "-", "="))]
    change_attributes(command, paths[command.name == "chflags" :], recursive="-R" in command.words)


@program("setfacl", "-m|--modify|-x|--remove|--set|-M|-X= -R|--recursive")
def setfacl(command: Command) -> None:
    if not command.has("--test"):
        command.process.external("permission-mutation", "setfacl")
        change_attributes(command, command.operands, recursive=command.has("-R"))


@program("ssh-keygen", "-f= -t= -b= -C= -N= -P= -R= -F= -E= -m= -a= -O= -I= -s= -n= -V= -Y= -Z=", "exact")
def ssh_keygen(command: Command) -> None:
    process = command.process
    if command.has("-y", "-l", "-F", "-e", "-i", "-B", "-L", "-Q", "-Y", "-s", "-R", "-H", "-A"):
        return
    name = command.text("-t").replace("-", "_") or "ed25519"
    key = command.value("-f", process.paths.join(process.places.user_home, ".ssh", f"id_{name}"))
    if command.has("-p", "-c"):
        process.write(key, "edit")
    else:
        process.write(key)
        process.write(concat(key, ".pub"))


@program("openssl", style="raw")
def openssl(command: Command) -> None:
    inner = command.subcommand("-in= -out= -keyout=", "words")
    for file in inner.values("-out", "-keyout"):
        command.process.write(file)
    prints_key = command.word(0) in ("rsa", "pkey", "ec", "base64") and not inner.has("-out", "-pubout")
    if prints_key and (inner.has("-text") or not inner.has("-noout")):
        command.process.read(inner.value("-in"))
