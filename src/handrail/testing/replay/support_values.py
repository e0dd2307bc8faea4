"""How exported tests get at values. Each gets a copy."""

import os
from pathlib import Path
from typing import Any

from playwright.sync_api import Download

from handrail.testing.browser.shared.downloads import contents_of


def at(value: Any, path: str) -> Any:
    """As in `body.0.title`, `body.*.state` or `body.length`."""
    part, _, rest = path.partition(".")
    if not path or (isinstance(value, dict) and path in value):
        return value[path] if path else value
    if isinstance(value, list) and part == "*":
        return [at(item, rest) for item in value]
    if path == "length" and isinstance(value, list | str):
        return len(value)
    assert isinstance(value, dict | list), f"{value!r} has no {part}"
    return at(value[int(part)] if isinstance(value, list) else value[part], rest)


def exists(value: Any, path: str) -> bool:
    above, _, name = path.rpartition(".")
    holders = at(value, above) if "*" in above else [at(value, above)]
    assert holders
    assert all(isinstance(holder, dict | list) for holder in holders), f"{above} is no object"
    (found,) = {
        name in holder if isinstance(holder, dict) else -len(holder) <= int(name) < len(holder) for holder in holders
    }
    return found


def secret(name: str) -> str:
    return os.environ[name]


def contents(download: Download | None) -> dict[str, Any]:
    assert download
    return contents_of(Path(download.path()), download.suggested_filename)
