"""A plan: business steps and checks in words, for one case or for all its rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from pydantic import ConfigDict, Field

from handrail.core.feature import Arguments
from handrail.testing import wording
from handrail.testing.assertions.numerals import Number, numbers_in
from handrail.testing.errors import Refused
from handrail.testing.plan.batch import PLACEHOLDER, Instance, column_for, fill
from handrail.testing.store.results import Check, InstanceResult, Phase, Step
from handrail.testing.store.storable import Prose, Storable
from handrail.testing.tracing import states_number

_MOST_FAULTS = 8
_CLOSES_BROWSER = re.compile(r"\W*(?:(?:close|quit|exit) (?:the )?browser|(?:关闭|退出)浏览器)\W*", re.IGNORECASE)
_TECHNICAL = re.compile(r"\btest_[a-z_]+|\b(?:css|xpath)=|querySelector|\bbody[.\[]\d")


class PlannedStep(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    action: Prose = Field(min_length=1)
    """One short business sentence, with its inputs."""
    checks: list[Prose] = []
    """What must be true afterwards: one comparison each, ending in the person's value."""
    optional_checks: list[Prose] = []
    """Those that the person said should only warn."""

    def step_for(self, instance: Instance, name: str, phase: Phase) -> Step:
        return Step(id=name, phase=phase, text=fill(self.action, instance.params), checks=_checks(self, instance))


