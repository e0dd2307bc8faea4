"""A plan: business steps in words and checks as data, for one case or for all its rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated

from pydantic import ConfigDict, Field, WithJsonSchema

from handrail.core.feature import Arguments
from handrail.testing.plan.batch import Instance, fill
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.plan.conditions import Environment, Mock, Viewport
from handrail.testing.plan.rendering import rendered
from handrail.testing.store.results import Check, InstanceResult, Phase, Step
from handrail.testing.store.storable import Prose, Storable

_AS_ABOVE = WithJsonSchema({"type": "array", "items": {"type": "object"}})
"""Every request carries the schema, which would otherwise spell a check out six times."""


class PlannedStep(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    action: Prose = Field(min_length=1)
    """One short business sentence, with its inputs."""
    checks: list[PlannedCheck] = []
    """What must be true afterwards: one assertion each."""
    optional_checks: Annotated[list[PlannedCheck], _AS_ABOVE] = []
    """Those that the person said should only warn, in the same form."""
    sign_in: Prose = ""
    """On a set-up step that only signs in: the account's role or name, the same in every case."""
    role: Prose = ""
    """In a case with several people: whose browser this and the following steps use."""
    viewport: Viewport = ""
    """The window's size from this step on, such as 375x667."""
    mocks: list[Mock] = []
    """Replies that the page gets in place of the server's, from this step on."""

    @property
    def all_checks(self) -> list[PlannedCheck]:
        return [*self.checks, *self.optional_checks]

    def step_for(self, instance: Instance, name: str, phase: Phase) -> Step:
        checks = [
            Check(
                id=number,
                text=check.quote,
                assertion=rendered(check),
                inferred=check.is_inferred,
                required=number <= len(self.checks),
                planned=check,
            )
            for number, check in enumerate((check.for_row(instance.params) for check in self.all_checks), 1)
        ]
        return Step(id=name, phase=phase, text=fill(self.action, instance.params), checks=checks)


class CasePlan(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    covers: list[str] = Field(min_length=1)
    """A case id such as c1, which means all its rows; or instance ids of one case, such as c1r2."""
    name: Prose = Field(min_length=1)
    approach: Prose = Field(min_length=1)
    """One or two sentences."""
    opens: Prose = ""
    """For a case that starts in the browser: its first address, or `/`. Handrail opens it, after any `signIn` step, and
    shows you the page. Leave it out to go on from where the sign-in leads."""
    setup: Annotated[list[PlannedStep], _AS_ABOVE] = []
    """Preconditions that the person named, in the form of `steps`."""
    steps: list[PlannedStep] = Field(min_length=1, max_length=1000)
    cleanup: Annotated[list[PlannedStep], _AS_ABOVE] = []
    """Only clean-up that the person asked for, in the form of `steps`."""
    error_statuses: list[int] = []
    """HTTP statuses from 400 up that the case expects a page or a request to get. Any other is an error."""
    environment: Environment | None = None
    """Only what the case asks for."""

    def apply_to(self, instance: InstanceResult) -> None:
        instance.name, instance.approach = fill(self.name, instance.params), fill(self.approach, instance.params)
        instance.steps = self.steps_for(instance)

    def steps_for(self, instance: Instance) -> list[Step]:
        return [step.step_for(instance, name, phase) for name, phase, step in self.numbered()]

    def numbered(self) -> Iterator[tuple[str, Phase, PlannedStep]]:
        phases: list[tuple[str, Phase, list[PlannedStep]]]
        phases = [("p", "setup", self.setup), ("s", "business", self.steps), ("z", "cleanup", self.cleanup)]
        for letter, phase, steps in phases:
            yield from ((f"{letter}{n}", phase, step) for n, step in enumerate(steps, 1))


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
