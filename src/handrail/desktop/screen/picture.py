"""Captures, their PNG form, and the way back from a picture's pixels to the desktop's."""

import io
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import TYPE_CHECKING, cast

from handrail.core.language import Text
from handrail.desktop.screen.model import Point, Rect, ScreenError
from handrail.desktop.screen.provider import Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_EDGE = 1568
"""Model providers shrink larger pictures themselves, and the model's coordinates then fit nothing."""
MAX_BYTES = 700_000
"""Under 1 MB in base64."""

_STRIP = 64  # Rows that are converted and compressed while they are still in the processor's cache.
_CARET_WIDTH = 3
_NEAR = 0.8
_QUALITIES = (85, 60)

_OUTSIDE = Text(
    "({x}, {y}) is outside the picture, which is {width}x{height}.",
    "({x}, {y}) 不在截图内，截图大小为 {width}x{height}。",
)


@dataclass(frozen=True, slots=True)
class Frame:
    """Which part of the desktop a picture of this size shows."""

    area: Rect
    width: int
    height: int

    @property
    def scale(self) -> float:
        """Picture pixels for each desktop pixel."""
        return max(self.width, self.height) / max(self.area.width, self.area.height)

    def to_desktop(self, x: int, y: int) -> Point:
        """The desktop pixel under the middle of this pixel of the picture."""
        if not (0 <= x < self.width and 0 <= y < self.height):
            raise ScreenError("out-of-bounds", _OUTSIDE.format(x=x, y=y, width=self.width, height=self.height))
        return Point(
            self.area.x + (2 * x + 1) * self.area.width // (2 * self.width),
            self.area.y + (2 * y + 1) * self.area.height // (2 * self.height),
        )


@dataclass(frozen=True, slots=True)
class Picture:
    area: Rect
    pixels: Pixels

    def png(self) -> bytes:
        """At full size, without loss."""
        return _png(self.area.width, self.area.height, self._strips())

    def scaled(self, max_edge: int = MAX_EDGE, max_bytes: int = MAX_BYTES) -> tuple[bytes, Frame]:
        """Within both limits, and never enlarged. It is a PNG, or a JPEG if that is the way to keep its size."""
        edge = min(max_edge, max(self.area.width, self.area.height))
        while True:
            image = self._shrunk(edge)
            width, height = image.size
            png = _png(width, height, _rows(image))
            for data in chain([png], (jpeg(image, quality) for quality in _QUALITIES)):
                if len(data) <= max_bytes or edge == 1:
                    return data, Frame(self.area, width, height)
            edge = max(1, int(max(image.size) * 0.95 * (max_bytes / len(data)) ** 0.5))

    def enlarged(self, factor: int) -> "Picture":
        """Its area is only its size, since it no longer lies on the desktop."""
        from PIL.Image import Resampling

        size = self.area.width * factor, self.area.height * factor
        return Picture(Rect(0, 0, *size), self.image().resize(size, Resampling.NEAREST).tobytes("raw", "BGRX"))

    def differs(self, other: "Picture") -> bool:
        """Whether anything but a blinking caret has changed."""
        from PIL.ImageChops import difference

        if self.area != other.area:
            return True
        box = self.pixels != other.pixels and difference(self.image(), other.image()).getbbox()
        return bool(box and box[2] - box[0] > _CARET_WIDTH)

    def _shrunk(self, edge: int) -> "Image":
        """By a whole factor if that comes near: lines stay sharp, and it takes a seventh of the time."""
        from PIL.Image import Resampling, frombuffer, frombytes

        size = self.area.width, self.area.height
        factor = math.ceil(max(size) / edge)
        if max(size) / factor < edge * _NEAR or any(side % factor for side in size):
            width, height = (max(1, round(side * edge / max(size))) for side in size)
            return self.image().resize((width, height), Resampling.HAMMING)
        # Pillow shares the memory only if told that red comes first, so the colours are put right afterwards.
        small = frombuffer("RGBX", size, cast(bytes, self.pixels), "raw", "RGBX", 0, 1).reduce(factor)
        return frombytes("RGB", small.size, small.tobytes(), "raw", "BGRX")

    def image(self, top: int = 0, rows: int | None = None) -> "Image":
        from PIL.Image import frombytes

        pixels = memoryview(self.pixels)[top * self.area.width * 4 :]
        return frombytes("RGB", (self.area.width, rows or self.area.height), pixels, "raw", "BGRX")

    def _strips(self) -> Iterator[Pixels]:
        for top in range(0, self.area.height, _STRIP):
            yield from _rows(self.image(top, min(_STRIP, self.area.height - top)))


def jpeg(image: "Image", quality: int) -> bytes:
    image.save(file := io.BytesIO(), "jpeg", quality=quality, subsampling=0)  # Coloured text blurs if subsampled.
    return file.getvalue()


def _rows(image: "Image") -> Iterator[Pixels]:
    """Each row behind a zero byte, PNG's mark for no filter. Pillow pads the end of a row with zeros."""
    yield b"\0"
    yield memoryview(image.tobytes("raw", "RGB", image.width * 3 + 1))[:-1]


def _png(width: int, height: int, strips: Iterator[Pixels]) -> bytes:
    """Pillow's own encoder takes over ten times as long."""
    # Windows on Arm has no wheel of isal, which is a faster zlib.
    zlib = import_module("isal.isal_zlib" if find_spec("isal") else "zlib")

    def chunk(kind: bytes, data: bytes) -> list[bytes]:
        return [len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)]

    compressor = zlib.compressobj(1)
    data = b"".join([*map(compressor.compress, strips), compressor.flush()])
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"".join([b"\x89PNG\r\n\x1a\n", *chunk(b"IHDR", header), *chunk(b"IDAT", data), *chunk(b"IEND", b"")])
