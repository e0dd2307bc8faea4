"""Where a run stands, as the views show it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.testing.agent.announcements import report_address
from handrail.testing.report.summary import title_of
from handrail.testing.store.results import InstanceResult, Step
from handrail.testing.store.statuses import explanation

if TYPE_CHECKING:
    from handrail.testing.agent.conversation import Conversation
    from handrail.testing.agent.lifecycle import Lifecycle

LatestRun = Callable[[Session], "Conversation | None"]
"""Finds a session's run, or the one that it has just had."""

PAGE = 1000
"""Steps in a list at a time."""
_FAULTS = ("FAIL", "ERROR", "INCONCLUSIVE")


class Row(NamedTuple):
    instance: InstanceResult
    step: Step
    number: int | None
    """Business steps are numbered through the whole batch."""

    @property
    def key(self) -> str:
        return f"{self.instance.id}.{self.step.id}"

    @property
    def status(self) -> str:
        return self.step.outcome


@dataclass(frozen=True, slots=True)
class Page:
    rows: Sequence[Row]
    index: int
    count: int


class RunProgress:
    """Its texts are the run's own, so a template shows them through `hide`."""

    def __init__(self, lifecycle: "Lifecycle") -> None:
        run, outcome = lifecycle.run, lifecycle.outcome
        self.id, self.hide = run.results.id, run.vault.hide
        self.explanation = explanation
        self.is_over = lifecycle.phase == "over"
        self.results = outcome[0] if isinstance(outcome, tuple) else None
        self.problem = outcome if isinstance(outcome, Text) else None
        self.report = self.results and report_address(lifecycle.session, self.id)
        self.is_watchable = run.settings.live_view
        self.has_live_view = self.is_watchable and run.camera is not None and not self.is_over

        self.instances = (self.results or run.results).instances if run.plan else run.drafted
        self.rows = list(_rows(self.instances))
        self.business = [row for row in self.rows if row.number]
        self.settled = sum(row.step.status not in ("PENDING", "RUNNING") for row in self.business)
        self.first_fault = next((row.key for row in self.rows if row.status in _FAULTS), "")
        running = (row for row in self.rows if row.step.status == "RUNNING" and not self.is_over)
        self.current = next(running, None)
        self.following = self.current and next((row for row in self.business if row.step.status == "PENDING"), None)

        instance = self.current.instance if self.current else (self.instances or run.results.instances)[0]
        self.name = title_of(instance.model_copy(update={"text": self.hide(instance.text)}))
        self.position = self.current and [other.id for other in self.instances].index(instance.id) + 1
        is_at_step = lifecycle.phase == "running" and self.current
        self.phase = self.current.step.phase if is_at_step and self.current else lifecycle.phase

        now = _seconds(self.results.ended) if self.results else run.clock()
        self.seconds = None if self.problem else now - _seconds(run.results.started)
        self.step_seconds = self.current and now - _seconds(self.current.step.started)

    def page(self, rows: Sequence[Row], shown: Mapping[str, str]) -> Page:
        """The one that the person has turned to, or else the one with the current step."""
        pages, chosen = -(-len(rows) // PAGE), shown.get("page", "")
        at = next((position for position, row in enumerate(rows) if row is self.current or row is self.following), 0)
        index = min(int(chosen), max(pages - 1, 0)) if chosen.isdecimal() and len(chosen) < 9 else at // PAGE
        return Page(rows[index * PAGE : (index + 1) * PAGE], index, pages)


def _rows(instances: Sequence[InstanceResult]) -> Iterator[Row]:
    numbers = count(1)
    for instance in instances:
        for step in instance.steps:
            yield Row(instance, step, next(numbers) if step.phase == "business" else None)


def _seconds(moment: str | None) -> float:
    assert moment
    return datetime.fromisoformat(moment).timestamp()
