"""Copying and mirroring, here or between machines."""

import re
from collections.abc import Sequence

from handrail.core.effects import Selection
from handrail.effects.process import Process
from handrail.effects.programs.command import Command
from handrail.effects.programs.elsewhere import ONLY_COPY, SYSTEM_FOLDER
from handrail.effects.programs.files import copy
from handrail.effects.programs.inputs import lines_in
from handrail.effects.programs.table import program
from handrail.effects.values import Value, spelling

_RSYNC = (
    "-n|--dry-run|--list-only -e|--rsh= --exclude= --include= --exclude-from= --include-from= --files-from= "
    "-f|--filter= -r|--recursive|-a|--archive|-d|--dirs --rsync-path= --chmod= --chown= --bwlimit= --timeout= --port= "
    "--log-file= --link-dest= --compare-dest= --copy-dest= --backup-dir= --suffix= -T|--temp-dir= -B= --max-size= "
    "--min-size= --password-file= --partial-dir= --out-format= -M= --remove-source-files|--remove-sent-files "
    "--delete|--del|--delete-before|--delete-during|--delete-delay|--delete-after --delete-excluded"
)
_RCLONE = "-n|--dry-run --exclude= --include= --filter= --config= --transfers= --checkers= --min-age= --max-age="


def remote_host(process: Process, place: Value) -> str | None:
    """The host or the bucket in `user@host:path` or a URL. On Windows, one letter before a colon is a drive."""
    found = re.match(r"\w+://(?:[^/]*@)?([^/:]*)|(?:[^/\\:@]+@)?([^/\\:@]+):(?!\\)", spelling(place))
    is_drive = process.paths.windows and re.match(r"[A-Za-z]:", spelling(place))
    return found[1] or found[2] if found and not is_drive else None


def mirror(process: Process, folder: Value, kept: Sequence[str] = ()) -> None:
    """Delete whatever a folder holds that its source lacks."""
    skip = tuple(name for name in (pattern.rstrip("/*").rpartition("/")[2] for pattern in kept) if name)
    process.delete(process.entries(folder, Selection(skip=skip, narrowed=True)), recursive=True)


def _upload(command: Command, sources: Sequence[Value], host: str) -> None:
    for source in sources:
        if not remote_host(command.process, source):
            command.process.read(source)
    command.process.external("external-upload", f"{command.name} to {host}")


def _overwrite_there(command: Command, sources: Sequence[Value], target: Value, host: str) -> None:
    """Nothing holds what an upload replaces, so the machine's own files and its data are asked about."""
    path = spelling(target).partition(":")[2]
    names = [f"/{spelling(source)}" for source in sources] if path.endswith("/") else [path]
    if SYSTEM_FOLDER.match(path):
        command.process.external("system-change", f"{command.name} over {path} on {host}")
    elif any(ONLY_COPY.search(name) and not name.endswith((".sql", ".dump")) for name in names):
        command.process.external("remote-delete", f"{command.name} over {path} on {host}")


def _receive(process: Process, source: Value, target: Value, *, tree: bool, overwrite: bool = True) -> None:
    if remote_host(process, source):
        process.write(target, "create" if not overwrite else "merge" if tree else "replace")
    else:
        copy(process, source, target, tree=tree, overwrite=overwrite)


def _last_name(process: Process, source: Value) -> Value:
    return source.rpartition(":")[2] if isinstance(source, str) and remote_host(process, source) else source


@program("rsync", _RSYNC, "exact")
def rsync(command: Command) -> None:
    if command.has("-n") or len(command.operands) < 2:
        return
    process = command.process
    *sources, target = command.operands
    deletes = command.has("--delete", "--delete-excluded")
    if host := remote_host(process, target):
        _upload(command, sources, host)
        _overwrite_there(command, sources, target, host)
        if deletes:
            process.external("remote-delete", f"rsync --delete to {host}")
    for source in () if host else sources:
        is_file = _is_file(process, source)
        contents = re.search(r"(^|[/\\:])\.$|[/\\]$", spelling(source))
        renamed = is_file and len(sources) == 1 and not (process.is_folder(target) or spelling(target).endswith("/"))
        path = target if contents or renamed else process.destination(_last_name(process, source), target)
        if deletes and not is_file:
            mirror(process, path, () if command.has("--delete-excluded") else command.texts("--exclude"))
        overwrite = not command.has("--ignore-existing")
        if command.has("-r") and not is_file and overwrite:
            process.write(path, "merge", source=None if remote_host(process, source) else source)
        else:
            _receive(process, source, path, tree=False, overwrite=overwrite)
    for source in sources if command.has("--remove-source-files") else ():
        if remote_host(process, source):
            process.external("remote-delete", f"rsync --remove-source-files from {remote_host(process, source)}")
        else:
            process.delete(source if _is_file(process, source) else process.entries(source, Selection(kind="file")))


def _is_file(process: Process, source: Value) -> bool:
    if process.exists(source):
        return not process.is_folder(source)
    return bool(re.search(r"[^/.]\.[A-Za-z]\w{0,4}$", spelling(source)))


@program("scp pscp", "-i= -P= -o= -F= -J= -l= -c= -S=", "exact")
def scp(command: Command) -> None:
    if len(command.operands) < 2:
        return
    process = command.process
    *sources, target = command.operands
    if host := remote_host(process, target):
        _upload(command, sources, host)
        _overwrite_there(command, sources, target, host)
        return
    into = process.is_folder(target) or spelling(target).endswith("/")
    for source in sources:
        path = process.destination(_last_name(process, source), target) if into else target
        _receive(process, source, path, tree=command.has("-r"))


@program("sftp ftp lftp", "-b= -i= -P= -o= -F= -J= -e|-c= -u=", "exact")
def sftp(command: Command) -> None:
    batch = lines_in(command.process, command.value("-b")) if command.text("-b").strip("-") else command.stdin or []
    script = "\n".join(map(spelling, [*batch, *command.values("-e")]))
    if re.search(r"(?m)(^|;) *-?(m?rm|rmdir|m?delete|mirror .*--delete)\b", script):
        command.process.external("remote-delete", f"{command.name} rm")
    if sent := re.findall(r"(?m)(?:^|;) *-?(?:m?put|mirror -R) +(?:-\w+ +)*([^\s;]+)", script):
        _upload(command, sent, "a server")


@program("rclone", _RCLONE, "exact")
def rclone(command: Command) -> None:
    process, verb, places = command.process, command.word(0), command.operands[1:3]
    if command.has("-n") or not places:
        return
    if verb in ("copy", "copyto", "sync", "bisync", "move", "moveto") and len(places) == 2:
        synchronise(command, *places, deletes=verb.endswith("sync"))
    if verb in ("delete", "deletefile", "purge", "cleanup", "move", "moveto"):
        if host := remote_host(process, places[0]):
            process.external("remote-delete", f"rclone {verb} {host}")
        else:
            process.delete(places[0], recursive=True)


def synchronise(command: Command, source: Value, target: Value, *, deletes: bool, tree: bool = True) -> None:
    """Copy the contents of `source`, as the clients of cloud storage do."""
    process = command.process
    if host := remote_host(process, target):
        _upload(command, [source], host)
        if deletes:
            process.external("remote-delete", f"{command.name} mirror to {host}")
    elif target != "-":
        if deletes:
            mirror(process, target, command.texts("--exclude"))
        into = not tree and (process.is_folder(target) or spelling(target).endswith("/"))
        process.write(process.destination(source, target) if into else target, "merge" if tree else "replace")
