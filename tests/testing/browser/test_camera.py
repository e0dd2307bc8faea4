"""A fault in taking pictures, which the live view and the video share, changes no verdict."""

import asyncio

import pytest
from playwright.async_api import Error
from playwright.async_api._generated import Screencast

from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step
from tests.host.runs import AT_ONCE
from tests.site import Site
from tests.testing.replay.rig import Workspace
from tests.waiting import TIMEOUT

pytestmark = pytest.mark.heavy

CHECK = claim('The heading is "Tea"', "Tea")


async def refuse(*_, **__):
    raise Error("The browser cannot cast")


async def crash(*_, **__):
    raise RuntimeError("A fault of nobody's making")


async def hang(*_, **__):
    await asyncio.Event().wait()


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    with Site() as site:
        site.pages["/"] = "<h1>Tea</h1>"
        calls = act("navigate", url="/"), bind(1, "it"), capture("it", "text", {"css": "h1"})
        workspace = Workspace(tmp_path_factory.mktemp("camera"), f"Open {site.origin}. {CHECK}.")
        workspace.record([case("c1", planned("Open it", CHECK))], step("s1", *calls))
        yield site, workspace


@pytest.mark.parametrize(
    ("fault", "heading", "status"), [(refuse, "Tea", "PASS"), (crash, "Rice", "FAIL"), (hang, "Tea", "PASS")]
)
def test_the_verdict_stands(recorded, monkeypatch, fault, heading, status):
    site, workspace = recorded
    site.pages["/"] = f"<h1>{heading}</h1>"
    workspace.configure(liveView=True, recording=True, checkSeconds=AT_ONCE if status == "FAIL" else TIMEOUT)
    monkeypatch.setattr(Screencast, "start", fault)
    (instance,) = workspace.suite().run().instances()
    assert (instance.status, instance.recording.state) == (status, "failed")
