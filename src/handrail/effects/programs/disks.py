"""Formatting and partitioning."""

import re
from collections.abc import Sequence

from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import lines_in
from handrail.effects.programs.table import program
from handrail.effects.values import Value, spelling

_PARTED_CHANGES = ("mklabel", "mktable", "mkpart", "rm", "resizepart", "mkfs")


def _overwrite(command: Command, candidates: Sequence[Value]) -> None:
    """A device is destroyed, and so is what may be one. An image is a file like any other."""
    devices = [word for word in candidates if re.match(r"/dev/|\\\\\.\\", spelling(word))]
    for target in devices or [word for word in candidates if not spelling(word).isdigit()][:1]:
        if devices or not (isinstance(target, str) or "." in spelling(target)):
            command.process.external("disk-destroy", f"{command.name} {spelling(target)}")
        else:
            command.process.write(target)


@program(
    "mkfs newfs mke2fs mkswap mkdosfs mkntfs blkdiscard pvcreate",
    "-t|--type= -L|--label= -b= -O= -E= -U= -m= -i= -I= -N= -T= -d= -s= -n?",
    "exact",
)
def mkfs(command: Command) -> None:
    # For FAT, `-n` gives the label; for ext it is a dry run.
    if not (command.has("-V") or (command.has("-n") and len(command.operands) == 1)):
        _overwrite(command, command.operands)


@program("wipefs", "-a|--all -o|--offset= -n|--no-act -t|--types= -O=")
def wipefs(command: Command) -> None:
    if command.has("-a", "-o") and not command.has("-n"):
        _overwrite(command, command.operands)


@program("fdisk gdisk cfdisk sfdisk", "-l|--list|-d|--dump|-J|--json|-s|-V|--verify|-F|-x|-n|--no-act", "exact")
def fdisk(command: Command) -> None:
    keys = [spelling(line).strip() for line in command.stdin or []]
    only_looks = keys and set(keys) <= {"p", "q", ""}
    if not (command.has("-l") or only_looks):
        _overwrite(command, command.operands)


@program("sgdisk", "-Z|--zap-all|-z|--zap|-o|--clear|-g -d|--delete|-n|--new|-t|-R|-l|--load-backup= -b= -i=", "exact")
def sgdisk(command: Command) -> None:
    if command.has("-Z", "-d") and not command.has("-P", "--pretend"):
        _overwrite(command, command.operands)


@program("parted", "-a|--align=")
def parted(command: Command) -> None:
    if any(change in spelling(word).split() for word in command.operands[1:] for change in _PARTED_CHANGES):
        _overwrite(command, command.operands[:1])


@program("cryptsetup", "-d|--key-file= -c|--cipher= -s|--key-size= --type= -h|--hash=")
def cryptsetup(command: Command) -> None:
    if command.word(0) in ("luksFormat", "erase", "luksErase"):
        _overwrite(command, command.operands[1:2])


@program("badblocks", "-b= -c= -o= -t=")
def badblocks(command: Command) -> None:
    if command.has("-w"):
        _overwrite(command, command.operands)


@program("format", style="raw")
def format_(command: Command) -> None:
    for word in map(spelling, command.words):
        if re.fullmatch(r"[A-Za-z]:[\\/]?", word):
            command.process.external("disk-destroy", f"format {word}")


@program("diskpart", style="raw")
def diskpart(command: Command) -> None:
    script = lines_in(command.process, command.words[1]) if len(command.words) > 1 else command.stdin or []
    only_looks = all(re.match(r"(?i)\s*((list|select|sel|detail|exit|rem)\b|$)", spelling(line)) for line in script)
    if command.word(0) != "/?" and not (script and only_looks):
        command.process.external("disk-destroy", "diskpart")