class CasePlan(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    covers: list[str] = Field(min_length=1)
    """A case id such as c1, which means all its rows; or instance ids of one case, such as c1r2."""
    name: Prose = Field(min_length=1)
    approach: Prose = Field(min_length=1)
    """One or two sentences."""
    setup: list[PlannedStep] = []
    steps: list[PlannedStep] = Field(min_length=1, max_length=1000)
    cleanup: list[PlannedStep] = []
    """Only clean-up that the person asked for."""

    def apply_to(self, instance: InstanceResult) -> None:
        instance.name, instance.approach = fill(self.name, instance.params), fill(self.approach, instance.params)
        instance.steps = self.steps_for(instance)

    def steps_for(self, instance: Instance) -> list[Step]:
        return [step.step_for(instance, name, phase) for name, phase, step in self.numbered()]

    def numbered(self) -> Iterator[tuple[str, Phase, PlannedStep]]:
        phases: list[tuple[str, Phase, list[PlannedStep]]]
        phases = [("p", "setup", self.setup), ("s", "business", self.steps), ("z", "cleanup", self.cleanup)]
        for letter, phase, steps in phases:
            yield from ((f"{letter}{n}", phase, step) for n, step in enumerate(filter(_is_work, steps), 1))


class Plan(Arguments):
    plans: list[CasePlan] = Field(min_length=1)

    def apply_to(self, instances: Sequence[InstanceResult]) -> None:
        for instance, plan in self.assignments(instances):
            plan.apply_to(instance)

    def assignments(self, instances: Sequence[InstanceResult]) -> Iterator[tuple[InstanceResult, CasePlan]]:
        """Each instance that it covers, with its plan."""
        return ((instance, plan) for instance in instances if (plan := self.of(instance)))

    def of(self, instance: Instance) -> CasePlan | None:
        return self._by_id.get(instance.id) or self._by_id.get(f"c{instance.case}")

    @cached_property
    def _by_id(self) -> dict[str, CasePlan]:
        return {name: plan for plan in self.plans for name in plan.covers}


def require_sound(plan: Plan, instances: Sequence[InstanceResult], words: Callable[[Instance], str]) -> None:
    """It must cover each instance once, and expect nothing that is not in the person's `words`."""
    _refuse(_coverage_faults(plan, instances))
    pairs = plan.assignments(instances)
    _refuse(f"c{pair.case}: {fault}" for pair, its in pairs for fault in _inventions(its.steps_for(pair), words(pair)))


def require_whole(
    plan: Plan, instances: Sequence[InstanceResult], cases: Mapping[int, str], *, with_doubts: bool
) -> None:
    """It must leave out nothing that the `cases` state. A doubt is a value that may or may not be an expectation."""

    def faults() -> Iterator[str]:
        for instance, its_plan in plan.assignments(instances):
            steps, template = its_plan.steps_for(instance), cases[instance.case]
            yield from (f"{instance.id}: {fault}" for fault in _omissions(steps, template, instance))
            checks = "\n".join(check.text for step in steps for check in step.checks).casefold()
            for value in wording.likely_expectations(template) if with_doubts else ():
                if fill(value, instance.params).casefold() not in checks and not _is_an_input(
                    value, template, its_plan
                ):
                    yield f"c{instance.case}: no check has {value!r}. If it is no expectation, submit the plan again."

    _refuse(faults())


def _is_an_input(value: str, case: str, plan: CasePlan) -> bool:
    """A column that the case names once, and that a step enters. One that is named twice may be expected as well."""
    actions = (step.action for _, _, step in plan.numbered() if value in step.action)
    is_entered = any(not wording.VERIFIES.search(action) for action in actions)
    return bool(PLACEHOLDER.fullmatch(value)) and case.count(value) == 1 and is_entered


def _refuse(faults: Iterable[str]) -> None:
    found: dict[str, None] = {}
    for fault in faults:
        found[fault] = None
        if len(found) >= _MOST_FAULTS:
            break
    if found:
        raise Refused("\n".join(found))


def invention(check: str, words: str) -> str | None:
    """What the check expects that the person never said."""
    value = wording.claim_of(check).value
    if isinstance(value, Number) and not states_number(words, value):
        return str(value)
    return next(
        (quotation for quotation in wording.quotations(check) if quotation.casefold() not in words.casefold()), None
    )


def _is_work(step: PlannedStep) -> bool:
    """The program closes the browser itself."""
    return bool(step.checks or step.optional_checks) or not _CLOSES_BROWSER.fullmatch(step.action)


def _checks(step: PlannedStep, instance: Instance) -> list[Check]:
    return [
        Check(id=number, text=fill(text, instance.params), required=number <= len(step.checks))
        for number, text in enumerate([*step.checks, *step.optional_checks], 1)
    ]


def _coverage_faults(plan: Plan, instances: Sequence[Instance]) -> Iterator[str]:
    cases = {name: instance.case for instance in instances for name in (instance.id, f"c{instance.case}")}
    counts = Counter(name for case_plan in plan.plans for name in case_plan.covers)
    yield from (f"There is no case or instance {name}." for name in counts if name not in cases)
    for case_plan in plan.plans:
        if len({cases[name] for name in case_plan.covers if name in cases}) > 1:
            yield f"{', '.join(case_plan.covers)} are different cases, and each needs a plan of its own."
    for instance in instances:
        if (count := sum(counts[name] for name in {instance.id, f"c{instance.case}"})) != 1:
            yield f"{instance.id} is covered {count} times, and must be covered once."


def _inventions(steps: Sequence[Step], words: str) -> Iterator[str]:
    checks = [check for step in steps for check in step.checks]
    if not any(check.required for step in steps if step.phase == "business" for check in step.checks):
        yield "its steps have no check. If the person gave no expectation, ask with test_ask; never invent one."
    if not all(check.required for check in checks) and not wording.OPTIONAL.search(words):
        yield "the person made no check optional."
    for check in checks:
        if value := invention(check.text, words):
            yield f"the check {check.text!r} has {value!r}, which the person never said."
    for text in (*(step.text for step in steps), *(check.text for check in checks)):
        for foreign in (*_TECHNICAL.findall(text), *(found[0] for found in PLACEHOLDER.finditer(text))):
            if foreign not in words:
                yield f"{foreign!r} does not belong in a plan, which has only business words and the task's columns."


def _omissions(steps: Sequence[Step], template: str, instance: Instance) -> Iterator[str]:
    planned = "\n".join(text for step in steps for text in (step.text, *(check.text for check in step.checks)))
    for name in PLACEHOLDER.findall(template):
        if (column := column_for(name, instance.params)) and instance.params[column] not in planned:
            yield f"the plan leaves out or changes ${{{name}}}. Write the placeholder itself."
    for quotation in wording.quotations(template):
        if fill(quotation, instance.params) not in planned:
            yield f"the plan leaves out or changes {quotation!r}."
    for number in wording.stated_numbers(template):
        if number not in numbers_in(planned) and (number == 1 or not states_number(planned, number)):
            yield f"the plan leaves out or changes the number {number}."
