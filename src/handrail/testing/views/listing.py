"""A workspace's runs by name and verdict, read from folders that the agent too can write in."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from handrail.core.places import RUN_FOLDER
from handrail.testing.store.encoding import from_json
from handrail.testing.store.ledger import LEDGER

_LARGEST = 64 * 2**20
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True, slots=True)
class Listed:
    id: str
    time: float
    name: str = ""
    totals: tuple[tuple[str, int], ...] = ()
    """Empty for a run that has no results, because it is going on or was cut off."""


def run_folders(runs: Path) -> list[Path]:
    """Newest first."""
    return sorted((folder for folder in runs.glob("run-*") if RUN_FOLDER.fullmatch(folder.name)), reverse=True)


def listed(folder: Path) -> Listed:
    file = next((it for name in ("results.json", "results-rebuilt.json") if (it := folder / name).is_file()), folder)
    status = file.lstat()
    if file != folder and status.st_size <= _LARGEST:
        return _read(file, status.st_mtime)
    with suppress(*_UNREADABLE):
        if (folder / LEDGER).is_file():
            return Listed(folder.name, status.st_mtime, _command(folder / LEDGER, status.st_mtime))
    return Listed(folder.name, status.st_mtime)


@lru_cache(1000)
def _command(ledger: Path, time: float) -> str:
    """It is in the first event. Scrubbing replaces the ledger, which gives its folder another `time`."""
    with ledger.open("rb") as lines:
        return str(from_json(lines.readline(_LARGEST))["payload"]["command"])[:200]


@lru_cache(1000)
def _read(file: Path, time: float) -> Listed:
    try:
        results = from_json(file.read_bytes())
        first = results["instances"][0] if results["instances"] else {}
        name = first.get("label") or first.get("name") or first.get("text") or results["command"]
        totals = tuple((status, int(count)) for status, count in results["totals"].items())
    except _UNREADABLE:
        return Listed(file.parent.name, time)
    return Listed(file.parent.name, time, str(name)[:200], totals)
