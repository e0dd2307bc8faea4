import asyncio
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.desktop.access.grants import MODES, Grants
from handrail.desktop.refusals import Refusal
from handrail.desktop.settings import Limits

SESSIONS = [Session("a", "/", "a"), Session("a-child", "/", "a"), Session("b", "/", "b")]
MOVES = st.tuples(
    st.sampled_from(["give", "revoke", "wait", "spend", "spend", "spend"]),
    st.sampled_from(SESSIONS),
    st.sampled_from(MODES),
    st.integers(1, 3),
)


@given(st.lists(MOVES, min_size=20, max_size=60))
def test_an_action_needs_the_latest_grant_of_its_conversation_and_mode_with_time_and_budget_left(moves):
    now, terms = 0, {}
    grants = Grants(Limits(), lambda: now)
    for move, session, mode, number in moves:
        key = session.conversation, mode
        if move == "give":
            grants.give(session, mode, number, number)
            terms[key] = now + number * 60, number
        elif move == "revoke":
            grants.revoke(session, mode)
            terms.pop(key, None)
        elif move == "wait":
            now += number * 30
        else:
            expires, left = terms.get(key, (None, 0))
            lack = "missing" if expires is None else "expired" if now >= expires else "" if left else "exhausted"
            if lack:
                with pytest.raises(Refusal, match=f"grant-{lack}"):
                    grants.require(session, mode)
            else:
                grants.require(session, mode).used += 1
                terms[key] = expires, left - 1


def test_a_grant_expires_and_stays_on_show(rig):
    rig.command("authorize input 10 200")
    rig.now += 599.5
    assert rig.call("move_mouse", x=1, y=1)["actionsUsed"] == 1
    rig.now += 0.5
    assert rig.call("move_mouse", x=2, y=2) == "grant-expired"
    assert "expired at 2027-01-15T08:10:00.000Z" in rig.said
    assert "input grant: expires 2027-01-15T08:10:00.000Z, actions 1/200" in rig.command("status")
    assert rig.fake.at == (1, 1)


def test_a_grant_and_a_stop_are_told_in_the_persons_language_and_time(rig, monkeypatch):
    def said(line):
        return rig.wait(rig.desktop.desktop_hand(rig.session, line))

    monkeypatch.delenv("DISPLAY", raising=False)
    now, until = (time.strftime("%H:%M", time.localtime(rig.now + seconds)) for seconds in (0, 300))
    granted = said("authorize files 5 10")
    assert granted.en.startswith(f"Until {until}, the agent may write, move and delete files.\nfiles grant: expires")
    assert granted.zh == f"已授权：{until} 之前，代理可以写入、移动和删除文件（actions 0/10）。"
    assert granted.zh in said("status").zh.splitlines()
    said("stop")
    assert f" {now}:00)" in said("status").en
    assert "已授权" not in said("status").zh


@pytest.mark.parametrize("meanwhile", ["revoke", "stop", "expire"])
def test_an_approval_never_stands_in_for_a_grant_that_ended_while_it_was_open(rig, meanwhile):
    rig.answer = lambda: setattr(rig, "now", rig.now + 600) if meanwhile == "expire" else rig.command(meanwhile)
    code = rig.call("press_key", keys="ctrl+s")
    assert code == {"revoke": "grant-missing", "stop": "halted", "expire": "grant-expired"}[meanwhile]
    assert not rig.fake.events
    assert [record["code"] for record in rig.audit("gate-denied")] == [code]


@pytest.mark.parametrize("mode", MODES)
def test_fifty_calls_at_once_cannot_overspend(rig, mode):
    def call(number):
        if mode == "files":
            return rig.calling("write_file", file_path=f"{number}.txt", content="")
        return rig.calling("batch", actions=[{"action": "press_key", "keys": "a"}] * (1 if number % 10 else 2))

    async def together():
        return await asyncio.gather(*map(call, range(50)))

    rig.command(f"authorize {mode} 5 7")
    assert {result for result in rig.wait(together()) if isinstance(result, str)} == {"grant-exhausted"}
    assert len(list(rig.workspace.iterdir())) + len(rig.fake.events) == 7
    assert [record["remaining"] for record in rig.audit("authorization.consume")] == [6, 5, 4, 3, 2, 1, 0]


def test_the_configured_numbers(start):
    rig = start(session={"inputDefaultMinutes": 2, "maxActions": 20})
    assert "expires 2027-01-15T08:02:00.000Z, actions 0/20" in rig.command("authorize input")
    with pytest.raises(UserError, match="1 to 20 actions"):
        rig.command("authorize files 5 21")
    assert rig.call("authorize", mode="input", minutes=121) == "invalid-argument"
    assert not rig.prompts
