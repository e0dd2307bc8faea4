"""The web page's views."""

import re
from functools import partial

import httpx
from playwright.sync_api import expect

from benchmarks.interfaces.timing import milliseconds
from handrail.rehearsal.testing import bind, case, claim, planned, request, step, submit
from tests.host.page import Held, browsing, open_workspace, press, send, view
from tests.site import Site
from tests.world import write_files

STEPS = 1000

# The longest time between two frames while the list is scrolled for three seconds, and so drawn again three times.
SCROLL = """list => new Promise(done => {
  let began, last, worst = 0
  requestAnimationFrame(function frame(now) {
    [began, worst, last] = [began ?? now, Math.max(worst, now - (last ?? now)), now]
    list.scrollTop += 40
    now - began < 3000 ? requestAnimationFrame(frame) : done(worst)
  })
})"""


def views(url, session):
    with httpx.Client(base_url=url.partition("?")[0], trust_env=False, timeout=60) as client:
        client.get(url)

        def draw(name, **shown):
            reply = client.get(f"/handrail/ui/{name}", params={"session": session, **shown}).raise_for_status()
            assert "notice bad" not in reply.text, reply.text

        for entry in client.get("/handrail/ui/manifest").json()["views"]:
            yield f"view {entry['name']}", partial(draw, entry["name"])
        yield "view timeline, all", partial(draw, "timeline", all=1)
        yield "view checkpoints, a diff", partial(draw, "checkpoints", checkpoint=1)
        yield "view storage, inspected", partial(draw, "storage", look=1)


def step_list(url, model, workspace, times):
    write_files(workspace, {"rows.csv": "path\n" + "/item\n" * (STEPS * times // 5)})
    steps = [planned(f"Get ${{path}}, time {word}", claim("The status is 200", 200)) for word in "abcde"]
    held, first = Held(), step("s1", bind(1, "r.status"), request("r", "/item"))
    model.untagged = model.script(submit(case("c1", *steps)), first, held.then("Never."))
    with Site() as site, browsing() as page:
        open_workspace(page, url, workspace)
        send(page, f"/test-data rows.csv GET {site.origin}${{path}}. The status is 200.")
        press(page.locator("[data-plan-review-key]"), "Approve")
        page.get_by_role("button", name="Close", exact=True).last.click()
        press(dock := view(page, "test-progress"), "Steps")
        expect(dock.locator("#steps > li")).to_have_count(STEPS)
        with page.expect_response(re.compile("test-progress")) as drawn:
            pass
        took = {
            "view test-progress, all steps": milliseconds(lambda: page.request.get(drawn.value.url)),
            "the longest frame while scrolling them": dock.locator("#steps").evaluate(SCROLL),
        }
        press(dock, "Stop")
        held.release()
    return took
