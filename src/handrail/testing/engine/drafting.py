"""Making the plan for a whole batch from its recordings' plans and the model's, each held to the person's words."""

from collections.abc import Sequence

from handrail.testing.errors import Refused
from handrail.testing.plan.batch import Batch, Instance, words_of
from handrail.testing.plan.model import CasePlan, Plan, require_sound, require_whole
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.replay.recordings import damaged
from handrail.testing.secrets.vault import Vault
from handrail.testing.store.history import result_for
from handrail.testing.store.results import InstanceResult, Part


class Drafting:
    def __init__(self, batch: Batch, part: Part, recordings: RecordingStore, vault: Vault) -> None:
        self._batch, self._recordings, self._vault = batch, recordings, vault
        self.has_changes = False
        """The person has asked for changes to a draft, so the next may leave part of the task out."""
        self._has_doubted = False
        self._recorded = [self._checked(plan, first) for plan, first in recordings.plans(part.of(batch))]

    def complete(self, plan: Plan | None, unplanned: list[InstanceResult], amendments: Sequence[str]) -> Plan:
        """The model's plan is for the `unplanned` instances, which have no recording."""
        if plan:
            self._require_sound(plan, unplanned, amendments)
            if not self.has_changes:
                with_doubts, self._has_doubted = not self._has_doubted, True
                self._require_whole(plan, unplanned, with_doubts=with_doubts)
        return Plan.model_construct(plans=[*(plan.plans if plan else ()), *self._recorded])

    def forget_recordings(self) -> bool:
        """Whether it had any. A plan that the person wants changed is not the recorded one."""
        self._recordings.forget()
        had_any, self._recorded = bool(self._recorded), []
        return had_any

    def _checked(self, recorded: CasePlan, first: Instance) -> CasePlan:
        """Anyone can edit a replay file."""
        alone = Plan(plans=[recorded.model_copy(update={"covers": [first.id]})])
        try:
            self._require_sound(alone, [result_for(first)], amendments=())
            self._require_whole(alone, [result_for(first)], with_doubts=False)
        except Refused as error:
            raise damaged(self._recordings.file, self._vault.hide(str(error)).rstrip(".")) from None
        return recorded

    def _require_sound(self, plan: Plan, instances: list[InstanceResult], amendments: Sequence[str]) -> None:
        def said(instance: Instance) -> str:
            """The model has seen the words with their secrets hidden."""
            words = words_of(instance, amendments)
            return f"{words}\n{self._vault.hide(words)}"

        require_sound(plan, instances, said)

    def _require_whole(self, plan: Plan, instances: list[InstanceResult], *, with_doubts: bool) -> None:
        cases = {instance.case: self._vault.hide(self._batch.cases[instance.case - 1].text) for instance in instances}
        require_whole(plan, instances, cases, with_doubts=with_doubts)
