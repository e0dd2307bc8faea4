"""The long connection's one protobuf message."""

from dataclasses import dataclass, field
from typing import Annotated

from pure_protobuf.annotations import Field, uint
from pure_protobuf.message import BaseMessage

CONTROL, DATA = 0, 1

_NONE = uint(0)


@dataclass
class Header(BaseMessage):
    key: Annotated[str, Field(1)] = ""
    value: Annotated[str, Field(2)] = ""


@dataclass
class Frame(BaseMessage):
    """An acknowledgement echoes all but the payload."""

    sequence: Annotated[uint, Field(1)] = _NONE
    log: Annotated[uint, Field(2)] = _NONE
    service: Annotated[int, Field(3)] = 0
    method: Annotated[int, Field(4)] = CONTROL
    headers: Annotated[list[Header], Field(5)] = field(default_factory=list)
    payload_encoding: Annotated[str | None, Field(6)] = None
    payload_type: Annotated[str | None, Field(7)] = None
    payload: Annotated[bytes | None, Field(8)] = None
    new_log: Annotated[str | None, Field(9)] = None

    @property
    def named(self) -> dict[str, str]:
        return {header.key: header.value for header in self.headers}
