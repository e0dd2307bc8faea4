"""Removing a password from the files that a run wrote before it knew that the value was a password."""

import json
from pathlib import Path
from typing import Any

from handrail.testing.plan.batch import Batch
from handrail.testing.plan.model import CasePlan
from handrail.testing.secrets.vault import Vault
from handrail.testing.store.history import write_json
from handrail.testing.store.ledger import Ledger
from handrail.testing.store.results import Call, Capture, Check, Finding, Operation, Results, Step
from handrail.testing.store.storable import Storable

Stored = dict[str, Any]

# By an event's type, or the first word of it.
_MODELS: dict[str, type[Storable]] = {
    "run.started": Results, "run.stopped": Finding, "plan.revised": Step, "step": Step, "call": Call,
    "operation": Operation, "capture": Capture, "observation": Capture, "check": Check,
}  # fmt: skip
_LISTS: dict[str, type[Storable]] = {"plans": CasePlan, "findings": Finding}


def scrub(folder: Path, ledger: Ledger, batch: Batch, vault: Vault) -> None:
    """Before the results and the reports are made from the ledger."""
    stored, now = json.loads((folder / "input.json").read_bytes()), batch.stored(vault)
    if stored | now == stored:
        return
    write_json(folder / "input.json", stored | now)
    for file in folder.glob("plan*.json"):
        write_json(file, _scrubbed(vault, "plan", json.loads(file.read_bytes())))
    ledger.rewrite(lambda kind, payload: payload and _scrubbed(vault, kind, payload))


def _scrubbed(vault: Vault, kind: str, payload: Stored) -> Stored:
    """Redact through the pydantic classes, which mark their free text, so a password `PASS` spoils no status."""

    def again(model: type[Storable], stored: Stored) -> Stored:
        anew = model.model_validate(stored).stored(vault)
        return {key: anew[key] for key in stored}

    if model := _MODELS.get(kind) or _MODELS.get(kind.partition(".")[0]):
        return again(model, payload)
    if kind in ("run.amended", "replay.declined"):
        return {key: vault.redact(words) for key, words in payload.items()}
    return payload | {key: [again(_LISTS[key], item) for item in payload[key]] for key in _LISTS.keys() & payload}
