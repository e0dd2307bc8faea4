"""A tester's way through the host's page: the dock, the live view, the recording and the report."""

import json
import re
from contextlib import suppress

import av
import psutil
import pytest
from playwright.sync_api import expect

from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, request, step, submit
from tests.gitea import gitea
from tests.host.accessibility import assert_accessible
from tests.host.harness import sidecar_of
from tests.host.page import Held, open_settings, open_workspace, press, send, until_idle, view
from tests.host.runs import PATIENT, Records
from tests.waiting import eventually
from tests.world import write_files

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
WINDOW = "[data-dockkit-float]"


@pytest.fixture
def workspace(app, page, tmp_path):
    home, _, url, _ = app
    write_files(home, {"testing.config.json": json.dumps(PATIENT | {"liveView": True, "recording": True})})
    (workspace := tmp_path / f"project {tmp_path.name[5:25]}").mkdir()
    open_workspace(page, url, workspace)
    return workspace


def script(app, *replies):
    app[1].untagged = app[1].script(*replies)


def open_report(page, link):
    with page.context.expect_page() as opened:
        link.click()
    return opened.value


@pytest.mark.long
def test_a_testers_whole_path_on_gitea(app, page, workspace, tmp_path):
    write_files(workspace, {"issues.csv": "number,title\n1,alpha\n2,beta\n"})
    write_files(app[0], {"testing.config.json": json.dumps(PATIENT)})
    form = open_settings(page, "Testing").locator("[data-handrail-view=testing-settings]")
    form.get_by_role("switch", name="Show the test's browser").check()
    form.get_by_role("switch", name="Record a video").check()
    expect(form.locator("#setting-recording")).to_contain_text("Saved.")
    assert_accessible(page, "testing-checks", "testing-settings")
    page.keyboard.press("Escape")

    check, first, second = claim("The heading contains ${title}", "${title}", "contains"), Held(), Held()
    plans = [
        submit(case("c1", planned(f"{verb} issue ${{number}}"), planned("Read it", check)))
        for verb in ("Open", "Visit")
    ]

    def instance(number, title, held):
        heading = capture("heading", "text", {"css": "h1"})
        read = step("s2", bind(1, "heading"), heading)
        return step("s1", act("navigate", url=f"/tester/demo/issues/{number}")), held.then(read)

    script(app, *plans, *instance(1, "alpha", first), *instance(2, "beta", second), "Both passed.")
    dock, live, card = view(page, "test-progress"), view(page, "test-live"), page.locator("[data-plan-review-key]")
    with gitea(tmp_path / "gitea") as server:
        send(page, f"/test-data issues.csv Open {server.origin}/tester/demo/issues/${{number}}. {check}.")
        expect(card).to_contain_text("Instances: 2.")
        press(view(page, "test-header"), "Test details")
        detail = view(page, "test-detail")
        expect(detail).to_contain_text(re.compile("Review.*Open issue 2", re.DOTALL))
        expect(detail.locator("[aria-current]")).to_have_count(0)
        page.screenshot(path=tmp_path / "review.png")
        press(card, "Request changes")
        until_idle(page)
        send(page, "Say visit.")
        expect(page.get_by_text("Visit issue 2")).to_be_visible()
        press(card, "Approve")

        expect(dock).to_contain_text(
            re.compile(r"Running.*case 1 / 2\s+steps 1 / 4.*Now\s+Read it.*Next\s*Visit issue 2", re.DOTALL)
        )
        expect(page.locator(WINDOW)).to_contain_text(re.compile(r"Live\s+Frame \d+"))
        expect(live.locator("img")).to_have_js_property("naturalWidth", 1280)
        press(dock, "Steps")
        expect(dock.locator("[aria-current]")).to_contain_text("Read it")
        assert_accessible(page, "test-header", "test-progress", "test-live")
        press(page.locator(WINDOW), "Close")
        expect(dock.get_by_role("button", name="Show live view")).to_be_visible()

        first.release()
        expect(dock).to_contain_text(re.compile(r"case 2 / 2\s+steps 3 / 4"))
        page.reload()
        expect(view(page, "test-header").locator("[data-auto]")).to_be_attached()
        expect(dock.get_by_role("button", name="Show live view")).to_be_visible()
        assert page.locator(WINDOW).count() == 0
        press(dock, "Show live view")
        expect(live.locator("img")).to_be_visible()
        expect(dock.get_by_role("button", name="Hide live view")).to_be_visible()
        second.release()
        expect(dock).to_contain_text(re.compile("Finished.*Passed 2", re.DOTALL))
        expect(page.locator(WINDOW)).to_have_count(0)
    page.screenshot(path=tmp_path / "finished.png")

    report = open_report(page, dock.get_by_role("link", name="Open the report"))
    expect(page.locator("[data-chat-flow-kind=command]").last).to_contain_text("Test result: all 2 PASS")
    report.get_by_role("tab", name="Checks").click()
    report.get_by_role("button", name="s2.heading").first.click()
    expect(report.locator(".attachment.sought")).to_contain_text("alpha #1")
    report.get_by_role("tab", name="Recording").click()
    video = report.locator("video")
    report.wait_for_function("() => document.querySelector('video').duration > 1")
    middle = video.evaluate(
        "v => new Promise(done => { v.onseeked = () => done(v.currentTime); v.currentTime = v.duration / 2 })"
    )
    assert middle == pytest.approx(video.evaluate("v => v.duration") / 2, abs=0.1)
    report.screenshot(path=tmp_path / "video.png")

    records = Records.latest(workspace)
    for instance in records.results["instances"]:
        recording = instance["recording"]
        with av.open(records.folder / recording["path"]) as file:
            assert (recording["state"], file.streams.video[0].codec.name) == ("complete", "h264")
            assert file.duration / 1e6 == pytest.approx(recording["seconds"], abs=0.6)
            darkest = min(list(file.decode())[-1].to_image().convert("L").getextrema())
        assert darkest < 80, "the last picture is a page with text on it"

    press(dock, "Details")
    runs = view(page, "runs")
    expect(runs.get_by_role("listitem")).to_contain_text("Passed 2")
    assert_accessible(page, "test-detail", "runs")
    press(runs, "Rebuild")
    rebuilt = open_report(page, runs.get_by_role("link", name="Rebuilt report"))
    expect(rebuilt.get_by_role("tab", name="Recording")).to_be_visible()
    assert json.loads((records.folder / "results-rebuilt.json").read_bytes()) == records.results


