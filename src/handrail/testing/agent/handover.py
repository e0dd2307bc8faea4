"""What a model is told when it starts with a fresh context, or takes over from a recording."""

from handrail.testing.agent import briefing
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.run import Run
from handrail.testing.engine.worker import Worker


def known_sign_ins(run: Run) -> str:
    known = run.recordings.sign_ins(instance.case for instance in run.unplanned)
    lines = [f'"{step.sign_in}": {step.action}' for step in known]
    intro = "\n\nThese sign-ins are recorded. For the same account, use the same `signIn`:"
    return run.vault.hide("\n".join([intro, *lines])) if lines else ""


def preface(run: Run) -> str:
    said = [f"The person has since said: {words}" for words in run.amendments]
    return "\n".join([f"The test's plan is frozen. {briefing.setting(run)}", *said])


async def progress(worker: Worker, *, has_replayed: bool) -> str:
    """What Handrail has done of the current instance, whose browser the step uses, and the page in it."""
    instance_run = worker.active
    lines = _replayed(instance_run) if has_replayed else []
    if worker.turn_to_role():
        lines.append(f"This step uses the browser of {instance_run.role}.")
    if lines and worker.browser_session:
        lines.append(await worker.browser_session.news())
    return worker.run.vault.hide("".join(f"\n{line}" for line in lines))


def _replayed(instance_run: InstanceRun) -> list[str]:
    done = [
        f"{step.id}: {operation.description}"
        for step in instance_run.instance.steps
        for operation in step.operations
        if operation.state == "succeeded"
    ]
    lines = ["Handrail has done this much from a recording. Do not repeat it:", *done] if done else []
    if obstacle := instance_run.obstacle:
        lines += [f"The recording, made with another row, could not go on: {obstacle}", "Go on from here."]
        lines += [briefing.state(instance_run).removeprefix(briefing.position(instance_run, in_full=True)).strip()]
    return lines
