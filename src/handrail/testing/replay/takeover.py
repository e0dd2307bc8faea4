"""A row that another row's recording cannot finish. It goes on from that move, so that no write is repeated."""

from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Failed
from handrail.testing.replay.placeholders import filled, without_prose
from handrail.testing.replay.recordings import Move, RecordedCase


def require_evidence(instance_run: InstanceRun) -> None:
    """What showed an outcome for one row, such as an error's wording, need not be what shows it for the next."""
    if _refuted(instance_run):
        raise Failed("The evidence that another row had for an inferred check is not there.")


def withdraw(instance_run: InstanceRun) -> None:
    """Take back the bindings that have no value or whose evidence is missing. A stated value that was read stands."""
    step, observations, refuted = instance_run.step, instance_run.observations, _refuted(instance_run)
    moves = instance_run.moves[step.id]
    for check in (check for check in step.checks if check.id in instance_run.bound):
        key = instance_run.bound[check.id].actual.key
        if key in observations and check.id not in refuted:
            continue
        instance_run.unbind(check)
        moves[:] = [move for move in moves if move.get("check") != check.id]
        if key in observations and observations[key].capture.kind != "http" and not instance_run.judges_of(key[1]):
            del observations[key]
            moves[:] = [move for move in moves if move.get("output") != key[1]]


def other_way(instance_run: InstanceRun, tried: list[RecordedCase]) -> RecordedCase | None:
    """A further row's recording, which began as this row has."""
    instance = instance_run.instance
    started = [step.id for step in instance.steps if step.started and not instance_run.planned[step.id].sign_in]

    def begins_alike(recording: RecordedCase) -> bool:
        for name in started:
            done = list(map(without_prose, instance_run.moves[name]))
            its: list[Move] = [without_prose(filled(move, instance.params)) for move in recording.by_id[name].moves]
            if done != (its[: len(done)] if name == instance_run.step.id else its):
                return False
        return True

    drafts = instance_run.run.recordings.drafts.for_row(instance, instance_run.plan)
    return next((draft for draft in drafts if not any(draft is old for old in tried) and begins_alike(draft)), None)


def _refuted(instance_run: InstanceRun) -> list[int]:
    observations = instance_run.observations
    return [
        number
        for number, expectation in instance_run.bound.items()
        if expectation.inference
        and all(reference.key in observations for reference in expectation.references)
        and expectation.compute(observations).status != "PASS"
    ]
