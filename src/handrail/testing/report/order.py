"""A step's operations and checks in the order in which they happened."""

import math

from handrail.testing.store.results import Capture, Check, InstanceResult, Operation, Step

Observations = dict[str, Capture]
"""By `<step>.<output>`."""


def observations_of(instance: InstanceResult) -> Observations:
    return {
        f"{step.id}.{capture.output}": capture
        for step in instance.steps
        for capture in step.captures
        if capture.state == "observed"
    }


def observed(reference: str | None, observations: Observations) -> Capture | None:
    return observations.get(".".join(reference.split(".")[:2])) if reference else None


def in_order(step: Step, observations: Observations) -> list[Operation | Check]:
    def moment(item: Operation | Check) -> float:
        return item.id if isinstance(item, Operation) else _moment_of(item, step, observations)

    # The sort is stable, so a check follows the operation that it ties with.
    items: list[Operation | Check] = [*step.operations, *step.checks]
    return sorted(items, key=moment)


def _moment_of(check: Check, step: Step, observations: Observations) -> float:
    """A check may be bound before its value is read, and belongs where the later of the two happened."""
    binding = check.binding
    if binding is None or (actual := observed(binding.actual, observations)) is None:
        return math.inf
    captures = [actual, observed(binding.expected_from, observations) or actual]
    read = max(_read_at(capture, step) for capture in captures)
    if binding.call is None or read > binding.call:
        return read
    return max([binding.call, *(operation.id for operation in step.operations if operation.call == binding.call)])


def _read_at(capture: Capture, step: Step) -> int:
    if capture.kind != "http":
        return capture.id
    captures = [other.id for other in step.captures if other.kind == "http" and other.call == capture.call]
    requests = [
        operation.id
        for operation in step.operations
        if operation.action == "request" and operation.call == capture.call
    ]
    return max(capture.id, dict(zip(captures, requests, strict=False)).get(capture.id, 0))
