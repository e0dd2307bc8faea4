"""A run's evidence: files that are named by their content, and so are stored once."""

import hashlib
import json
from pathlib import Path

from pydantic import JsonValue

from handrail.core.support.files import write_atomically
from handrail.testing.secrets.vault import Vault
from handrail.testing.store.results import Evidence, MediaType

_EXTENSIONS = {"application/json": "json", "image/jpeg": "jpg", "application/zip": "zip"}


def keep(run: Path, vault: Vault, value: JsonValue, picture: bytes | None) -> list[Evidence]:
    """An observed value, redacted, and then the JPEG picture of its page."""
    vault.learn_from(value)
    kept = [store(run, json.dumps(vault.redact(value), ensure_ascii=False).encode(), "application/json")]
    return [*kept, store(run, picture, "image/jpeg")] if picture else kept


def store(run: Path, data: bytes, kind: MediaType) -> Evidence:
    digest = hashlib.sha256(data).hexdigest()
    path = f"evidence/{digest[:20]}.{_EXTENSIONS[kind]}"
    if not (run / path).exists():
        write_atomically(run / path, data, durable=False)
    return Evidence(path=path, media_type=kind, sha256=digest, size=len(data))
