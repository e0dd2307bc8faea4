"""The time that waits and polls run on, behind a seam so that tests can pass it without waiting."""

from typing import Protocol


class Timer(Protocol):
    """The `time` module is one."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...
