"""Checks that the model adds while a run goes on."""

from handrail.testing.engine.arguments import Proposal
from handrail.testing.engine.run import Run
from handrail.testing.errors import Refused
from handrail.testing.plan.model import PlannedStep
from handrail.testing.plan.validation import check_faults, refuse
from handrail.testing.reading.plans import PlanReading
from handrail.testing.store.results import Addition, InstanceResult


async def add_check(run: Run, proposal: Proposal, reading: PlanReading) -> None:
    """The check becomes a step of its own, which can only read."""
    if run.revisions >= run.settings.max_revisions:
        raise Refused(f"A run takes at most {run.settings.max_revisions} added checks.")
    chosen = [instance for instance in run.unplanned if {instance.id, f"c{instance.case}"} & set(proposal.instances)]
    if not run.plan or set(proposal.instances) - {
        name for instance in chosen for name in (instance.id, f"c{instance.case}")
    }:
        raise Refused("Name instances of the frozen plan.")
    for instance in chosen:
        refuse(check_faults(proposal.check.for_row(instance.params), run.words(instance)))
        _require_room(instance, proposal)
    for instance in {instance.case: instance for instance in chosen}.values():
        after = next(step.text for step in instance.steps if step.id == proposal.after)
        if objection := await reading.objection_to(proposal.check.for_row(instance.params), instance, after):
            raise Refused(objection)
    _add(run, proposal, chosen)


def _add(run: Run, proposal: Proposal, chosen: list[InstanceResult]) -> None:
    for instance in chosen:  # Another worker may have gone on during the reading.
        _require_room(instance, proposal)
    run.revisions += 1
    check, name = proposal.check, f"x{run.revisions}"
    post_hoc = proposal.post_hoc or any(step.captures for instance in run.results.instances for step in instance.steps)
    addition = Addition(revision=run.revisions, source=check.quote, after=proposal.after, post_hoc=post_hoc)
    run.added[name] = step = PlannedStep.model_validate(
        {"action": check.quote, "checks" if proposal.required else "optional_checks": [check]}
    )
    for instance in chosen:
        run.add_step(instance, step.step_for(instance, name, "business"), addition)


def _require_room(instance: InstanceResult, proposal: Proposal) -> None:
    ahead = [step.id for step in instance.steps if step.status in ("PENDING", "RUNNING") and step.phase == "business"]
    if proposal.after not in ahead:
        raise Refused(f"In {instance.id} a check can only follow: {', '.join(ahead) or 'nothing, as it is over'}.")
