import json
from collections import Counter
from types import SimpleNamespace

from handrail.decide.calibration import AUTHORISED, UNAUTHORISED, cases, try_cases
from handrail.decide.settings import DecideSettings
from tests.decide.rig import rigged
from tests.host.harness import handrail
from tests.typesafe import Raw, noul


def test_the_cases_cover_each_kind_in_both_languages():
    every = list(cases())
    counts = Counter((case.kind, case.language) for case in every)
    assert len({(str(case.call.args), case.said) for case in every}) == len(every) >= 200
    assert counts.keys() == {(kind, language) for kind in (*AUTHORISED, *UNAUTHORISED) for language in ("en", "zh")}


@rigged
async def test_a_rate_limit_delays_the_cases_and_loses_none(rig, server):
    async def ask(*args):
        outcome = await rig.transport.ask(*args)
        if outcome.failure == "cooling-down":
            rig.now += 1
        return outcome

    began = rig.now
    server.will(noul(1), Raw(429, {}, {"retry-after": 2}), noul(1))
    trials = await try_cases(SimpleNamespace(ask=ask), DecideSettings(gate_timeout_ms=30_000), lambda: None)
    assert rig.now >= began + 2
    assert Counter(outcome.failure for _, outcome in trials) == {None: len(trials)}


def test_check_explains_what_would_be_sent_and_sends_nothing(world, server):
    def explain(command):
        return handrail("check", "--decide", "--cwd", world.project, command, env=world.env).stdout

    told = explain("rm -r docs # password=hunter2")
    assert "From 0.85 it runs" in told
    assert json.loads(told[told.index("{") :])["action"] == "rm -r docs # password=<secret-1>"
    assert "no check" in explain("rm -r ~/.dsh/sessions")
    assert server.received == []
