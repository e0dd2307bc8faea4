"""A case for a human tester: what to do and what to expect, and nothing of how this run came out."""

from collections.abc import Iterator

from handrail.core.language import Language
from handrail.testing.report import markdown, words
from handrail.testing.report.order import Observations, in_order, observations_of, observed
from handrail.testing.report.sentences import Narrator
from handrail.testing.report.summary import title_of
from handrail.testing.store.results import Check, InstanceResult, Phase, Step

BETWEEN_CASES = b"\n---\n\n"


def manual_case(instance: InstanceResult, language: Language) -> str:
    narrator = Narrator(language)
    observations = observations_of(instance)

    def table(phase: Phase) -> str:
        rows = [row for step in instance.steps if step.phase == phase for row in _rows(step, observations, narrator)]
        numbered = [(str(number), *row) for number, row in enumerate(rows, 1)]
        return markdown.table(map(narrator.say, words.COLUMNS), numbered) if rows else ""

    background = markdown.block(instance.background) if instance.background else ""
    parts = {
        words.WORDING: markdown.block(instance.text),
        words.PRECONDITIONS: "\n\n".join(filter(None, [background, table("setup")])) or narrator.say(words.NONE),
        words.STEPS: table("business") or narrator.say(words.NO_PLAN),
        words.CLEANUP: table("cleanup") or narrator.say(words.NONE),
    }
    sections = (f"## {narrator.say(heading)}\n\n{body}\n" for heading, body in parts.items())
    return "\n".join([f"# {instance.id} · {markdown.prose(title_of(instance))}\n", *sections])


def _rows(step: Step, observations: Observations, narrator: Narrator) -> Iterator[tuple[str, str]]:
    """Action and expectation. Where the run did not get through a step, the plan's wording keeps the case whole."""
    items = [
        item
        for item in in_order(step, observations)
        if (item.status != "NOT_RUN" if isinstance(item, Check) else item.state == "succeeded")
    ]
    for item in items:
        yield _check_row(item, observations, narrator) if isinstance(item, Check) else (narrator.action(item), "")
    if not items:
        yield markdown.prose(step.text), ""
    elif step.status != "SUCCEEDED" and all(check.status == "NOT_RUN" for check in step.checks):
        yield narrator.say(words.FINISH_STEP, step=markdown.prose(step.text)), ""
    for check in step.checks:
        if check.status == "NOT_RUN":
            yield _check_row(check, observations, narrator)


def _check_row(check: Check, observations: Observations, narrator: Narrator) -> tuple[str, str]:
    capture = observed(check.binding.actual, observations) if check.binding else None
    expectation = markdown.prose(check.text)
    return narrator.reading(capture), expectation if check.required else narrator.say(words.OPTIONAL, check=expectation)
