"""A replay file: the recordings of a case file, as JSON with one check or move to a line."""

import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from handrail.core.errors import UserError
from handrail.core.language import Text, language_of_message
from handrail.core.places import REPLAY_SUFFIX
from handrail.core.support.files import write_atomically
from handrail.core.support.settings import explain
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.plan.rendering import rendered
from handrail.testing.replay.migration import from_version_1
from handrail.testing.replay.recordings import RecordedCase, line_of
from handrail.testing.store.encoding import to_utf8
from handrail.testing.store.storable import Storable

VERSION = 2
MOST_BYTES = 50_000_000

_NESTED = ("signIns", "cases", "steps")
_ONE_ITEM_A_LINE = (*_NESTED, "checks", "optionalChecks", "moves", "when")

_DAMAGED = Text(
    "{file} is damaged: {reason}. Restore it from version control, or delete it to record its cases again.",
    "{file} 已损坏：{reason}。请从版本库中恢复，或删除它以重新录制其中的用例。",
)
_NEWER = Text(
    "{file} was written by a newer Handrail. Upgrade, or delete the file to record its cases again.",
    "{file} 由更新版本的 Handrail 写入。请升级，或删除该文件以重新录制其中的用例。",
)
_EDITED = Text(
    "The recording's assertions have been changed since their second reading. Record the case again with --record.",
    "录制中的断言在复核之后被改动过。请用 --record 重新录制该用例。",
)
_TOO_LARGE = Text("it is over {most:,} bytes", "文件超过了 {most:,} 字节")


class _File(Storable):
    version: Literal[2]
    kind: Literal["replay"]
    cases: list[RecordedCase]


def file_beside(source: Path) -> Path:
    return source.with_name(source.name + REPLAY_SUFFIX)


def damaged(file: Path | None, reason: Text | str) -> UserError:
    return UserError(_DAMAGED.format(file=file, reason=reason))


def read_recordings(file: Path) -> list[RecordedCase]:
    if not file.exists():
        return []
    if not file.is_file() or file.stat().st_size > MOST_BYTES:
        raise damaged(file, _TOO_LARGE.format(most=MOST_BYTES) if file.is_file() else "it is no regular file")
    try:
        raw = json.loads(file.read_bytes())
        if isinstance(raw, dict) and isinstance(raw.get("version"), int) and raw["version"] > VERSION:
            raise UserError(_NEWER.format(file=file))
        if isinstance(raw, dict) and raw.get("version") == 1:
            return _File.model_validate(from_version_1(raw)).cases
        _put_sign_ins_back(raw)
        seals = list(map(_take_annotations, raw["cases"]))
        return list(map(_doubted_if_edited, _File.model_validate(raw).cases, seals))
    except (LookupError, TypeError, AttributeError):
        raise damaged(file, "it is not in the form of a replay file") from None
    except (ValueError, RecursionError) as error:
        raise damaged(file, explain(error)[:500] if isinstance(error, ValidationError) else str(error)) from None


def write_recordings(file: Path, cases: list[RecordedCase]) -> None:
    stored = list(map(_stored, cases))
    content = {"version": VERSION, "kind": "replay", **_take_sign_ins_out(stored), "cases": stored}
    write_atomically(file, to_utf8("\n".join([*_lines(content, ""), ""])), mode=0o644)


def _take_sign_ins_out(cases: list[dict[str, Any]]) -> dict[str, Any]:
    """Each is written once, so that its repair is one change to review."""
    shared: dict[str, dict[str, Any]] = {}
    for step in (step for case in cases for step in case["steps"] if "signIn" in step):
        body = {key: step.pop(key) for key in list(step) if key not in ("id", "viewport", "accountFrom")}
        names = (f"{body['signIn']} {number}" if number > 1 else body["signIn"] for number in itertools.count(1))
        step["shared"] = next(name for name in names if shared.setdefault(name, body) == body)
    return {"signIns": [{"name": name, **body} for name, body in shared.items()]} if shared else {}


def _put_sign_ins_back(raw: dict[str, Any]) -> None:
    shared = {body.pop("name"): body for body in raw.pop("signIns", ())}
    for step in (step for case in raw["cases"] for step in case["steps"] if "shared" in step):
        step.update(shared[step.pop("shared")])


def _stored(case: RecordedCase) -> dict[str, Any]:
    def annotated(check: PlannedCheck) -> dict[str, Any]:
        said = {"quote": check.quote, "asserts": rendered(check).of(language_of_message(case.case))}
        return said | check.model_dump(mode="json", exclude_defaults=True)

    steps = []
    for step in case.steps:
        checks = {"checks": step.checks, "optionalChecks": step.optional_checks}
        annotations = {key: list(map(annotated, some)) for key, some in checks.items() if some}
        steps.append({"id": step.id, **step.model_dump(mode="json", exclude_defaults=True), **annotations})
    return case.model_dump(mode="json", exclude_defaults=True, exclude={"steps"}) | {
        "seal": _seal(case),
        "steps": steps,
    }


def _take_annotations(case: dict[str, Any]) -> object:
    """Returns its seal. The rendered assertions are only for people."""
    for step in case["steps"]:
        for check in (*step.get("checks", ()), *step.get("optionalChecks", ())):
            check.pop("asserts", None)
    return case.pop("seal", None)


def _seal(case: RecordedCase) -> str:
    """A digest of what the second reader agreed to. It shows an edit or a bad merge, and is no signature."""
    asserted = [
        [
            step.model_dump(mode="json", include={"id", "checks", "optional_checks"}, exclude_defaults=True),
            [move["evidence"] for move in step.moves if "evidence" in move],
        ]
        for step in case.steps
    ]
    asserted += [[step.id, [mock.stored() for mock in step.mocks]] for step in case.steps if step.mocks]
    return hashlib.sha256(json.dumps([asserted, case.error_statuses], sort_keys=True).encode()).hexdigest()[:16]


def _doubted_if_edited(case: RecordedCase, seal: object) -> RecordedCase:
    if seal != _seal(case):
        for check in (check for step in case.steps for check in step.all_checks):
            check.doubt = _EDITED
    return case


def _lines(entry: dict[str, Any], indent: str) -> Iterator[str]:
    fields = []
    for key, value in entry.items():
        if key not in _ONE_ITEM_A_LINE or not value:
            fields.append(f"{indent}  {line_of(key)}: {line_of(value)}")
            continue
        inner = f"{indent}    "
        items = (inner + line_of(item) if key not in _NESTED else "\n".join(_lines(item, inner)) for item in value)
        fields.append("\n".join([f"{indent}  {line_of(key)}: [", ",\n".join(items), f"{indent}  ]"]))
    yield from (f"{indent}{{", ",\n".join(fields), f"{indent}}}")
