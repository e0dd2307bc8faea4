"""The second reading of a plan. A disagreement goes back to the planner once, and then stays with its check."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any

from handrail.core.language import Text
from handrail.testing.plan.batch import Instance
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.plan.model import CasePlan, Plan
from handrail.testing.plan.rendering import rendered
from handrail.testing.plan.validation import refuse
from handrail.testing.reading.reader import UNREAD, Answer, SecondReader

Answers = dict[str, Answer]
Question = dict[str, Any]

_CASES_IN_A_REQUEST = 10
_ROWS_SHOWN = 10

_DISPUTED = Text(
    "The two readings differ. The plan: {assertion}. The second reader: {reading}",
    "两次理解不一致。计划：{assertion}。复核：{reading}",
)
_OMITTED = Text("The second reader finds no assertion for this: {reading}", "复核发现此处没有对应的断言：{reading}")
_SUBJECT = Text("not in the plan", "计划中没有")


class PlanReading:
    def __init__(self, reader: SecondReader) -> None:
        self._reader, self._run = reader, reader.run
        self._answered: dict[str, Answers] = {}
        """By question, so that the same plan never gets a second opinion."""
        self._sent_back: set[int] = set()

    async def read(self, plan: Plan) -> Plan:
        """With its doubts. It is refused if a case has a disagreement for the first time."""
        instances: dict[int, list[Instance]] = {}
        for instance, its_plan in plan.assignments(self._run.unplanned):
            instances.setdefault(id(its_plan), []).append(instance)
        covered = [instances[id(case_plan)] for case_plan in plan.plans]
        found = await self._answers(list(map(self._question, plan.plans, covered)))
        objections = {
            (its[0].case, objection): None
            for case_plan, its, answers in zip(plan.plans, covered, found, strict=True)
            if its[0].case not in self._sent_back
            for objection in _objections(case_plan, its[0].id, answers or {})
        }
        self._sent_back.update(case for case, _ in objections)
        refuse(f"c{case}: {objection}" for case, objection in objections)
        return Plan(plans=list(map(self._with_doubts, plan.plans, covered, found)))

    async def objection_to(self, check: PlannedCheck, instance: Instance, after: str) -> str | None:
        """For a check that is added to a frozen plan."""
        step = {"action": f"After: {after}", "checks": [_shown("added", check, is_optional=False)]}
        question = {"cases": [{"case": self._run.words(instance), "steps": [step]}]}
        if not (answers := await self._reader.answers("plan", question, ["added"])):
            return UNREAD.en
        return None if answers["added"].agrees else _disputed(check, answers["added"]).en

    async def _answers(self, questions: list[Question]) -> list[Answers | None]:
        async def ask(some: list[Question]) -> None:
            ids = [name for question in some for name in _ids(question)]
            if answers := await self._reader.answers("plan", {**self._setting(), "cases": some}, ids):
                self._answered |= {self._key(one): {name: answers[name] for name in _ids(one)} for one in some}

        new = [question for question in questions if self._key(question) not in self._answered]
        await asyncio.gather(
            *(ask(new[at : at + _CASES_IN_A_REQUEST]) for at in range(0, len(new), _CASES_IN_A_REQUEST))
        )
        return [self._answered.get(self._key(question)) for question in questions]

    def _key(self, question: Question) -> str:
        return json.dumps([self._setting(), question])

    def _setting(self) -> Question:
        return _without_empty({"background": self._run.batch.background, "the_person_added": self._run.amendments})

    def _question(self, plan: CasePlan, instances: list[Instance]) -> Question:
        first = instances[0]
        steps = [
            _without_empty(
                {
                    "phase": phase if phase != "business" else "",
                    "action": step.action,
                    **step.stored(without={"action", "checks", "optional_checks"}),
                    "checks": [
                        _shown(_id(first.id, name, number), check, is_optional=number > len(step.checks))
                        for number, check in enumerate(step.all_checks, 1)
                    ],
                }
            )
            for name, phase, step in plan.numbered()
        ]
        rows = [instance.params for instance in instances[:_ROWS_SHOWN] if instance.params]
        case = self._run.batch.cases[first.case - 1].text
        conditions = plan.model_dump(by_alias=False, include={"error_statuses", "environment"}, exclude_defaults=True)
        return _without_empty({"id": first.id, "case": case, "data_rows": rows, "steps": steps, **conditions})

    def _with_doubts(self, plan: CasePlan, instances: list[Instance], answers: Answers | None) -> CasePlan:
        plan, first = plan.model_copy(deep=True), instances[0]
        for name, check in _checks(plan, first.id):
            check.doubt = UNREAD if not answers else None if answers[name].agrees else _disputed(check, answers[name])
            check.added |= bool(answers and answers[name].added)
        if answers and not (whole := answers[first.id]).agrees:
            omitted = PlannedCheck(
                quote=whole.quote or whole.reading or plan.name,
                subject=_SUBJECT.of(self._run.results.language),
                comparator="unobservable",
                doubt=_OMITTED.format(reading=whole.reading),
            )
            plan.steps[-1].checks.append(omitted)
        return plan


def _objections(plan: CasePlan, case: str, answers: Answers) -> Iterator[str]:
    for name, check in _checks(plan, case) if answers else ():
        if not answers[name].agrees:
            yield f"for {check.quote!r} you assert: {rendered(check).en}. A second reader says: {answers[name].reading}"
    if answers and not answers[case].agrees:
        yield f"a second reader finds something left out: {answers[case].reading} {answers[case].quote}"


def _checks(plan: CasePlan, case: str) -> Iterator[tuple[str, PlannedCheck]]:
    for name, _, step in plan.numbered():
        yield from ((_id(case, name, number), check) for number, check in enumerate(step.all_checks, 1))


def _id(case: str, step: str, number: int) -> str:
    return f"{case}.{step}.{number}"


def _ids(question: Question) -> list[str]:
    return [*(check["id"] for step in question["steps"] for check in step.get("checks", ())), question["id"]]


def _shown(name: str, check: PlannedCheck, *, is_optional: bool) -> Question:
    return _without_empty({"id": name, "quote": check.quote, "assertion": rendered(check).en, "optional": is_optional})


def _disputed(check: PlannedCheck, answer: Answer) -> Text:
    return _DISPUTED.format(assertion=rendered(check), reading=answer.reading)


def _without_empty(fields: Question) -> Question:
    return {name: value for name, value in fields.items() if value}
