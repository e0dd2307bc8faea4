"""The file tools that change nothing, and so need no grant."""

import codecs
import heapq
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import TextIO

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.policy import Place, locate
from handrail.desktop.access.zones import Verb, Zone
from handrail.desktop.arguments import ListDir, ListTrash, ReadFile
from handrail.desktop.disk.moving import kind_of, mtime_of
from handrail.desktop.plans import Plan
from handrail.desktop.refusals import Refusal

MAX_ENTRIES = 1000

_SAMPLE, _MOST_SAMPLES = 1 << 16, 1000
_NOT_ASCII = bytes(range(0x80, 0x100))
_LISTED = ("id", "originalPath", "deletedAt", "size", "type", "mode", "reason", "restoredAt")
# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

_GUESSED = "Read as {encoding}, which may be wrong. If the text is garbled, read it again with another `encoding`."
_NOT_TEXT = Text(
    '"{path}" is not a text file. For a folder use desktop_hand_list_dir, and for a picture read_image.',
    '"{path}" 不是文本文件。文件夹请用 desktop_hand_list_dir，图片请用 read_image。',
)


class FileReader:
    def __init__(self, authority: Authority) -> None:
        self._authority = authority

    def read_file(self, call: ToolCall, args: ReadFile) -> Plan:
        def read(place: Place) -> Record:
            most = self._authority.settings.files.max_read_bytes
            encoding = _encoding(place, args.encoding)
            with open(place.real, encoding=encoding, errors="replace", newline="") as file:
                content, truncated = _lines(file, args.offset, args.limit, most)
            self._authority.audit.write(call, "fs", "read_file", path=place.real)
            result: Record = {"path": place.given, "content": content, "truncated": truncated}
            if "\ufffd" in content or not (args.encoding or encoding.startswith("utf")):
                result["note"] = _GUESSED.format(encoding=encoding)
            return result

        return self._plan(call, "read", args.file_path, read)

    def list_dir(self, call: ToolCall, args: ListDir) -> Plan:
        def read(place: Place) -> Record:
            names, zones = os.listdir(place.real), self._authority.policy(call.session).chosen
            entries = [_entry(os.path.join(place.real, name), zones) for name in heapq.nsmallest(MAX_ENTRIES, names)]
            self._authority.audit.write(call, "fs", "list_dir", path=place.real)
            return {"path": place.given, "entries": entries, "truncated": len(names) > MAX_ENTRIES}

        return self._plan(call, "list", args.dir_path, read)

    def list_trash(self, call: ToolCall, args: ListTrash) -> Plan:
        def read() -> Record:
            policy = self._authority.policy(call.session)
            items = sorted(self._authority.trash.items(), key=lambda item: item.meta["deletedAt"], reverse=True)
            listed = (item for item in items if item.is_held or (args.include_restored and item.meta.get("restoredAt")))
            shown = islice((item for item in listed if not policy.zone_of(item)), min(args.limit, MAX_ENTRIES))
            entries = [{key: item.meta[key] for key in _LISTED if item.meta.get(key) is not None} for item in shown]
            self._authority.audit.write(call, "observe", "list_trash", entries=len(entries))
            return {"entries": entries}

        return Plan(lambda _: read())

    def _plan(self, call: ToolCall, verb: Verb, path: str, read: Callable[[Place], Record]) -> Plan:
        """Checked twice, since a zone or a link can be added while another feature's question is open."""

        def checked() -> Place:
            place = locate(path, call.cwd, self._authority.places)
            self._authority.policy(call.session).require_readable(verb, place)
            return place

        checked()
        return Plan(lambda _: read(checked()))


def _entry(path: str, zones: list[Zone]) -> Record:
    entry: Record = {"name": os.path.basename(path)}
    with suppress(OSError):  # A mount whose server is gone has only its name.
        status = os.lstat(path)
        entry |= {"type": kind_of(path), "size": status.st_size, "mtime": mtime_of(status)}
    return entry | next(({"zone": zone.meaning} for zone in zones if zone.holds(path)), {})


def _encoding(place: Place, given: str | None) -> str:
    from handrail.core.support.decoding import decode

    if kind_of(place.real) == "file":
        with open(place.real, "rb") as file:
            if known := next((name for mark, name in _MARKS.items() if file.peek().startswith(mark)), given):
                return known
            # A log can be ASCII for a long while, which says nothing about its encoding.
            blocks = islice(iter(lambda: file.read(_SAMPLE) + file.readline(_SAMPLE), b""), _MOST_SAMPLES)
            sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        if b"\0" not in sample:
            with suppress(UnicodeDecodeError):
                codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(sample) < _SAMPLE)
                return "utf-8-sig"
            # A long line is cut anywhere, and half of a GBK character would make all of it look Western.
            is_cut = len(sample) == 2 * _SAMPLE and (len(sample) - len(sample.rstrip(_NOT_ASCII))) % 2
            return found[1] if (found := decode(sample[:-1] if is_cut else sample)) else "utf-8"
    raise Refusal("invalid-argument", _NOT_TEXT.format(path=place.given))


def _lines(file: TextIO, first: int, count: int | None, most_bytes: int) -> tuple[str, bool]:
    """The text of these lines, and whether more follows. A line can be longer than the memory."""
    kept: list[str] = []
    number, room = 1, most_bytes
    while piece := file.readline(_SAMPLE):
        if number >= first:
            data = piece.encode()
            if count and number >= first + count:
                return "".join(kept), True
            if len(data) > room:
                return "".join(kept) + data[:room].decode(errors="ignore"), True
            kept.append(piece)
            room -= len(data)
        number += piece.endswith(("\n", "\r"))
    return "".join(kept), False
