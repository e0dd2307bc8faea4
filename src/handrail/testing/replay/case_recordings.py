"""The recordings of one case, and the rows that each of them serves."""

from collections.abc import Iterable, Mapping

from handrail.testing.plan.batch import column_for
from handrail.testing.replay.placeholders import filled, without_prose
from handrail.testing.replay.recordings import Move, RecordedCase, RecordedStep, line_of


class CaseRecordings:
    """One case's recordings. A row gets the one that names the most of its values."""

    def __init__(self, recordings: Iterable[RecordedCase] = ()) -> None:
        self.recordings: list[RecordedCase] = []
        self._by_columns: dict[tuple[str, ...], dict[tuple[str, ...], RecordedCase]] = {}
        for recording in recordings:
            self.recordings.append(recording)
            for values in recording.when or [{}]:
                self._index(recording, values)

    def find(self, row: Mapping[str, str]) -> RecordedCase | None:
        for columns in sorted(self._by_columns, key=len, reverse=True):
            if found := self._by_columns[columns].get(
                tuple(row.get(column_for(column, row) or column, "") for column in columns)
            ):
                return found
        return None

    def add(self, recording: RecordedCase, values: dict[str, str]) -> None:
        """For the rows with these values, in place of whatever they had."""
        for old in [kept for kept in self.recordings if values in (kept.when or [{}])]:
            old.when = [row for row in old.when if row != values]
            self.recordings = [kept for kept in self.recordings if kept is not old or old.when]
        same = next((kept for kept in self.recordings if kept.when and behaviour(kept) == behaviour(recording)), None)
        if not (same and values):
            self.recordings.append(same := recording.model_copy(update={"when": []}))
        if values:
            same.when = [*same.when, values]
        self._index(same, values)

    def _index(self, recording: RecordedCase, values: dict[str, str]) -> None:
        self._by_columns.setdefault(tuple(values), {})[tuple(values.values())] = recording


def behaviour(recording: RecordedCase, row: Mapping[str, str] | None = None) -> str:
    """What it does, apart from how that is worded."""

    def deeds(step: RecordedStep) -> list[Move]:
        checks = [check.model_dump(mode="json", exclude={"quote", "subject"}) for check in step.all_checks]
        return [filled(part, row or {}) for part in (*checks, *map(without_prose, step.moves))]

    return line_of([(step.id, step.origins, step.skipped, deeds(step)) for step in recording.steps])
