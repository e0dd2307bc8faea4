"""The long connection's one protobuf message."""

from collections.abc import Iterator
from dataclasses import dataclass, field

CONTROL, DATA = 0, 1

_SEQ_ID, _LOG_ID, _SERVICE, _METHOD, _HEADER, _PAYLOAD = 1, 2, 3, 4, 5, 8
_FIXED_BYTES = {1: 8, 5: 4}


@dataclass(frozen=True, slots=True)
class Frame:
    service: int
    method: int
    headers: dict[str, str]
    payload: bytes = b""
    others: dict[int, int | bytes] = field(default_factory=dict)
    """By number. An acknowledgement echoes them."""

    def encode(self) -> bytes:
        fields = {_SEQ_ID: 0, _LOG_ID: 0, **self.others, _SERVICE: self.service, _METHOD: self.method}
        pairs = [_field(1, key.encode()) + _field(2, value.encode()) for key, value in self.headers.items()]
        every = [
            *fields.items(),
            *((_HEADER, pair) for pair in pairs),
            *[(_PAYLOAD, self.payload)] * bool(self.payload),
        ]
        return b"".join(_field(number, value) for number, value in sorted(every, key=lambda one: one[0]))

    @classmethod
    def decode(cls, data: bytes) -> "Frame":
        """Raises ValueError."""
        every = list(_fields(data))
        pairs = [dict(_fields(_bytes(value))) for number, value in every if number == _HEADER]
        headers = {_bytes(pair.get(1, b"")).decode(): _bytes(pair.get(2, b"")).decode() for pair in pairs}
        rest = {number: value for number, value in every if number != _HEADER}
        service, method, payload = rest.pop(_SERVICE, None), rest.pop(_METHOD, None), rest.pop(_PAYLOAD, b"")
        if not (isinstance(service, int) and isinstance(method, int)):
            raise ValueError("a frame lacks its service or method")
        return cls(service, method, headers, _bytes(payload), rest)


def _bytes(value: int | bytes) -> bytes:
    if isinstance(value, int):
        raise ValueError("a number stands where bytes belong")
    return value


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    position = 0

    def take(count: int) -> bytes:
        nonlocal position
        if (position := position + count) > len(data):
            raise ValueError("a frame ends early")
        return data[position - count : position]

    def varint() -> int:
        value = 0
        for shift in range(0, 70, 7):
            value |= ((byte := take(1)[0]) & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a number is too long")

    while position < len(data):
        number, kind = divmod(varint(), 8)
        if kind in _FIXED_BYTES:
            take(_FIXED_BYTES[kind])
        elif kind in (0, 2):
            yield number, varint() if kind == 0 else take(varint())
        else:
            raise ValueError("a field is of an unknown kind")
