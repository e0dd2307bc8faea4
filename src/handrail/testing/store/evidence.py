"""A run's evidence: files that are named by their content, and so are stored once."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from handrail.core.support.files import write_atomically
from handrail.testing.secrets.vault import Vault
from handrail.testing.store.results import Evidence


def keep(run: Path, vault: Vault, value: JsonValue, picture: bytes | None) -> list[Evidence]:
    """An observed value, redacted, and then the JPEG picture of its page."""
    vault.learn_from(value)
    kept = [_store(run, json.dumps(vault.redact(value), ensure_ascii=False).encode(), "application/json", "json")]
    return [*kept, _store(run, picture, "image/jpeg", "jpg")] if picture else kept


def _store(run: Path, data: bytes, kind: Literal["image/jpeg", "application/json"], extension: str) -> Evidence:
    digest = hashlib.sha256(data).hexdigest()
    path = f"evidence/{digest[:20]}.{extension}"
    if not (run / path).exists():
        write_atomically(run / path, data, durable=False)
    return Evidence(path=path, media_type=kind, sha256=digest, size=len(data))
