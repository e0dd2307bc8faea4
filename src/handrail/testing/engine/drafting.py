"""Making the plan for a whole batch from its recordings' plans and the model's."""

from collections.abc import Sequence

from handrail.testing.plan.batch import Batch, Instance, words_of
from handrail.testing.plan.model import CasePlan, Plan
from handrail.testing.plan.validation import require_sound
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.secrets.vault import Vault
from handrail.testing.store.results import Part


class Drafting:
    def __init__(self, batch: Batch, part: Part, recordings: RecordingStore, vault: Vault) -> None:
        self._batch, self._recordings, self._vault = batch, recordings, vault
        self._recorded = recordings.plans(part.of(batch))
        self._submitted: list[tuple[CasePlan, set[int]]] = []
        """With the cases that each covers."""

    def accept(self, plan: Plan, unplanned: Sequence[Instance], amendments: Sequence[str]) -> Plan:
        """For the instances that have no recording. Earlier plans stand for the cases that this one leaves out."""

        def said(instance: Instance) -> str:
            """The model has seen the words with their secrets hidden."""
            words = words_of(instance, amendments)
            return f"{words}\n{self._vault.hide(words)}"

        known = {name: instance.case for instance in unplanned for name in (instance.id, f"c{instance.case}")}
        new = [(its_plan, {known.get(name, 0) for name in its_plan.covers}) for its_plan in plan.plans]
        replaced = {0, *(case for _, cases in new for case in cases)}
        kept = [(its_plan, cases) for its_plan, cases in self._submitted if not cases & replaced]
        self._submitted = sorted([*kept, *new], key=lambda submitted: min(submitted[1]))
        whole = Plan(plans=[its_plan for its_plan, _ in self._submitted])
        # Once the person has asked for changes, a plan may leave a column out.
        cases = {} if amendments else {case: self._batch.cases[case - 1].text for case in known.values()}
        require_sound(whole, unplanned, said, cases)
        return whole

    def complete(self, plan: Plan | None) -> Plan:
        return Plan.model_construct(plans=[*(plan.plans if plan else ()), *self._recorded])

    def forget_recordings(self) -> bool:
        """Whether it had any. A plan that the person wants changed is not the recorded one."""
        self._recordings.forget()
        had_any, self._recorded = bool(self._recorded), []
        return had_any
