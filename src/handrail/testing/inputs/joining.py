"""One batch from those of several files, so that they share a run, its workers and its report."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from handrail.testing.plan.batch import Batch, CaseFile

_AFTER_BACKGROUND = "\n\n"


def joined(batches: Sequence[Batch], workspace: Path) -> Batch:
    whole = Batch(cases=[])
    for batch, (cases, rows) in zip(batches, _offsets(batches), strict=True):
        whole.files.append(
            CaseFile(
                name=Path(batch.sources[0].path).relative_to(workspace).as_posix(),
                source=len(whole.sources),
                background=batch.background,
                cases=(cases + 1, cases + 1 + len(batch.cases)),
                rows=(rows + 1, rows + 1 + len(batch.rows)),
            )
        )
        start = batch.background and batch.background + _AFTER_BACKGROUND
        whole.cases += [case.model_copy(update={"text": start + case.text}) for case in batch.cases]
        whole.rows += batch.rows
        whole.sources += batch.sources
        whole.notes += batch.notes
    return whole


def joined_ids(batches: Sequence[Batch], chosen: Sequence[Sequence[str]]) -> Iterator[str]:
    """What these cases and instances of each batch are called in the joined one."""
    for ids, (cases, rows) in zip(chosen, _offsets(batches), strict=True):
        for case, _, row in (name[1:].partition("r") for name in ids):
            yield f"c{int(case) + cases}" + (row and f"r{int(row) + rows}")


def own_text(text: str, file: CaseFile) -> str:
    """A joined case's words, as its file has them."""
    return text.removeprefix(file.background + _AFTER_BACKGROUND) if file.background else text


def _offsets(batches: Sequence[Batch]) -> Iterator[tuple[int, int]]:
    cases = rows = 0
    for batch in batches:
        yield cases, rows
        cases, rows = cases + len(batch.cases), rows + len(batch.rows)
