import asyncio
from contextlib import contextmanager
from threading import Thread

import pytest

from handrail.notify.lark.api import App, Http
from handrail.notify.lark.connection import Connection
from tests.lark import APP_ID, APP_SECRET, Refusal
from tests.loops import MovableLoop
from tests.waiting import eventually


@contextmanager
def connected(lark):
    """Yields what the connection has reported, and its loop. It answers each event with the event."""
    reports, loop = [], MovableLoop()

    async def echo(kind, event):
        return event

    async def report(fault):
        reports.append(fault)
        if fault:  # Skips the backoff that follows. The wait after a refusal is much longer.
            loop.call_soon(loop.skip, lark.client_config["ReconnectInterval"])

    async def run():
        await asyncio.wait([listening])
        await app.http.aclose()

    app = App(Http(), lark.url, APP_ID, APP_SECRET)
    listening = loop.create_task(Connection(app, echo, report).run())
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        (thread := Thread(target=runner.run, args=[run()])).start()
        try:
            yield reports, loop
        finally:
            loop.call_soon_threadsafe(listening.cancel)
            thread.join()


def test_it_keeps_reconnecting_with_a_new_address_each_time(lark):
    with connected(lark) as (reports, _):
        assert lark.push("any", {"words": "你好" * 50}, parts=7) == {"words": "你好" * 50}
        lark.endpoint_faults.extend([Refusal(None, 502), Refusal(1000040343, 200)])
        lark.handshake_faults.append({"handshake-status": "514", "handshake-autherrcode": "1"})
        lark.cut_connections()
        eventually(lambda: lark.connects, equals=2)
        lark.sockets[-1].send(b"\xff\xff damaged")
        assert lark.push("any", {"n": 2}, frame_type="card") == {"n": 2}
    assert [fault and fault.remedy for fault in reports] == [None, *["retry"] * 4, None]
    assert "t1cket" not in str([fault.text for fault in reports if fault])


def test_missing_pongs_mean_a_dead_link(lark):
    lark.client_config["PingInterval"], lark.answers_pings = 5, False
    with connected(lark) as (reports, loop):
        eventually(lambda: lark.pings)
        loop.call_soon_threadsafe(loop.skip, 5)
        eventually(lambda: lark.pings[1:])
        loop.call_soon_threadsafe(loop.skip, 6)
        eventually(lambda: reports[2:])
    assert [fault and fault.detail.en for fault in reports[:3]] == [None, "TimeoutError", None]


@pytest.mark.parametrize(
    ("endpoint", "handshake", "advice"),
    [
        (Refusal(1000040351, 200), None, "https://open.larksuite.com"),
        (None, {"handshake-status": "514", "handshake-autherrcode": "1000040350"}, "too many connections"),
        (None, {"handshake-status": "403"}, "handshake 403"),
    ],
)
def test_a_refusal_is_explained(lark, endpoint, handshake, advice):
    lark.endpoint_faults.extend(filter(None, [endpoint]))
    lark.handshake_faults.extend(filter(None, [handshake]))
    with connected(lark) as (reports, _):
        (fault,) = eventually(lambda: reports)
    assert fault.remedy == "stop"
    assert advice in fault.text.en