def test_an_api_run_opens_no_window_and_shows_markup_as_text(app, page, workspace, site):
    held, check, dialogs = Held(), claim(f"The name is not {MARKUP}", MARKUP, "neq"), []
    page.on("dialog", dialogs.append)
    steps = [planned(f"Get {MARKUP}", claim("The status is 200", 200)), planned(f"Again {MARKUP}", check)]
    first = step("s1", bind(1, "r.status"), request("r", "/item"))
    second = step("s2", bind(1, "r.body.name"), request("r", "/item"))
    script(app, submit(case("c1", *steps)), first, held.then(second), "Done.")
    send(page, f"/test GET {site.origin}/item. The status is 200. {check}. password=hunter2hunter2")
    dock, detail = view(page, "test-progress"), view(page, "test-detail")
    press(dock, "Details")
    press(dock, "Steps")
    for place in (dock, detail):
        place.locator("[aria-current] button").press("Enter")
        expect(place.locator(".opened")).to_contain_text(str(check))
        assert place.locator("img, b").count() == 0
    assert dock.get_by_role("button", name="live view").count() == 0
    held.release()
    report = open_report(page, page.locator("[data-handrail-reply]").get_by_role("link"))
    assert report.url.endswith(f"/{Records.latest(workspace).folder.name}/report.html")
    expect(report.get_by_role("tab", name="Attachments")).to_be_visible()
    assert (report.get_by_role("tab", name="Recording").count(), page.locator(WINDOW).count(), dialogs) == (0, 0, [])
    assert not list(workspace.rglob("*.mp4"))
    press(dock, "Dismiss")
    expect(dock.locator("section")).to_have_count(0)


@pytest.mark.long
def test_a_thousand_steps_keep_their_scroll_and_focus_and_the_dock_stops_the_run(app, page, workspace, site):
    write_files(workspace, {"rows.csv": "path\n" + "/item\n" * 200})
    held = Held()
    steps = [
        planned(f"Get ${{path}}, time {word}", claim("The status is 200", 200)) for word in ("a", "b", "c", "d", "e")
    ]
    calls = [bind(1, "r.status"), request("r", "/item")]
    script(app, submit(case("c1", *steps)), held.then(step("s1", *calls)), Held().then("Never."))
    send(page, f"/test-data rows.csv GET {site.origin}${{path}}. The status is 200.")
    press(page.locator("[data-plan-review-key]"), "Approve")
    dock = view(page, "test-progress")
    press(dock, "Steps")
    rows, listing = dock.locator("#steps > li"), dock.locator("#steps")
    expect(rows).to_have_count(1000)
    row = rows.nth(700).get_by_role("button")
    row.focus()
    row.evaluate("button => button.isTheSame = true")
    expect(row).to_be_in_viewport()
    held.release()
    expect(dock).to_contain_text("steps 1 / 1000")
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    assert row.evaluate("button => button.isTheSame")
    assert listing.bounding_box()["height"] <= 240
    press(dock, "Find the current step")
    expect(dock.locator("[aria-current]")).to_be_in_viewport()
    press(dock, "Stop")
    expect(dock).to_contain_text(re.compile("Finished.*Cancelled 200", re.DOTALL))
    assert Records.latest(workspace).statuses == ["CANCELLED"] * 200


