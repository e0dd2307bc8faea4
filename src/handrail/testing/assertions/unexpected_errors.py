"""What went wrong in a step that none of its checks would show."""

from collections.abc import Callable, Collection, Sequence

from pydantic import JsonValue

from handrail.testing.assertions.expectations import Expectation
from handrail.testing.assertions.observations import Observation
from handrail.testing.store.results import InstanceResult, Operation, Step


def has_done_anything(step: Step) -> bool:
    return any(operation.state == "succeeded" for operation in step.operations) or any(
        capture.state == "observed" for capture in step.captures
    )


def overlooked(step: Step, expected: Collection[int], judges: Callable[[str], Sequence[Expectation]]) -> str | None:
    """`expected` are the error statuses that the case expects, and `judges` gives the checks on an output."""
    operations = _real_operations(step)
    for position, operation in enumerate(operations, 1):
        later = [following for following in operations[position:] if following.writes or not operation.writes]
        if operation.state != "succeeded" and not any(following.state == "succeeded" for following in later):
            return f"The operation {operation.description!r} did not succeed."
        if (status := _status(operation)) < 400 or status in expected:
            continue
        checks = [
            expectation
            for capture in step.captures
            if capture.call == operation.call
            for expectation in judges(capture.output)
        ]
        if any(
            expectation.actual.path == ("status",) or (status < 500 and not expectation.is_negative)
            for expectation in checks
        ):
            continue
        is_gone = step.phase == "cleanup" and status in (404, 410) and not operation.writes
        was_put_right = not checks and any(0 < _status(following) < 400 for following in later)
        if not (is_gone or was_put_right):
            return f"The request {operation.description!r} got the status {status}, which the task does not expect."
    return None


def has_nothing_to_clean(instance: InstanceResult, observations: Sequence[Observation]) -> bool:
    """`observations` are the clean-up step's. A 404 for a removal may only mean that its address was wrong."""
    writes = [
        operation for step in instance.steps for operation in step.operations if operation.writes and operation.sent
    ]
    looks = [
        observation.value
        for observation in observations
        if all(write.call != observation.capture.call for write in writes)
    ]
    return all(400 <= _status(write) < 500 for write in writes) or any(map(_shows_absence, looks))


def _real_operations(step: Step) -> list[Operation]:
    """Without the successful waits, which must not count as putting an earlier failure right."""
    return [operation for operation in step.operations if operation.action != "wait" or operation.state != "succeeded"]


def _status(operation: Operation) -> int:
    return int(operation.outcome) if operation.action == "request" and operation.state == "succeeded" else 0


def _shows_absence(value: JsonValue) -> bool:
    if isinstance(value, dict) and "status" in value:
        return value["status"] in (404, 410) or value["body"] == []
    return not value
