"""How the gate combines several features. With one feature, tests/host covers it on the real host."""

import asyncio

import pytest

from handrail.core.events import CallSettled, Events
from handrail.core.feature import Feature
from handrail.core.gate import Consent, Gate
from handrail.core.language import Text
from handrail.core.requests.preview import question_of
from handrail.core.verdicts import Verdict


class Says(Feature):
    def __init__(self, name, first, last="pass"):
        self.name, self.first, self.last = name, first, last

    async def judge(self, call, effects):
        if self.first == "crash":
            raise RuntimeError
        return Verdict(self.first, self.name, Text.plain("reason"))

    async def admit(self, call, effects):
        return Verdict(self.last, self.name)


class Person:
    def __init__(self):
        self.questions = []

    async def own_stops(self, call, effects):
        return []

    async def consent(self, call, effects, stops):
        self.questions.append(question_of(stops).en)
        return Consent("approved")


@pytest.mark.parametrize(
    ("features", "questions", "rule", "outcome"),
    [
        ([Says("a", "ask"), Says("b", "ask")], ["Handrail [a] reason\nHandrail [b] reason"], "a", "ran"),
        ([Says("a", "ask"), Says("b", "deny")], [], "b", "denied"),
        ([Says("a", "ask"), Says("b", "pass", "deny")], ["Handrail [a] reason"], "b", "denied"),
        ([Says("a", "pass"), Says("b", "crash")], [], "gate-fault", "denied"),
    ],
)
def test_the_strictest_wins_with_at_most_one_prompt(world, features, questions, rule, outcome):
    call, person, events, settled, analysed = world.call("bash", "true"), Person(), Events(), [], []

    async def note(event):
        settled.append((event.verdict.rule, event.outcome))

    async def crash(event):
        raise RuntimeError

    async def scenario():
        gate = Gate(lambda call: analysed.append(call) or (), features, person, events)
        refusal = await gate.authorise(call)
        await gate.finish(call.session.id, call.id, failed=False)
        return refusal

    events.subscribe(CallSettled, crash)
    events.subscribe(CallSettled, note)
    assert (asyncio.run(scenario()) is None) == (outcome == "ran")
    assert (person.questions, settled) == (questions, [(rule, outcome)])
    assert len(analysed) == 1 + len(questions)
