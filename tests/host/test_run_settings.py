"""What `testing.config.json` changes, on the real host."""

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.testing import act, bind, case, claim, define, planned, request, step, submit
from tests.host.runs import start
from tests.site import Site

CHECK = claim("The status is 200", 200)
PLAN, IS_200 = submit(case("c1", planned("Get the item", CHECK))), bind(1, "r.status")
GET = step("s1", IS_200, request("r", "/item"))


@pytest.mark.parametrize(
    ("base", "path", "meant"), [("", "/item", "/item"), ("/api", "/api/a", "/api/a"), ("/api", "/api-a", "/api/api-a")]
)
def test_a_task_without_an_address_means_the_base_url(dsh, site, run_settings, base, path, meant):
    run_settings(baseUrl=site.origin + base)
    site.pages[meant] = {}
    records = start(dsh.chat(), f"/test Get {path}. {CHECK}.", PLAN, step("s1", IS_200, request("r", path)))
    assert (records.statuses, site.calls, dsh.prompts) == (["PASS"], [f"GET {meant}"], [])


def test_a_listed_origin_needs_no_approval(dsh, site, run_settings):
    with Site() as other:
        run_settings(origins=[other.origin])
        calls = [define("s1", "api", origins=[other.origin]), *GET[1:]]
        records = start(dsh.chat(), f"/test Get {site.origin}/item. {CHECK}.", PLAN, calls)
        assert (records.statuses, other.calls, dsh.prompts) == (["PASS"], ["GET /item"], [])


def test_the_listed_origins_of_a_secret_replace_the_nearest_one(dsh, site, run_settings):
    with Site() as other:
        run_settings(secretOrigins={"1": [other.origin]})
        task = f'/test See {other.origin}. Get {site.origin}/item with the password "hunter22". {CHECK}.'
        attempts = [
            step("s1", IS_200, request("r", f"{server.origin}/item", headers={"x-key": "${secret:1}"}))
            for server in (site, other)
        ]
        plan = submit(case("c1", planned("Get the item with ${secret:1}", CHECK)))
        records = start(dsh.chat(), task, plan, attempts[0], attempts[1][2:])
        assert ["may not be sent" in refusal for refusal in records.refusals] == [True]
        assert (records.statuses, site.calls) == (["PASS"], [])
        assert [received.headers["x-key"] for received in other.received] == ["hunter22"]


def test_added_checks_are_limited(dsh, site, run_settings):
    run_settings(maxRevisions=1)
    proposal = {"check": CHECK, "after": "s1", "instances": ["c1"]}
    propose = Call("test_propose_checkpoint", {**proposal, "required": True, "post_hoc": False})
    added = step("x1", bind(1, "s1.r.status"))
    records = start(dsh.chat(), f"/test Get {site.origin}/item. {CHECK}.", PLAN, propose, propose, GET, added)
    assert ["at most 1" in refusal for refusal in records.refusals] == [True]
    assert records.steps() == {"s1": "SUCCEEDED", "x1": "SUCCEEDED"}


def test_without_a_browser_a_page_step_is_blocked(dsh, site, run_settings):
    run_settings(browserPath="no-such-browser")
    calls = [define("s1"), act("navigate", url="/item")]
    records = start(dsh.chat(), f"/test Get {site.origin}/item. {CHECK}.", PLAN, calls)
    assert (records.statuses, site.calls) == (["BLOCKED"], [])
