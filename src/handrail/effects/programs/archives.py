"""Packing, unpacking and compressing."""

import itertools
import os
import re
from dataclasses import replace

from handrail.effects.process import Process
from handrail.effects.programs.command import Command
from handrail.effects.programs.table import program
from handrail.effects.values import Value, concat, spelling

_LARGEST_LISTED = 256 * 1024
_LARGEST_UNPACKED = 1024 * 1024
_TAR = (
    "-f|--file= -C|--directory= -x|--extract|--get -c|--create -t|--list -r|--append|-u|--update|--delete "
    "-O|--to-stdout -k|--keep-old-files|--skip-old-files -T|--files-from= -X|--exclude-from= --exclude= "
    "--strip-components= --transform|--xform= -I|--use-compress-program= -b= --remove-files --owner= --group="
)
_COMPRESSORS = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "lzma": ".lzma", "zstd": ".zst"}
_EXPANDERS = "gunzip unpigz bunzip2 unxz unlzma unzstd"


def _unpack(process: Process, archive: Value, folder: Value, *, overwrite: bool = True) -> None:
    path = process.locate(archive)
    members = None if path in process.disk.written else _members(path)
    if not members:
        process.write(folder, "merge" if overwrite else "folder")
        return
    tops: dict[str, bool] = {}
    for member in members:
        top, slash, _ = member.removeprefix("./").lstrip("/").partition("/")
        tops[top] = tops.get(top, False) or bool(slash)
    for top, is_folder in tops.items():
        if top not in ("", "."):
            process.write(concat(folder, "/", top), "create" if not overwrite else "merge" if is_folder else "replace")


def _members(path: Value) -> list[str] | None:
    """The names in a small archive. Those of folders end in a slash."""
    if not (isinstance(path, str) and os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_LISTED):
        return None
    import tarfile
    import zipfile

    names = []
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                return zipped.namelist()
        with tarfile.open(path) as tarred:
            for member in tarred:
                # Listing decompresses everything that it passes.
                if member.offset_data + member.size > _LARGEST_UNPACKED:
                    return None
                names.append(f"{member.name}/" if member.isdir() else member.name)
    except Exception:  # Each decompressor has its own errors for a damaged file.
        return None
    return names


def _remove(command: Command, sources: list[Value]) -> None:
    for source in sources:
        command.process.delete(source, recursive=True)


@program("tar gtar bsdtar", style="raw")
def tar(command: Command) -> None:
    command = replace(command, words=_dashed(list(command.words))).parse(_TAR)
    process, archive = command.process, command.value("-f", "-")
    if command.wants_help:
        return
    if command.has("-c", "-r"):
        if archive != "-":
            process.write(archive, "edit" if command.has("-r") else "replace")
        command.enter("-C")
        _remove(command, command.operands if command.has("--remove-files") else [])
    elif command.has("-x") and not command.has("-O"):
        renames = command.has("--strip-components", "--transform")
        folder = command.value("-C", ".")
        for member in () if renames else command.operands:
            process.write(concat(folder, "/", member), "merge")
        if renames or not command.operands:
            _unpack(process, "" if renames else archive, folder, overwrite=not command.has("-k"))


def _dashed(words: list[Value]) -> list[Value]:
    """The old style, as in `tar xfC a.tar out`, where the values follow all the letters."""
    if not (words and re.fullmatch(r"[a-zA-Z]+", spelling(words[0]))):
        return words
    rest = iter(words[1:])
    dashed: list[Value] = []
    for letter in spelling(words[0]):
        dashed += [f"-{letter}", next(rest, "")] if letter in "fCTXIb" else [f"-{letter}"]
    return [*dashed, *rest]


@program("zip", style="raw")
def zip_(command: Command) -> None:
    words = list(itertools.takewhile(lambda word: word not in ("-x", "-i", "--exclude", "--include"), command.words))
    command = replace(command, words=words).parse("-m|--move -P|--password= -b= -n= -t= -sf", "exact")
    if command.word(0) not in ("", "-") and not command.has("-sf"):
        command.process.write(command.operands[0], "edit")
        _remove(command, command.operands[1:] if command.has("-m") else [])


@program("unzip", "-d= -P= -x", "exact")
def unzip(command: Command) -> None:
    if command.operands and not command.has("-l", "-t", "-p", "-c", "-v", "-z", "-Z"):
        archive = "" if command.has("-j") else command.operands[0]
        _unpack(command.process, archive, command.value("-d", "."), overwrite=not command.has("-n"))


@program("7z 7za 7zr 7zz", "-o? -p? -x? -i? -t? -m? -sdel -so -aos", "exact")
def seven_zip(command: Command) -> None:
    if len(command.operands) < 2 or command.has("-so"):
        return
    if command.word(0) in ("x", "e"):
        archive = command.operands[1] if command.word(0) == "x" else ""
        _unpack(command.process, archive, command.value("-o") or ".", overwrite=not command.has("-aos"))
    elif command.word(0) in ("a", "u", "d", "rn"):
        command.process.write(command.operands[1], "edit")
        _remove(command, command.operands[2:] if command.has("-sdel") else [])


@program(
    f"{' '.join(_COMPRESSORS)} {_EXPANDERS}",
    "-d|--decompress|--uncompress -c|--stdout|--to-stdout -k|--keep -l|--list -t|--test -S|--suffix= -o= "
    "-r|--recursive -f|--force -T|--threads= --rm",
)
def compress(command: Command) -> None:
    if command.has("-c", "-l", "-t"):
        return
    process = command.process
    keeps = not command.has("--rm") if "zstd" in command.name else command.has("-k")
    for file in command.operands:
        if file == "-":
            continue
        if command.has("-r") and process.is_folder(file):
            process.write(file, "merge")
        elif keeps:
            process.write(_converted(command, file), "replace" if command.has("-f") else "create")
        else:
            process.move(file, _converted(command, file), overwrite=command.has("-f"))


def _converted(command: Command, file: Value) -> Value:
    if command.has("-o"):
        return command.value("-o")
    if command.name in _COMPRESSORS and not command.has("-d"):
        return concat(file, command.value("-S", _COMPRESSORS[command.name]))
    return re.sub(r"\.\w+$", "", re.sub(r"\.t[gbx]z$", ".tar.z", file)) if isinstance(file, str) else file
