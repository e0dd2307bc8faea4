"""One report from the runs that shared a batch between them."""

import heapq
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.files import private_folder
from handrail.testing.store.history import History, publish_instances, result_for
from handrail.testing.store.results import Finding, InstanceResult, Part, Results
from handrail.testing.store.retention import new_run_folder
from handrail.testing.store.statuses import settle

_DIFFERENT = Text(
    "{one} and {other} ran different cases or data, so they cannot be merged.",
    "{one} 与 {other} 的用例或数据不同，无法合并。",
)
_TWICE = Text(
    "More than one of these runs has {instance}. Name each shard once, since a later pass must not hide a failure.",
    "不止一条记录含有 {instance}。每个分片只能给出一次，以免后来的通过掩盖失败。",
)
_MISSING = Text("None of the merged runs has it. A shard is missing.", "合并的记录中都没有它，缺少某个分片。")


def merge(folders: Sequence[Path], runs: Path) -> tuple[Results, Path]:
    """Into a new folder under `runs`. The results keep only the first few instances of each sort."""
    histories = list(map(History, folders))
    parts = [history.results for history in histories]
    for other in parts:
        if _content(other) != _content(parts[0]):
            raise UserError(_DIFFERENT.format(one=parts[0].id, other=other.id))
    folder = new_run_folder(runs, time.time())
    chosen = [part.part.only for part in parts]
    merged = parts[0].model_copy(
        update={
            "id": folder.name,
            "command": f"handrail report {' '.join(part.id for part in parts)}",
            "part": Part(
                only=[name for only in chosen for name in only or ()] if all(chosen) else None,
                on_demand=all(part.part.on_demand for part in parts),
            ),
            "started": min(part.started for part in parts),
            "ended": max(part.ended or part.started for part in parts),
            "complete": all(part.complete for part in parts),
            "replay_note": None,
            "instances": [],
            **{
                name: sum(getattr(part, name) for part in parts)
                for name in ("model_calls", "input_tokens", "output_tokens")
            },
        },
        deep=True,
    )
    try:
        sources = [_with_evidence(history, source, folder) for history, source in zip(histories, folders, strict=True)]
        found = heapq.merge(*sources, key=lambda instance: (instance.case, instance.row or 0))
        return publish_instances(merged, _each_once(merged, found), folder, whole=False)
    except BaseException:
        shutil.rmtree(folder)
        raise


def _content(results: Results) -> object:
    """The files' paths, lines and encodings may differ between machines."""
    batch = results.batch
    return batch.background, [case.text for case in batch.cases], [row.values for row in batch.rows]


def _with_evidence(history: History, source: Path, folder: Path) -> Iterator[InstanceResult]:
    for instance in history.instances():
        paths = [kept.path for kept in instance.evidence]
        for path in filter(None, [*paths, instance.recording and instance.recording.path]):
            name = Path(str(path)).name
            shutil.copy(source / "evidence" / name, private_folder(folder / "evidence") / name)
        yield instance


def _each_once(merged: Results, found: Iterator[InstanceResult]) -> Iterator[InstanceResult]:
    ahead = next(found, None)
    for instance in merged.part.of(merged.batch):
        if ahead and ahead.id == instance.id:
            yield ahead
            if (ahead := next(found, None)) and ahead.id == instance.id:
                raise UserError(_TWICE.format(instance=instance.id))
        elif not merged.part.on_demand:
            merged.complete = False
            settle(missing := result_for(instance), [Finding(status="BLOCKED", reason=_MISSING)])
            yield missing
