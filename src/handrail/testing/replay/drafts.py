"""The recordings that a run has just made, which serve the further rows of their cases at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from handrail.testing.plan.model import CasePlan
from handrail.testing.replay.recordings import RecordedCase
from handrail.testing.store.results import InstanceResult


@dataclass(frozen=True, slots=True)
class Draft:
    recording: RecordedCase
    plan: CasePlan
    pinned: Mapping[str, str]
    """It serves only rows with these values. They have no placeholder, so the moves may depend on them."""


class Drafts:
    def __init__(self) -> None:
        self._by_case: defaultdict[int, list[Draft]] = defaultdict(list)

    def add(self, case: int, draft: Draft) -> None:
        self._by_case[case].append(draft)

    def has_any(self, case: int) -> bool:
        return case in self._by_case

    def for_row(self, instance: InstanceResult, plan: CasePlan) -> Iterator[RecordedCase]:
        """In the order of their making. None has a step that was added for this instance."""
        if not any(step.addition for step in instance.steps):
            for draft in self._by_case.get(instance.case, ()):
                if draft.plan is plan and draft.pinned.items() <= instance.params.items():
                    yield draft.recording

    def pins(self, case: int, recording: RecordedCase) -> Mapping[str, str]:
        return next(draft.pinned for draft in self._by_case[case] if draft.recording is recording)
