from pathlib import Path

import pytest

from handrail.core.authoriser import Risk
from handrail.core.modes import Transcript, Utterance
from handrail.decide.authorisation import Authorisation
from handrail.decide.decider import Decider
from handrail.decide.ledger import Ledger
from handrail.decide.settings import DecideSettings
from handrail.dsh.call_kinds import host_call
from tests.decide.rig import SESSION, rigged
from tests.typesafe import noul


@pytest.mark.parametrize(
    ("cwd", "more", "rule"),
    [("/work", [], ""), ("/work", ["Wait!"], "authorisation-void"), ("/", [], "authorisation-void")],
)
@rigged
async def test_an_allow_lasts_only_while_nothing_changes_before_the_call_runs(rig, server, cwd, more, rule):
    async def transcript(session):
        return Transcript(None, now[0], tuple(map(Utterance, now[1:])), is_whole=True)

    now, ledger = ["/work", "Push it."], Ledger(Path(), rig.clock)
    rig.host.conversations.transcript = transcript
    authorisation = Authorisation(rig.host.conversations, Decider(rig.transport, ledger, rig.clock), ledger)
    call, risk = host_call("1", "bash", {"command": "git push"}, "/work", SESSION), Risk(3, (), ())
    settings = DecideSettings(ledger=False, gate_timeout_ms=30_000)
    server.will(noul(1))
    assert (await authorisation.check(settings, call, risk)).decision == "pass"
    now = [cwd, "Push it.", *more]
    assert (await authorisation.confirm(call)).rule == rule
