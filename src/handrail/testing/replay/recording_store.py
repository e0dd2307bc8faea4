"""The recordings of one batch: which instance has one, and what a run adds to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing.errors import Unrecordable
from handrail.testing.plan.batch import Batch, Instance, column_for
from handrail.testing.plan.model import CasePlan
from handrail.testing.replay.placeholders import Generaliser, changed, columns_in, filled, without_prose
from handrail.testing.replay.recorder import Recorder, Trace
from handrail.testing.replay.recordings import (
    Move,
    RecordedCase,
    RecordedStep,
    line_of,
)
from handrail.testing.replay.replay_file import file_beside, read_recordings, write_recordings
from handrail.testing.secrets.vault import REFERENCE, TYPED, Vault
from handrail.testing.settings import RunSettings
from handrail.testing.store.results import Part

Key = tuple[str, str]

_MOST_TYPED_TASKS = 50
_EXTRACTED = re.compile(r"\$\{secret:\d+\}")
_TYPED = re.compile(rf"\$\{{secret:{TYPED}\d+\}}")

_AMENDED = Text(
    "it rests on what you said in the conversation. Put that into the case",
    "它依赖您在对话中补充的内容。请把这些内容写进用例",
)
_UNMARKED = Text(
    "its words hold a password that is not marked as one. Write it as ${secret:NAME}",
    "其文字中含有未标明的密码。请把它写成 ${secret:名称}",
)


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
        same = next((kept for kept in self.recordings if kept.when and _behaviour(kept) == _behaviour(recording)), None)
        if not (same and values):
            self.recordings.append(same := recording.model_copy(update={"when": []}))
        if values:
            same.when = [*same.when, values]
        self._index(same, values)

    def _index(self, recording: RecordedCase, values: dict[str, str]) -> None:
        self._by_columns.setdefault(tuple(values), {})[tuple(values.values())] = recording


@dataclass(frozen=True, slots=True)
class NewRecording:
    """A new recording, and the row that it was made with."""

    recording: RecordedCase
    row: dict[str, str]
    """The values that the case uses."""
    pinned: dict[str, str]
    """Those for which it has no placeholder, so that they may have decided the path."""
    repairs: RecordedCase | None = None


class RecordingStore:
    def __init__(self, batch: Batch, part: Part, vault: Vault, settings: RunSettings) -> None:
        self._batch, self._part, self._vault, self._mode = batch, part, vault, settings.replay
        self._base_url = settings.base_url
        sources = self._batch.sources if settings.replay != "off" else []
        self.file = file_beside(Path(sources[0].path)) if sources else None
        self.is_recording = bool(self.file) and settings.replay != "strict"
        self._added: defaultdict[Key, list[NewRecording]] = defaultdict(list)
        self._proven: set[int] = set()
        self._by_case: dict[int, CaseRecordings] = {}
        stored = _by_key(read_recordings(self.file)) if self.file else {}
        self._recall_passwords(stored)
        for number, key in enumerate(self._keys() if settings.replay != "record" else ()):
            if key in stored:
                own = {theirs: ours for ours, theirs in self._secret_names(number).items()}
                self._by_case[number + 1] = CaseRecordings(_renamed(recording, own) for recording in stored[key])

    def of(self, instance: Instance) -> RecordedCase | None:
        of_case = self._by_case.get(instance.case)
        return of_case.find(self._row(instance)) if of_case else None

    def forget(self) -> None:
        self._by_case.clear()

    def plans(self, instances: Iterable[Instance]) -> list[CasePlan]:
        """Those of the instances that have a recording."""
        found: dict[int, tuple[RecordedCase, int, list[str]]] = {}
        counts: Counter[int] = Counter()
        for instance in instances:
            counts[instance.case] += 1
            if recording := self.of(instance):
                found.setdefault(id(recording), (recording, instance.case, []))[2].append(instance.id)
        return [
            recording.plan([f"c{case}"] if len(ids) == counts[case] else ids) for recording, case, ids in found.values()
        ]

    # What a run adds

    def generaliser(self, instance: Instance) -> Generaliser:
        return Generaliser(f"{self._batch.background}\n{self._batch.cases[instance.case - 1].text}", instance.params)

    def confirm(self, recording: RecordedCase) -> None:
        """It has passed with no repair."""
        self._proven.add(id(recording))

    def add(self, trace: Trace, old: RecordedCase | None) -> None:
        """From an instance that has passed, with the recording that had to be repaired for it, if any."""
        new = self._new_recording(trace, old)
        self._added[self._key(trace.instance.case - 1)].append(new)

    def _new_recording(self, trace: Trace, old: RecordedCase | None) -> NewRecording:
        instance = trace.instance
        generaliser, key = self.generaliser(instance), self._key(instance.case - 1)
        if trace.words != instance.task:
            raise Unrecordable(_AMENDED)
        recorder = Recorder(trace, generaliser, self._vault, self._base_url)
        steps = list(map(recorder.repaired, old.steps)) if old else recorder.steps()
        if self._vault.hide(instance.task).count(MASK) > instance.task.count(MASK):
            raise Unrecordable(_UNMARKED)
        recording = RecordedCase(
            case="",
            name=trace.plan.name,
            approach=trace.plan.approach,
            error_statuses=trace.plan.error_statuses,
            steps=steps,
        )
        recording = _renamed(recording, self._secret_names(instance.case - 1), self._vault)
        recording.case, recording.background = key
        checks = [check for step in steps for check in step.all_checks]
        moves = [without_prose(move) for step in steps for move in step.moves]
        in_moves = columns_in([moves, [check.expected for check in checks]], instance.params)
        planned = [[check.quote, check.expected] for check in checks]
        in_plan = columns_in([[step.action for step in steps], planned], instance.params)
        row = {column: value for column, value in self._row(instance).items() if column in generaliser.used}
        free = (in_moves & in_plan) - generaliser.unsure
        return NewRecording(recording, row, {column: row[column] for column in row if column not in free}, old)

    @property
    def has_news(self) -> bool:
        return bool(self._added)

    def save(self) -> None:
        """Read the file again, since another run may have added to it."""
        assert self.file
        stored = _by_key(read_recordings(self.file))
        # A later instance may have shown that an earlier one's words hold a password.
        safe = dict.fromkeys(self._keys())
        for key, added in (entry for entry in self._added.items() if entry[0] in safe):
            of_case = CaseRecordings(() if self._replaces(key) else stored.pop(key, ()))
            behaviours = Counter(_behaviour(new.recording) for new in added)
            for new in sorted(added, key=lambda new: (len(new.pinned), -behaviours[_behaviour(new.recording)])):
                self._merge(of_case, new)
            stored[key] = of_case.recordings
        is_typed = self._batch.sources[0].separator is not None
        keys = list(stored)[-_MOST_TYPED_TASKS:] if is_typed else safe
        if recordings := [recording for key in keys for recording in stored.get(key, ())]:
            write_recordings(self.file, recordings)
        if self._added.keys() - safe.keys():
            raise Unrecordable(_UNMARKED)

    def _replaces(self, key: Key) -> bool:
        """Whether all the rows of a case were to be recorded afresh."""
        is_whole = self._part.shard == (1, 1) and not any("r" in name for name in self._part.only or ())
        return self._mode == "record" and is_whole

    def _merge(self, of_case: CaseRecordings, new: NewRecording) -> None:
        found = of_case.find(new.row)
        if found and _behaviour(found, new.row) == _behaviour(new.recording, new.row):
            return
        if found and new.repairs and id(new.repairs) not in self._proven and not new.pinned.keys() - _pins(found):
            self._proven.add(id(new.repairs))  # A further row that was repaired in another way gets its own.
            of_case.recordings[of_case.recordings.index(found)].steps = new.recording.steps
        else:
            of_case.add(new.recording, new.row if found else new.pinned)

    def _row(self, instance: Instance) -> dict[str, str]:
        return {column: _EXTRACTED.sub(MASK, self._vault.hide(value)) for column, value in instance.params.items()}

    def _recall_passwords(self, stored: Collection[Key]) -> None:
        """A recording shows where in its case an unmarked password stands, and so the case gives its value."""
        keys = set(self._keys())
        unrecorded = ["\0".join(key) for key in keys.difference(stored)]
        for words in ("\0".join(key) for key in stored if key not in keys):
            if len(parts := _TYPED.split(words)) > 1:
                alike = (text for text in unrecorded if text.startswith(parts[0]) and text.endswith(parts[-1]))
                for found in filter(None, (re.fullmatch("([!-~]+)".join(map(re.escape, parts)), t) for t in alike)):
                    for password in (value for value in found.groups() if "${" not in value):
                        self._vault.add_typed(password)

    def _secret_names(self, number: int) -> dict[str, str]:
        """Passwords that are written out are numbered through the batch, but in a recording only through its case."""
        words = f"{self._batch.background}\n{self._batch.cases[number].text}"
        return {
            name: f"${{secret:{prefix}{place}}}"
            for prefix, names in (("", _EXTRACTED.findall(words)), (TYPED, _TYPED.findall(self._vault.hide(words))))
            for place, name in enumerate(dict.fromkeys(names), 1)
        }

    def _keys(self) -> list[Key]:
        return list(map(self._key, range(len(self._batch.cases))))

    def _key(self, number: int) -> Key:
        case, background = (
            _rename(self._vault.hide(text), self._secret_names(number))
            for text in (self._batch.cases[number].text, self._batch.background)
        )
        return case, background


def _by_key(recordings: list[RecordedCase]) -> dict[Key, list[RecordedCase]]:
    grouped: dict[Key, list[RecordedCase]] = {}
    for recording in recordings:
        grouped.setdefault(recording.key, []).append(recording)
    return grouped


def _pins(recording: RecordedCase) -> set[str]:
    return {column for values in recording.when for column in values}


def _behaviour(recording: RecordedCase, row: Mapping[str, str] | None = None) -> str:
    """What it does, apart from how that is worded."""

    def deeds(step: RecordedStep) -> list[Move]:
        checks = [check.model_dump(mode="json", exclude={"quote", "subject"}) for check in step.all_checks]
        return [filled(part, row or {}) for part in (*checks, *map(without_prose, step.moves))]

    return line_of([(step.id, step.origins, step.skipped, deeds(step)) for step in recording.steps])


def _rename(text: str, names: Mapping[str, str]) -> str:
    return REFERENCE.sub(lambda found: names.get(found[0], found[0]), text)


def _renamed(recording: RecordedCase, names: Mapping[str, str], vault: Vault | None = None) -> RecordedCase:
    """With a `vault`, its prose is hidden too."""

    def change(key: str, value: Any) -> Any:
        is_prose = vault and key in ("name", "approach", "action", "quote", "subject", "expected", "source")
        return _rename(vault.hide(value) if vault and is_prose else value, names) if isinstance(value, str) else value

    return RecordedCase.model_validate(changed(recording.stored(), change)) if names or vault else recording
