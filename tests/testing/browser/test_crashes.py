"""A browser that dies costs a replay one instance."""

import psutil
import pytest
from playwright.async_api import BrowserContext

from handrail.rehearsal.testing import act, bind, case, claim, planned, request, step
from tests.site import Site
from tests.testing.replay.rig import Workspace
from tests.waiting import eventually

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with Site() as site:
        task = f"Open {site.origin} in a browser, and get the item. The status is 200.\n"
        calls = act("navigate", url="/"), bind(1, "r.status"), request("r", "/item", cookies="browser")
        workspace = Workspace(tmp_path_factory.mktemp("crashes"), task)
        workspace.record([case("c1", planned("Get the item", claim("The status is 200", 200)))], step("s1", *calls))
        (workspace.folder / "cases.txt").write_text(task * 2)
        yield workspace


@pytest.mark.parametrize("moment", ["new_page", "cookies"])
def test_the_next_instance_gets_a_new_one(workspace, monkeypatch, moment):
    async def after_a_crash(context, *args):
        monkeypatch.undo()
        devtools = await context.browser.new_browser_cdp_session()
        processes = (await devtools.send("SystemInfo.getProcessInfo"))["processInfo"]
        (browser := psutil.Process(next(process["id"] for process in processes if process["type"] == "browser"))).kill()
        eventually(browser.is_running, equals=False)
        return await getattr(context, moment)(*args)

    monkeypatch.setattr(BrowserContext, moment, after_a_crash)
    assert [instance.status for instance in workspace.suite().run().instances()] == ["ERROR", "PASS"]
