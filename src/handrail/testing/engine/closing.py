"""The end of an instance's attempt: its status, its recording, and whether it is tried again."""

from collections.abc import Sequence

from handrail.core.support.clock import iso
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Unrecordable
from handrail.testing.replay.recorder import Trace
from handrail.testing.store.results import Finding
from handrail.testing.store.statuses import set_aside, settle


def close(instance_run: InstanceRun, findings: Sequence[Finding]) -> InstanceRun | None:
    """Returns the next attempt, if there is one."""
    run, instance = instance_run.run, instance_run.instance
    instance.ended, instance_run.is_over = iso(run.clock()), True
    payload = {"findings": [finding.stored(run.vault) for finding in findings]}
    settle(instance, findings)
    if _is_tried_again(instance_run):
        run.record("instance.retried", payload, instance=instance.id)
        set_aside(instance)
        instance_run.plan.apply_to(instance)
        return InstanceRun(run, instance)
    if instance.status in ("PASS", "FLAKY"):
        try:
            _keep_recording(instance_run)
        except Unrecordable as why:
            reason = {"en": run.vault.hide(why.text.en), "zh": run.vault.hide(why.text.zh)}
            run.record("replay.declined", reason, instance=instance.id)
    run.record("instance.finished", payload, instance=instance.id)
    run.finished += 1
    return None


def trace_of(instance_run: InstanceRun) -> Trace:
    run, instance = instance_run.run, instance_run.instance
    return Trace(
        instance=instance,
        plan=instance_run.plan,
        added=run.added,
        words=run.words(instance),
        origins=[origin for origin in run.origins(instance) if origin not in run.approved_origins],
        moves=instance_run.moves,
        repaired=instance_run.repaired,
        observations=instance_run.observations,
    )


def _is_tried_again(instance_run: InstanceRun) -> bool:
    """A model that tried again might find another way, and a clean-up that failed leaves no fair start."""
    run, instance = instance_run.run, instance_run.instance
    return (
        len(instance.attempts) < run.settings.retries
        and instance.status in ("FAIL", "ERROR")
        and bool(instance_run.recording)
        and not run.is_halted
        and not any(step.went_wrong for step in instance.steps if step.phase == "cleanup")
    )


def _keep_recording(instance_run: InstanceRun) -> None:
    recordings, recording = instance_run.run.recordings, instance_run.recording
    if recording and instance_run.is_draft:
        recordings.add_row(instance_run.instance, recording)
    elif recording and not instance_run.repaired:
        recordings.confirm(instance_run.instance, recording)
    elif recordings.is_recording and instance_run.instance.status == "PASS":
        recordings.add(trace_of(instance_run), recording)
