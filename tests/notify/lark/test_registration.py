import asyncio
import subprocess
import sys
from contextlib import aclosing

import pytest

from handrail.notify.faults import Fault
from handrail.notify.lark.api import Http
from handrail.notify.lark.registration import NewApp, Registration
from tests.lark import APP_ID, APP_SECRET, OWNER, Lark
from tests.loops import SleeplessLoop
from tests.waiting import TIMEOUT

# In a process of its own, since the SDK takes an event loop when it is imported.
OFFICIAL = """
import sys
from lark_oapi import register_app
app = register_app(lambda code: print(code["url"], flush=True), domain=sys.argv[1], addons={"preset": False})
print(app["client_id"], app["client_secret"], app["user_info"]["open_id"])
"""


def register(feishu, lark, on_the_phone):
    """Returns the app, and how long that took on a clock that skips each sleep."""

    async def scenario():
        async with aclosing(Http()) as http:
            registration, clock = Registration(http, feishu.url, lark.url), asyncio.get_running_loop().time
            on_the_phone((invitation := await registration.begin()).link)
            began = clock()
            return await registration.wait(invitation), clock() - began

    with asyncio.Runner(loop_factory=SleeplessLoop) as runner:
        return runner.run(scenario())


@pytest.mark.heavy
def test_the_official_sdk_registers_an_app_at_the_stand_in(lark):
    lark.polls.append({"error": "authorization_pending"})
    with subprocess.Popen([sys.executable, "-c", OFFICIAL, lark.url], stdout=subprocess.PIPE, text=True) as sdk:
        assert lark.scan(sdk.stdout.readline().strip()) == {"preset": False}
        assert sdk.communicate(timeout=TIMEOUT)[0].split() == [APP_ID, APP_SECRET, OWNER]


def test_a_scan_gives_an_app_with_only_the_scopes_that_are_needed_and_polling_slows_down(lark):
    asked, lark.poll_seconds = [], 5
    lark.polls += [{"error": "authorization_pending"}, {"error": "slow_down"}, None]
    app, seconds = register(lark, lark, lambda link: asked.append(lark.scan(link)))
    assert app == NewApp(APP_ID, APP_SECRET, lark.url, OWNER)
    assert seconds >= 5 + 10 + 10
    assert asked[0]["preset"] is False
    assert [len(asked[0]["scopes"]["tenant"]), asked[0]["callbacks"]] == [3, {"items": ["card.action.trigger"]}]


def test_an_account_at_lark_is_followed_there(lark):
    with Lark() as overseas:
        overseas.devices = lark.devices
        lark.polls.append({"error": "authorization_pending", "user_info": {"tenant_brand": "lark"}})
        app, _ = register(lark, overseas, lambda link: lark.scan(link, by=None, brand="lark"))
    assert (app.base_url, app.scanned_by, len(overseas.calls)) == (overseas.url, "", 1)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("access_denied", "declined"),
        ("expired_token", "expired"),
        ("invalid_grant", "invalid_grant"),
        (None, "expired"),
    ],
)
def test_an_attempt_that_ends_says_why(lark, error, said):
    lark.poll_seconds = 200
    lark.polls += [{"error": error}] if error else []
    with pytest.raises(Fault) as raised:
        register(lark, lark, lambda link: None)
    assert said in raised.value.text.en
