"""Making the plan for a whole batch from its recordings' plans and the model's, each held to the person's words."""

from typing import TYPE_CHECKING

from handrail.testing.errors import Refused
from handrail.testing.plan.batch import Instance
from handrail.testing.plan.model import CasePlan, Plan, require_sound, require_whole
from handrail.testing.replay.recordings import damaged
from handrail.testing.store.history import result_for
from handrail.testing.store.results import InstanceResult, Part

if TYPE_CHECKING:
    from handrail.testing.engine.run import Run


class Drafting:
    def __init__(self, run: "Run", part: Part) -> None:
        self._run = run
        self._has_doubted = False
        self._recorded = [self._checked(plan, first) for plan, first in run.recordings.plans(part.of(run.batch))]

    def complete(self, plan: Plan | None) -> Plan:
        """The model's plan is for the instances that have no recording."""
        if plan:
            self._require_sound(plan, unplanned := self._run.unplanned)
            if not self._run.has_changes:
                with_doubts, self._has_doubted = not self._has_doubted, True
                self._require_whole(plan, unplanned, with_doubts=with_doubts)
        return Plan.model_construct(plans=[*(plan.plans if plan else ()), *self._recorded])

    def forget_recordings(self) -> bool:
        """Whether it had any. A plan that the person wants changed is not the recorded one."""
        self._run.recordings.forget()
        had_any, self._recorded = bool(self._recorded), []
        return had_any

    def _checked(self, recorded: CasePlan, first: Instance) -> CasePlan:
        """Anyone can edit a replay file."""
        alone = Plan(plans=[recorded.model_copy(update={"covers": [first.id]})])
        try:
            self._require_sound(alone, [result_for(first)])
            self._require_whole(alone, [result_for(first)], with_doubts=False)
        except Refused as error:
            raise damaged(self._run.recordings.file, self._run.vault.hide(str(error)).rstrip(".")) from None
        return recorded

    def _require_sound(self, plan: Plan, instances: list[InstanceResult]) -> None:
        words, hide = self._run.words, self._run.vault.hide
        # The model has seen the words with their secrets hidden.
        require_sound(plan, instances, lambda instance: f"{words(instance)}\n{hide(words(instance))}")

    def _require_whole(self, plan: Plan, instances: list[InstanceResult], *, with_doubts: bool) -> None:
        cases = {
            instance.case: self._run.vault.hide(self._run.batch.cases[instance.case - 1].text) for instance in instances
        }
        require_whole(plan, instances, cases, with_doubts=with_doubts)
