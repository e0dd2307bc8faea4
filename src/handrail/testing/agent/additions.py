"""Checks that the model adds while a run goes on."""

from handrail.testing.engine.arguments import Proposal
from handrail.testing.engine.run import Run
from handrail.testing.errors import Refused
from handrail.testing.plan.batch import fill
from handrail.testing.plan.model import invention
from handrail.testing.store.results import Addition, Check, InstanceResult, Step


def add_check(run: Run, proposal: Proposal) -> None:
    """It becomes a step of its own, which can only read."""
    if run.revisions >= run.settings.max_revisions:
        raise Refused(f"A run takes at most {run.settings.max_revisions} added checks.")
    chosen = [instance for instance in run.unplanned if {instance.id, f"c{instance.case}"} & set(proposal.instances)]
    if not run.plan or set(proposal.instances) - {
        name for instance in chosen for name in (instance.id, f"c{instance.case}")
    }:
        raise Refused("Name instances of the frozen plan.")
    for instance in chosen:
        _require_room(instance, run.words(instance), proposal)
    run.revisions += 1
    has_seen = any(step.captures for instance in run.results.instances for step in instance.steps)
    post_hoc = proposal.post_hoc or has_seen
    addition = Addition(revision=run.revisions, source=proposal.source, after=proposal.after, post_hoc=post_hoc)
    for instance in chosen:
        check = Check(id=1, text=fill(proposal.check, instance.params), required=proposal.required)
        step = Step(id=f"x{run.revisions}", phase="business", text=check.text, checks=[check])
        run.add_step(instance, step, addition)


def _require_room(instance: InstanceResult, words: str, proposal: Proposal) -> None:
    if fill(proposal.source, instance.params) not in words:
        raise Refused(f"The source is not in the person's words for {instance.id}. Quote them exactly.")
    if value := invention(fill(proposal.check, instance.params), words):
        raise Refused(f"The person never said {value!r}.")
    ahead = [step.id for step in instance.steps if step.status in ("PENDING", "RUNNING") and step.phase == "business"]
    if proposal.after not in ahead:
        raise Refused(f"In {instance.id} a check can only follow: {', '.join(ahead) or 'nothing, as it is over'}.")
