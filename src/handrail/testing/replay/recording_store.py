"""The recordings of one batch: which instance has one, and what a run adds to them."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing.errors import Unrecordable
from handrail.testing.inputs.joining import own_text
from handrail.testing.plan.batch import Batch, Instance
from handrail.testing.plan.model import CasePlan, PlannedStep
from handrail.testing.replay.case_words import EXTRACTED, CaseWords
from handrail.testing.replay.drafts import Draft, Drafts
from handrail.testing.replay.file_recordings import UNMARKED, FileRecordings, NewRecording
from handrail.testing.replay.placeholders import Generaliser, columns_in, without_prose
from handrail.testing.replay.recorder import Recorder, Trace
from handrail.testing.replay.recordings import Move, RecordedCase, RecordedStep
from handrail.testing.replay.replay_file import file_beside
from handrail.testing.secrets.vault import Vault
from handrail.testing.settings import RunSettings
from handrail.testing.store.results import Part, Step

_AMENDED = Text(
    "it rests on what you said in the conversation. Put that into the case",
    "它依赖您在对话中补充的内容。请把这些内容写进用例",
)


class RecordingStore:
    def __init__(self, batch: Batch, part: Part, vault: Vault, settings: RunSettings) -> None:
        self._batch, self._part, self._vault, self._settings = batch, part, vault, settings
        is_kept = bool(batch.sources) and settings.replay != "off"
        self.is_recording = is_kept and settings.replay != "strict"
        self.drafts = Drafts()
        self._files = [
            FileRecordings(file_beside(Path(batch.sources[source].path)) if is_kept else None, words, settings)
            for source, words in self._words()
        ]
        self._of_case = {number: file for file in self._files for number in file.words.texts}
        self.file = self._files[0].file
        """The replay file of the first case file."""
        self._new_sign_ins: list[list[Move]] = []

    def _words(self) -> Iterator[tuple[int, CaseWords]]:
        cases = self._batch.cases
        if not self._batch.files:
            texts = {number: case.text for number, case in enumerate(cases, 1)}
            yield 0, CaseWords(texts, self._batch.background, self._vault)
        for file in self._batch.files:
            texts = {number: own_text(cases[number - 1].text, file) for number in range(*file.cases)}
            yield file.source, CaseWords(texts, file.background, self._vault)

    def of(self, instance: Instance) -> RecordedCase | None:
        """From the replay file."""
        of_case = self._of_case[instance.case].by_case.get(instance.case)
        return of_case.find(self._row(instance)) if of_case else None

    def forget(self) -> None:
        for file in self._files:
            file.by_case.clear()
            file.sign_ins.clear()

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

    # Sign-ins

    def file_words(self, instance: Instance) -> str:
        """Those of all the cases in its file."""
        return "\n".join(self._of_case[instance.case].words.texts.values())

    def sign_in_for(self, instance: Instance, name: str, planned: PlannedStep) -> RecordedStep | None:
        """The one that another case of the file has for this role."""
        file = self._of_case[instance.case]
        shared = file.sign_ins.get(file.account(planned.sign_in, instance.case)) if planned.sign_in else None
        return shared and shared.in_place_of(name, planned)

    def sign_ins(self, cases: Iterable[int]) -> list[RecordedStep]:
        """Those of these cases' files."""
        return [
            step for file in dict.fromkeys(map(self._of_case.__getitem__, cases)) for step in file.sign_ins.values()
        ]

    def sign_in_of(self, trace: Trace, step: Step) -> RecordedStep | None:
        """What a model has done in this step, if other cases can do the same."""
        with suppress(Unrecordable):
            if (recorded := self._sign_in(trace, step)).is_shared:
                return recorded
        return None

    def share(self, instance: Instance, sign_in: RecordedStep) -> None:
        """At once, so that the next case need not wait for this one to pass."""
        file = self._of_case[instance.case]
        file.sign_ins.setdefault(file.account(sign_in.sign_in, instance.case), sign_in)
        self._new_sign_ins.append(sign_in.moves)

    def _sign_in(self, trace: Trace, step: Step) -> RecordedStep:
        trace = dataclasses.replace(trace, words=f"{trace.words}\n{self.file_words(trace.instance)}")
        recorded = Recorder(trace, self.generaliser(trace.instance), self._vault, self._settings.base_url).step(step)
        # What the model has read only for itself, no replay needs.
        if recorded.kind == "browser" and not any("${" + step.id + "." in str(moves) for moves in trace.moves.values()):
            recorded.moves = [move for move in recorded.moves if "action" in move] or recorded.moves
        return recorded

    # What a run adds

    def generaliser(self, instance: Instance) -> Generaliser:
        return Generaliser(f"{self._batch.background}\n{self._batch.cases[instance.case - 1].text}", instance.params)

    def confirm(self, instance: Instance, recording: RecordedCase) -> None:
        """It has passed with no repair."""
        self._of_case[instance.case].proven.add(id(recording))

    def add(self, trace: Trace, old: RecordedCase | None) -> None:
        """From an instance that has passed, with the recording that had to be repaired for it, if any."""
        instance, generaliser = trace.instance, self.generaliser(trace.instance)
        if trace.words != instance.task:
            raise Unrecordable(_AMENDED)
        steps = list(self._steps(trace, Recorder(trace, generaliser, self._vault, self._settings.base_url), old))
        if self._vault.hide(instance.task).count(MASK) > instance.task.count(MASK):
            raise Unrecordable(UNMARKED)
        plan = trace.plan
        recording = RecordedCase(
            case="",
            name=plan.name,
            approach=plan.approach,
            error_statuses=plan.error_statuses,
            environment=plan.environment,
            steps=steps,
        )
        free = _free_columns(recording, instance) - generaliser.unsure
        pinned = {column: instance.params[column] for column in generaliser.used if column not in free}
        self._add(instance, recording, pinned, old)
        if instance.row and not old and not any(step.addition for step in steps):
            self.drafts.add(instance.case, Draft(recording, plan, pinned))

    def add_row(self, instance: Instance, draft: RecordedCase) -> None:
        """It has passed with the recording of another row."""
        self._add(instance, draft, self.drafts.pins(instance.case, draft), None)

    def _add(
        self, instance: Instance, recording: RecordedCase, pinned: Collection[str], old: RecordedCase | None
    ) -> None:
        file, used = self._of_case[instance.case], self.generaliser(instance).used
        row = {column: value for column, value in self._row(instance).items() if column in used}
        stored = file.words.for_the_file(recording, instance.case)
        file.added[stored.key].append(NewRecording(stored, row, {column: row[column] for column in pinned}, old))

    def _steps(self, trace: Trace, recorder: Recorder, old: RecordedCase | None) -> Iterator[RecordedStep]:
        instance, file = trace.instance, self._of_case[trace.instance.case]
        sign_ins = {name: step for name, _, step in trace.plan.numbered() if step.sign_in}
        for step in instance.steps:
            if step.id not in sign_ins:
                yield recorder.repaired(old.by_id[step.id]) if old else recorder.step(step)
                continue
            shared = self.sign_in_for(instance, step.id, sign_ins[step.id]) if step.replayed else None
            played = old.by_id[step.id] if old else shared
            recorded = recorder.repaired(played) if played else self._sign_in(trace, step)
            is_new = not played or played.moves in self._new_sign_ins or recorded.moves != played.moves
            if is_new and recorded.is_shared:
                file.changed_sign_ins[file.account(recorded.sign_in, instance.case)] = recorded
            yield recorded

    @property
    def has_news(self) -> bool:
        return any(file.added for file in self._files)

    def save(self) -> list[Path]:
        """Returns the replay files that it wrote."""
        is_whole = self._part.shard == (1, 1) and not any("r" in name for name in self._part.only or ())
        is_typed = self._batch.sources[0].separator is not None
        changed = [file for file in self._files if file.added]
        with ExitStack() as saving:  # A fault in one file must not cost the others their recordings.
            for file in changed:
                saving.callback(file.save, replaces=self._settings.replay == "record" and is_whole, is_typed=is_typed)
        return [file.file for file in changed if file.file]

    def _row(self, instance: Instance) -> dict[str, str]:
        return {column: EXTRACTED.sub(MASK, self._vault.hide(value)) for column, value in instance.params.items()}


def _free_columns(recording: RecordedCase, instance: Instance) -> set[str]:
    """Those that have a placeholder both in its plan and in what it does."""
    steps = recording.steps
    checks = [check for step in steps for check in step.all_checks]
    conditions = [[step.viewport, *(mock.stored(without={"quote"}) for mock in step.mocks)] for step in steps]
    moves = [without_prose(move) for step in steps for move in step.moves]
    done = [moves, conditions, [check.expected for check in checks]]
    planned = [[step.action for step in steps], conditions, [[check.quote, check.expected] for check in checks]]
    return columns_in(done, instance.params) & columns_in(planned, instance.params)
