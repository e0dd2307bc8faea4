"""The short forms by which the report and the exports name and time things."""

from datetime import datetime

from handrail.testing.store.results import InstanceResult, Results, Step


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def title_of(instance: InstanceResult) -> str:
    """What its team calls it, else what its plan does. It has no such name until a plan is frozen."""
    return one_line(instance.label, 200) or instance.name or one_line(instance.text, 80)


def seconds_of(timed: Results | InstanceResult | Step) -> float | None:
    if not (timed.started and timed.ended):
        return None
    return max(0, (datetime.fromisoformat(timed.ended) - datetime.fromisoformat(timed.started)).total_seconds())