@pytest.mark.long
def test_a_dead_encoder_changes_no_verdict_and_a_new_tab_is_followed(app, page, workspace, site):
    site.pages["/"] = '<body style="background: red"><a href="/blue" target="_blank">Next</a>'
    site.pages["/blue"] = '<body style="background: blue"><p>Blue</p>'
    red, blue, check = Held(), Held(), claim("The text is Blue", "Blue")
    script(
        app,
        submit(case("c1", planned("Open it"), planned("Go on"), planned("Read", check))),
        step("s1", act("navigate", url="/")),
        red.then(step("s2", act("click", {"role": "link", "name": "Next"}))),
        blue.then(step("s3", bind(1, "text"), capture("text", "text", {"css": "p"}))),
    )
    send(page, f"/test Open {site.origin} and click Next. {check}.")
    picture = view(page, "test-live").locator("img")
    eventually(lambda: colour_of(picture), equals="red")
    (encoder,) = (child for child in app[3].children(recursive=True) if "encoder.py" in " ".join(command_of(child)))
    encoder.kill()
    red.release()
    eventually(lambda: colour_of(picture), equals="blue")
    blue.release()
    report = open_report(page, view(page, "test-progress").get_by_role("link", name="Open the report"))
    report.get_by_role("tab", name="Recording").click()
    expect(report.get_by_role("tabpanel").last).to_contain_text("The video could not be written")
    (instance,) = Records.latest(workspace).results["instances"]
    assert (instance["status"], instance["recording"]["state"]) == ("PASS", "failed")
    assert not list(workspace.rglob("*.mp4"))


@pytest.mark.long
def test_the_live_view_opens_clear_of_the_dock_in_a_small_window(app, page, workspace, site):
    page.set_viewport_size({"width": 900, "height": 600})
    held, steps = Held(), [planned(f"Look {letter}", claim("The status is 200", 200)) for letter in "abcdefghijkl"]
    opening = step("s1", act("navigate", url="/"))
    script(app, submit(case("c1", planned("Open it"), *steps)), held.then(opening), Held().then("Never."))
    send(page, f"/test Open {site.origin}. The status is 200.")
    press(dock := view(page, "test-progress"), "Steps")
    expect(dock.locator("#steps")).to_be_visible()
    held.release()
    expect(view(page, "test-live").locator("img")).to_be_visible()
    window = page.locator(WINDOW).bounding_box()
    assert window["y"] + window["height"] <= dock.locator("#controls").bounding_box()["y"]
    press(page.locator(WINDOW), "Close")
    press(dock, "Steps")
    expect(dock.locator("#steps")).to_have_count(0)
    press(dock, "Show live view")
    expect(view(page, "test-live").locator("img")).to_be_visible()
    window = page.locator(WINDOW).bounding_box()
    assert window["y"] + window["height"] <= dock.locator("section").bounding_box()["y"]
    press(dock, "Stop")
    expect(dock).to_contain_text("Finished")


def command_of(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def colour_of(picture):
    red, _, blue, _ = picture.evaluate(
        """image => {
          const paper = new OffscreenCanvas(1, 1).getContext('2d')
          if (image.naturalWidth) paper.drawImage(image, 600, 400, 1, 1, 0, 0, 1, 1)
          return [...paper.getImageData(0, 0, 1, 1).data]
        }"""
    )
    return "red" if red > 200 > blue else "blue" if blue > 200 > red else (red, blue)


@pytest.mark.long
def test_a_lost_sidecar_freezes_the_clock_and_its_quarantine_is_released_in_settings(app, page, workspace, site):
    held = Held()
    write = step("s1", bind(1, "r.status"), request("r", "/item", "POST"))
    plan = case(
        "c1", planned("Post it", claim("The status is 200", 200)), planned("Wait", claim("The status is 200", 200))
    )
    script(app, submit(plan), write, held.then("Late."))
    send(page, f"/test POST {site.origin}/item. The status is 200.")
    dock = view(page, "test-progress")
    expect(dock).to_contain_text("steps 1 / 2")
    sidecar = sidecar_of(app[3])
    sidecar.suspend()
    expect(page.locator("[data-handrail-place=dock]")).to_contain_text("Handrail is not answering")
    expect(dock).to_have_attribute("data-down", "")
    expect(dock).to_contain_text("steps 1 / 2")
    sidecar.kill()
    held.release()
    expect(page.locator("[data-handrail-view][data-down]")).to_have_count(0)

    press(view(page, "test-header"), "Test details")
    expect(view(page, "runs")).to_contain_text(re.compile(r"/test POST.*Not finished", re.DOTALL))
    form = open_settings(page, "Testing").locator("[data-handrail-view=quarantine]")
    expect(form).to_contain_text(Records.latest(workspace).folder.name)
    press(form, "Release")
    expect(form).to_contain_text("Nothing was released")
    assert_accessible(page, "quarantine")
    statement = form.get_by_role("textbox")
    statement.press_sequentially("half a na")
    age = form.locator(".tag").inner_text()
    expect(form.locator(".tag")).not_to_have_text(age)
    expect(statement).to_be_focused()
    expect(statement).to_have_value("half a na")
    statement.clear()
    form.get_by_role("checkbox").press("Space")
    assert (app[0] / "testing/quarantine.json").exists()
    press(form, "Release")
    expect(form).to_contain_text("Released.")
    assert not (app[0] / "testing/quarantine.json").exists()
