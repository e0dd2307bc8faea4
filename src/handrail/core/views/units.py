"""Durations and sizes in the units that people think in. A key's ending names the unit that its file uses."""

from typing import NamedTuple

from handrail.core.language import Text


class Unit(NamedTuple):
    factor: int
    name: Text


_SECONDS, _MINUTES, _HOURS = Text("seconds", "秒"), Text("minutes", "分钟"), Text("hours", "小时")
_BY_ENDING = {
    "Ms": (Unit(1000, _SECONDS), Unit(60_000, _MINUTES), Unit(3_600_000, _HOURS)),
    "Bytes": tuple(Unit(1024**power, Text.plain(name)) for power, name in enumerate(("KiB", "MiB", "GiB"), 1)),
}


def units_of(key: str) -> tuple[Unit, ...]:
    """The smallest first."""
    return next((units for ending, units in _BY_ENDING.items() if key.endswith(ending)), ())


def measure(value: float, units: tuple[Unit, ...]) -> tuple[str, Unit]:
    """In the largest unit that leaves a whole number."""
    unit = next((unit for unit in reversed(units) if value and value % unit.factor == 0), units[0])
    return f"{value / unit.factor:.12g}", unit
