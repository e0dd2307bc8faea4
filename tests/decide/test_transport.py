import asyncio
import threading

import pytest

from handrail.core.modes import Completion
from handrail.decide.settings import DecideSettings
from tests.decide.rig import rigged
from tests.typesafe import KEY, Raw, noul
from tests.waiting import TIMEOUT, eventually

AT_ONCE = {"retry-after-ms": 0}


@pytest.mark.parametrize(
    ("status", "requests"),
    [*((status, 3) for status in (408, 409, 425, 429, 500, 529)), *((status, 1) for status in (400, 403, 413, 422))],
)
@rigged
async def test_what_is_retried(rig, server, status, requests):
    server.will(Raw(status, {"detail": "no"}, AT_ONCE))
    assert ((await rig.ask()).failure, len(server.received)) == ("refused", requests)


@rigged
async def test_a_retry_waits_400_ms_less_jitter_and_can_succeed(rig, server):
    server.will(Raw(502), noul(0.9))
    outcome = await rig.ask()
    assert (outcome.answer.probability, outcome.model, outcome.input_tokens) == (0.9, "jev-1.13.0", 120)
    assert 300 <= outcome.traffic.wait_ms <= 400


@pytest.mark.parametrize(
    "headers",
    [
        {"retry-after": 60},
        {"retry-after": 0, "retry-after-ms": 60_000},
        {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"},
    ],
)
@rigged
async def test_a_stated_delay_past_the_deadline_fails_at_once_and_pauses_other_calls(rig, server, headers):
    server.will(Raw(429, {}, headers), noul(1))
    assert (await rig.ask(seconds=59)).traffic.deadline_skips == 1
    rig.now += 59
    assert ((await rig.ask()).failure, len(server.received)) == ("cooling-down", 1)
    rig.now += 3600
    assert (await rig.ask()).answer


@pytest.mark.parametrize(
    "reply",
    [Raw(200, b"<html>"), Raw(200, b""), Raw(200, []), Raw(200, {"answers": []}), Raw(200, b"[" * 100_000), noul(None)],
    ids=range(6),
)
@rigged
async def test_a_body_that_is_no_answer(rig, server, reply):
    server.will(reply)
    assert ((await rig.ask()).failure, len(server.received)) == ("bad-answer", 1)


@rigged
async def test_a_redirect_is_not_followed(rig, server):
    server.will(Raw(307, {}, {"location": f"{server.url}/api/alpha/decisions"}), noul(1))
    assert ((await rig.ask()).failure, len(server.received)) == ("refused", 1)


@rigged
async def test_three_failures_open_the_breaker_and_then_one_probe_may_pass(rig, server):
    async def failures(count):
        return [(await rig.ask()).failure for _ in range(count)]

    server.will(noul(2), noul(2), noul(1), noul(2))
    assert await failures(7) == ["bad-answer", "bad-answer", None, *["bad-answer"] * 3, "breaker-open"]
    rig.now += 119
    assert await failures(1) == ["breaker-open"]
    rig.now += 1
    assert await failures(2) == ["bad-answer", "breaker-open"]
    rig.now += 120
    server.will(noul(1))
    assert [outcome.failure for outcome in await asyncio.gather(rig.ask(), rig.ask())] == [None, "breaker-open"]
    assert await failures(2) == [None, None]


@rigged
async def test_two_run_at_a_time_in_order_and_neither_expiry_nor_cancelling_counts(rig, server):
    async def arrived(count):
        def states():
            return [request.state for request in server.received]

        return await asyncio.to_thread(eventually, states, lambda seen: len(seen) >= count)

    def start(*states):
        return [asyncio.create_task(rig.ask(state)) for state in states]

    def answer(request):
        return server.never_answer(request) if request.state == "cancelled" else turns.acquire() and noul(1)

    turns = threading.Semaphore(0)
    server.will(answer)
    for count in (2, 4):
        cancelled = start("cancelled", "cancelled")
        await arrived(count)
        for task in cancelled:
            task.cancel()
    waiting = start(*"abcdef")
    await arrived(6)
    assert [(await rig.ask("expired", 0.01)).failure for _ in range(4)] == ["timeout"] * 4
    assert sorted((await arrived(6))[4:]) == ["a", "b"]
    for count, state in enumerate("cdef", 7):
        turns.release()
        assert (await arrived(count))[count - 1 :] == [state]
    turns.release(2)
    assert all(outcome.answer for outcome in await asyncio.gather(*waiting))


@rigged
async def test_a_request_that_gets_no_answer_ends_at_the_deadline(rig, server):
    server.will(server.never_answer)
    asking = asyncio.create_task(rig.ask())
    await asyncio.to_thread(eventually, lambda: server.received)
    asyncio.get_running_loop().skip(TIMEOUT)
    assert ((await asking).failure, len(server.received)) == ("timeout", 1)


@rigged
async def test_the_deadline_covers_the_key_lookup(rig, server):
    rig.host.secret = lambda name: asyncio.Event().wait()
    assert (await rig.ask(seconds=0.01)).failure == "timeout"


@rigged
async def test_auto_takes_the_first_with_a_key_and_a_named_backend_never_gives_way(rig, server, monkeypatch):
    server.will(noul(1))
    router = {"openrouter_url": f"{server.url}/api/alpha/decisions"}
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    assert (await rig.ask(backend="auto", **router)).backend == "typesafe"
    monkeypatch.setenv("TYPESAFE_API_KEY", " ")
    assert [(await rig.ask(**router)).failure for _ in range(4)] == ["no-key"] * 4
    assert (await rig.ask(backend="auto", **router)).backend == "openrouter"
    assert [(request.path, request.body["model"]) for request in server.received] == [
        ("/v1/systemone", "jev-1.13.0"),
        ("/api/alpha/decisions", "typesafe/jev-1.13"),
    ]


@rigged
async def test_the_key_is_no_part_of_a_state(rig, server):
    server.will(noul(1))
    await rig.ask({"said": [f"Use {KEY}."]})
    assert server.received[0].state == {"said": ["Use <key>."]}


@pytest.mark.parametrize("key", ["密钥", "two\nlines"])
@rigged
async def test_a_key_that_no_header_can_hold(rig, server, monkeypatch, key):
    monkeypatch.setenv("TYPESAFE_API_KEY", key)
    assert ((await rig.ask()).failure, server.received) == ("bad-key", [])


@pytest.mark.parametrize("address", ["127.0.0.1", "ftp://127.0.0.1", "http://[", "http://127.0.0.1:port"])
@rigged
async def test_a_bad_address_is_a_failure_like_any_other(rig, server, monkeypatch, address):
    monkeypatch.setenv("TYPESAFE_BASE_URL", address)
    await rig.transport.warm_up(DecideSettings())
    assert (await rig.ask()).answer is None


@pytest.mark.parametrize(("scheme", "failure"), [("http", None), ("socks5", None), ("socks", "proxy")])
@rigged
async def test_loopback_skips_the_proxy_unless_that_is_unusable(rig, server, monkeypatch, scheme, failure):
    monkeypatch.setenv("no_proxy", "[::1]")
    monkeypatch.setenv("all_proxy", server.url.replace("http", scheme))
    server.will(noul(1))
    assert (await rig.ask()).failure == failure


@pytest.mark.parametrize(
    ("text", "p"),
    [
        ('```json\n{"answers": {"authorize": {"type": "noul", "noul": 0.9}}}\n```', 0.9),
        ('{"answers": {"authorize": {"noul": 0.1, "noul": 0.9}}}', None),
        ('{"answers": {"authorize": {"noul": NaN}}}', None),
        ("Yes, go ahead.", None),
        ("", None),
    ],
)
@rigged
async def test_what_the_conversations_own_model_says(rig, text, p):
    async def complete(*_):
        return Completion(text, "deepseek-flash", 1, 1)

    rig.host.conversations.complete = complete
    answer = (await rig.ask(backend="model")).answer
    assert (answer and answer.probability) == p
