import asyncio
from pathlib import Path

from handrail.core.calls import Session
from handrail.decide.decider import Decider
from handrail.decide.ledger import Ledger
from handrail.decide.questions import Question
from handrail.decide.settings import DecideSettings
from tests.decide.rig import SESSION, rigged
from tests.typesafe import noul
from tests.waiting import TIMEOUT


def asker(rig, **common):
    decider = Decider(rig.transport, Ledger(Path(), rig.clock), rig.clock)

    async def ask(channel="grounded", state="A", session=SESSION, wording="", **settings):
        settings = DecideSettings(ledger=False, **common, **settings)
        return (await decider.decide(settings, session, Question.of(channel, wording), state, TIMEOUT)).outcome

    return ask


@rigged
async def test_only_advice_is_cached_and_only_for_the_same_question(rig, server):
    ask = asker(rig)
    server.will(noul(2), noul(1))
    assert [(await ask()).cached for _ in range(3)] == [False, False, True]
    others = [{"state": "B"}, {"session": Session("2", "", "2")}, {"wording": "Is it?"}, {"model": "jev-1.14.0"}]
    assert not any([(await ask(**other)).cached for other in (*others, *[{"channel": "authorize"}] * 2)])
    rig.now += 899
    assert (await ask()).cached
    rig.now += 1
    assert not (await ask()).cached


@rigged
async def test_subagents_share_the_budget_and_calls_at_once_cannot_overdraw_it(rig, server):
    ask = asker(rig, max_decisions=3)
    server.will(noul(1))
    assert (await ask(backend="openrouter", openrouter_url=server.url)).failure == "no-key"
    outcomes = await asyncio.gather(*(ask(session=Session(name, "", SESSION.id)) for name in "abcde"))
    assert [outcome.failure for outcome in outcomes] == [None] * 3 + ["budget"] * 2
    assert len(server.received) == 3


@rigged
async def test_a_restart_does_not_refill_the_budgets(rig, server, tmp_path):
    async def after_a_restart(session=SESSION, at_gate=True):
        ledger, settings = Ledger(tmp_path, rig.clock), DecideSettings(max_decisions=2, max_gate_checks=1)
        decider = Decider(rig.transport, ledger, rig.clock)
        decided = await decider.decide(settings, session, Question.of("authorize"), "A", TIMEOUT, at_gate=at_gate)
        await ledger.flush()
        return decided.outcome.failure

    server.will(noul(1))
    assert [await after_a_restart(at_gate=at_gate) for at_gate in (True, True, False, False)] == [None, "budget"] * 2
    assert await after_a_restart(Session("2", "", "2")) is None
