"""The recordings of one case file: those in its replay file, and what a run adds to them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.engine.origins import origins_in
from handrail.testing.errors import Unrecordable
from handrail.testing.replay.case_recordings import CaseRecordings, behaviour
from handrail.testing.replay.case_words import CaseWords, Key
from handrail.testing.replay.recordings import RecordedCase, RecordedStep
from handrail.testing.replay.replay_file import read_recordings, write_recordings
from handrail.testing.settings import RunSettings

Account = tuple[str, str]
"""A role, and the site at which it signs in."""

_MOST_TYPED_TASKS = 50

UNMARKED = Text(
    "its words hold a password that is not marked as one. Write it as ${secret:NAME}",
    "其文字中含有未标明的密码。请把它写成 ${secret:名称}",
)


@dataclass(frozen=True, slots=True)
class NewRecording:
    """A new recording, and the row that it was made with."""

    recording: RecordedCase
    row: dict[str, str]
    """The values that the case uses."""
    pinned: dict[str, str]
    """It serves only rows with these values. They have no placeholder, so the moves may depend on them."""
    repairs: RecordedCase | None = None


class FileRecordings:
    def __init__(self, file: Path | None, words: CaseWords, settings: RunSettings) -> None:
        self.file, self.words, self._base_url = file, words, settings.base_url
        self.by_case: dict[int, CaseRecordings] = {}
        self.sign_ins: dict[Account, RecordedStep] = {}
        self.changed_sign_ins: dict[Account, RecordedStep] = {}
        """Those that were recorded or repaired in an instance that passed."""
        self.added: defaultdict[Key, list[NewRecording]] = defaultdict(list)
        self.proven: set[int] = set()
        """The recordings that have passed with no repair."""
        stored = _by_key(read_recordings(file)) if file else {}
        steps = ((step, key) for key, recordings in stored.items() for one in recordings for step in one.steps)
        words.recall_passwords({*stored, *((step.account_from, key[1]) for step, key in steps if step.account_from)})
        if stored and settings.replay != "record":
            self._load(stored)

    def account(self, role: str, number: int) -> Account:
        named = origins_in(f"{self.words.background}\n{self.words.texts[number]}\n{self._base_url or ''}")
        return role.casefold(), next(iter(named), "")

    def _load(self, stored: Mapping[Key, list[RecordedCase]]) -> None:
        numbers = self.words.numbers()
        for number in self.words.texts:
            found = (self.words.for_the_run(one, number, numbers) for one in stored.get(self.words.key(number), ()))
            self.by_case[number] = of_case = CaseRecordings(filter(None, found))
            for step in (step for one in of_case.recordings for step in one.steps if step.is_shared):
                first = self.sign_ins.setdefault(self.account(step.sign_in, number), step)
                if first.moves == step.moves:  # A repair is remembered by the move's identity.
                    step.moves = first.moves

    def save(self, *, replaces: bool, is_typed: bool) -> None:
        """Read the file again, since another run may have added to it."""
        assert self.file
        stored = _by_key(read_recordings(self.file))
        # A later instance may have shown that an earlier one's words hold a password.
        safe = self.words.numbers()
        for key, added in (entry for entry in self.added.items() if entry[0] in safe):
            of_case = CaseRecordings(() if replaces else stored.pop(key, ()))
            behaviours = Counter(behaviour(new.recording) for new in added)
            for new in sorted(added, key=lambda new: (len(new.pinned), -behaviours[behaviour(new.recording)])):
                self._merge(of_case, new)
            stored[key] = of_case.recordings
        for key, number in safe.items():
            for recording in stored.get(key, ()):
                recording.steps = [self._up_to_date(step, number) for step in recording.steps]
        keys = list(stored)[-_MOST_TYPED_TASKS:] if is_typed else safe
        if recordings := [recording for key in keys for recording in stored.get(key, ())]:
            write_recordings(self.file, recordings)
        if self.added.keys() - safe.keys():
            raise Unrecordable(UNMARKED)

    def _up_to_date(self, step: RecordedStep, number: int) -> RecordedStep:
        if step.is_shared and (changed := self.changed_sign_ins.get(self.account(step.sign_in, number))):
            return self.words.sign_in_for_the_file(changed.in_place_of(step.id, step), number)
        return step

    def _merge(self, of_case: CaseRecordings, new: NewRecording) -> None:
        found = of_case.find(new.row)
        if found and behaviour(found, new.row) == behaviour(new.recording, new.row):
            return
        if found and new.repairs and id(new.repairs) not in self.proven and not new.pinned.keys() - _pins(found):
            self.proven.add(id(new.repairs))  # A further row that was repaired in another way gets its own.
            of_case.recordings[of_case.recordings.index(found)].steps = new.recording.steps
        else:
            of_case.add(new.recording, new.row if found else new.pinned)


def _by_key(recordings: list[RecordedCase]) -> dict[Key, list[RecordedCase]]:
    grouped: dict[Key, list[RecordedCase]] = {}
    for recording in recordings:
        grouped.setdefault(recording.key, []).append(recording)
    return grouped


def _pins(recording: RecordedCase) -> set[str]:
    return {column for values in recording.when for column in values}
