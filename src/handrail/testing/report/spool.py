"""Pieces of a file that wait on the disk, so that writing a report takes no more memory for a longer run."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from handrail.testing.store.encoding import to_json

_LENGTH_BYTES = 8


class Spool:
    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def add(self, piece: bytes) -> None:
        self._file.write(len(piece).to_bytes(_LENGTH_BYTES) + piece)

    def __iter__(self) -> Iterator[bytes]:
        """Once every piece has been added."""
        self._file.seek(0)
        while length := self._file.read(_LENGTH_BYTES):
            yield self._file.read(int.from_bytes(length))

    def __del__(self) -> None:
        self._file.close()


def joined(pieces: Iterable[bytes], separator: bytes) -> Iterator[bytes]:
    for position, piece in enumerate(pieces):
        yield separator + piece if position else piece


def with_instances(head: dict[str, object], instances: Iterable[bytes], indent: int | None = None) -> Iterator[bytes]:
    """The JSON of `head` with one more key, whose items are JSON already."""
    yield to_json(head, indent)[:-1].rstrip() + b',\n"instances": [\n'
    yield from joined(instances, b",\n")
    yield b"\n]}"
