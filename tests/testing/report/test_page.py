"""The report in a real browser, opened from disk."""

import json
import re
import shutil
from importlib.resources import files

import pytest
from playwright.sync_api import expect, sync_playwright

from handrail.testing.browser.chromium import SWITCH
from handrail.testing.report import attachments
from handrail.testing.report.writing import write_reports
from handrail.testing.store.results import Element
from tests.testing.report.samples import MARKUP, Recorder, large_run, mixed_run, run_saying, single

pytestmark = pytest.mark.heavy

TABS = ["actual", "planned", "checks", "attachments"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[SWITCH])


@pytest.fixture(scope="module")
def picture(browser):
    page = browser.new_page(viewport={"width": 640, "height": 360})
    page.set_content("<h1>A page</h1>")
    data = page.screenshot(type="jpeg")
    page.close()
    return data


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a dialog, a breach of the page's policy or a request that is not for a file."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    def show(results, suffix="", fragment=""):
        page.goto(write_reports(results, tmp_path, suffix).as_uri() + fragment)
        page.locator(".verdict").wait_for()

    return show


@pytest.fixture
def mixed(tmp_path, picture):
    return mixed_run(tmp_path, picture)


def every_view(page):
    """Visits each tab of the chosen instance and each other view, with everything opened."""
    for tab in [*(f"#sections-{tab}" for tab in TABS), "#views-overview", "#views-info"]:
        page.click(tab)
        page.evaluate("document.querySelectorAll('details').forEach((details) => details.reveal())")
        yield tab


def listed(page):
    return page.locator(".entries button").evaluate_all("(all) => all.map((node) => node.dataset.id)")


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def test_it_opens_on_the_actual_steps_of_the_first_case_that_did_not_pass(page, show, mixed):
    show(mixed)
    expect(page.locator("h1")).to_have_text("3 of 6 did not pass")
    expect(page.get_by_role("tab", selected=True)).to_have_text(["Cases", "Actual steps10"])
    expect(page.locator(".verdict h2")).to_have_text("Create an issue: R&D plan")
    expect(page.locator(".task")).to_contain_text("titled ${title}")
    expect(page.locator(".phase > h3")).to_have_text(["Set-up", "Business steps", "Clean-up"])
    page.locator("summary", has_text="Create an issue titled").click()
    expect(page.get_by_text("2 elements match.")).to_be_visible()


def test_a_step_whose_check_failed_is_not_shown_as_a_success(page, show, mixed):
    show(mixed)
    expect(page.locator(".step > .heading > summary .badge")).to_have_text(["Failed", "Blocked"])


def test_alone_it_shows_and_exports_everything_without_a_request(page, mixed, picture, tmp_path):
    alone = tmp_path / "elsewhere" / "report.html"
    alone.parent.mkdir()
    write_reports(mixed, tmp_path).rename(alone)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())

    own = downloaded(page, page.get_by_role("button", name="Export actual steps"))
    assert json.loads(own) == json.loads((tmp_path / "instances/c1r2/actual-steps.json").read_bytes())
    page.click("#sections-attachments")
    page.click(".picture")
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 640)
    assert downloaded(page, page.locator("dialog").get_by_text("Download")) == picture
    page.keyboard.press("Escape")
    list(every_view(page))
    whole = downloaded(page, page.get_by_role("button", name="actual-steps.json"))
    assert json.loads(whole) == json.loads((tmp_path / "actual-steps.json").read_bytes())
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")


def test_a_replayed_capture_says_where_it_read(page, show, tmp_path):
    recorder = Recorder(tmp_path)
    recorder.step("s1", "Look", replayed=True)
    recorder.capture("it", "text", "12", "Read", element=Element(role="b", name="", locator=""), target={"css": "#sum"})
    show(single(recorder))
    page.locator("summary", has_text="Look").click()
    expect(page.locator(".attempts").last).to_contain_text("#sum")


def test_markup_in_every_field_is_text(page, show, tmp_path):
    show(run_saying(tmp_path, MARKUP))
    for _ in every_view(page):
        expect(page.locator("[role=tabpanel]").last).to_contain_text(MARKUP)
        expect(page.locator("#app script, #app img[src=x]")).to_have_count(0)


def test_filters_combine_and_clear(page, show, mixed):
    show(mixed)
    page.get_by_label("Status").select_option("PASS")
    assert listed(page) == ["c1r1", "c1r3", "c2r1"]
    page.get_by_label("Data row").select_option("1")
    assert listed(page) == ["c1r1", "c2r1"]
    page.get_by_label("Source case").select_option("2")
    assert listed(page) == ["c2r1"]
    expect(page.locator(".verdict h2")).to_have_text("Search for Login is slow")
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.get_by_text("No case matches the filters.")).to_be_visible()
    page.get_by_text("Clear filters").click()
    page.get_by_role("searchbox").fill("CREATE an")
    assert listed(page) == ["c1r1", "c1r2", "c1r3"]


def test_a_check_shows_its_operands_and_jumps_to_its_evidence(page, show, mixed):
    show(mixed)
    page.click("#sections-checks")
    check = page.locator(".check").first
    expect(check.locator(".badge, pre, strong")).to_have_text(["Failed", '"R&amp;D plan"', "equals", '"R&D plan"'])
    check.get_by_text("Evidence s2.heading").click()
    evidence = page.locator(".attachment", has_text="s2.heading")
    expect(evidence).to_be_focused()
    expect(evidence).to_be_in_viewport()
    expect(evidence.locator("pre")).to_have_text('"R&amp;D plan"')


def test_an_api_instance_has_no_pictures_and_keeps_long_numbers_exact(page, show, mixed):
    show(mixed, fragment="#c2r1")
    page.click("#sections-checks")
    expect(page.locator(".check").last.locator("pre").first).to_have_text(str(2**53 + 1))
    page.click("#sections-attachments")
    expect(page.locator("#app img")).to_have_count(0)


def test_it_opens_in_the_runs_language_and_switches_in_place(page, show, tmp_path, picture):
    show(mixed_run(tmp_path, picture, language="zh"), fragment="#c2r2")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    page.click("#sections-checks")
    expect(page.locator(".instance > .notice")).to_contain_text("该步骤超过了 180 秒。")
    page.get_by_text("English").click()
    expect(page.locator(".instance > .notice")).to_contain_text("The step took longer than 180 s.")
    expect(page.get_by_role("tab", selected=True)).to_have_text(["Cases", "Checks1"])


def test_both_languages_have_the_same_blanks():
    words = json.loads((files("handrail.testing.report") / "assets/words.json").read_bytes())
    for key, (english, chinese) in words.items():
        assert set(re.findall(r"\{\w+}", english)) == set(re.findall(r"\{\w+}", chinese)), key


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("long_words", [False, True])
def test_nothing_overflows_a_phone(page, show, mixed, tmp_path, language, long_words):
    results = run_saying(tmp_path, "W" * 300) if long_words else mixed
    page.set_viewport_size({"width": 390, "height": 800})
    show(results.model_copy(update={"language": language}))
    for tab in every_view(page):
        beyond = "(all) => all.filter((node) => node.getBoundingClientRect().right > 390).map((node) => node.outerHTML)"
        assert page.locator("#app *").evaluate_all(beyond) == [], tab
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, tab


def test_the_keyboard_reaches_cases_tabs_and_rows(page, show, mixed):
    show(mixed)
    page.focus("[data-id=c1r2]")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".verdict h2")).to_have_text("Create an issue: Login is slow")
    for key in ("Shift+Tab", "Enter", "Tab", "ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#sections-planned")).to_have_attribute("aria-selected", "true")
    expect(page.get_by_text("Original wording")).to_be_visible()


def test_the_overview_gives_totals_and_leads_to_the_cases(page, show, mixed):
    show(mixed)
    page.click("#views-overview")
    expect(page.locator(".statuses b")).to_have_text(["3", "1", "1", "0", "0", "1", "0"])
    expect(page.locator(".figures b")).to_have_text(["5", "7", "1 min 35 s", "25.5 s"])
    page.locator(".statuses").get_by_text("Cancelled").click()
    assert listed(page) == ["c2r3"]
    expect(page.get_by_text("No plan was frozen")).to_be_visible()


def test_run_info_links_to_the_rebuilt_files(page, show, mixed, tmp_path):
    (tmp_path / "events.jsonl").touch()
    show(mixed, "-rebuilt")
    page.click("#views-info")
    expect(page.get_by_text("Pictures are not redacted")).to_be_visible()
    expect(page.locator(".facts > div", has_text="Model calls")).to_contain_text("14")
    links = page.get_by_role("link").evaluate_all("(all) => all.map((node) => node.getAttribute('href'))")
    assert links == ["./results-rebuilt.json", "./manual-cases-rebuilt.md", "./junit-rebuilt.xml", "./events.jsonl"]


@pytest.mark.parametrize(("complete", "title"), [(True, "All passed"), (False, "Incomplete run")])
def test_an_incomplete_run_never_reads_all_passed(page, show, tmp_path, complete, title):
    show(single(Recorder(tmp_path), complete=complete, ended=None))
    for _ in every_view(page):
        expect(page.locator("h1")).to_have_text(title)
        expect(page.locator(".incomplete")).to_have_count(0 if complete else 1)


def test_missing_and_damaged_evidence_is_named(page, show, mixed, tmp_path):
    value, screenshot = next(mixed.instances[1].checks).evidence
    (tmp_path / screenshot.path).unlink()
    (tmp_path / value.path).write_text('"R&D plan"')
    show(mixed)
    page.click("#sections-attachments")
    expect(page.get_by_text(f"{screenshot.path} is missing")).to_be_visible()
    expect(page.get_by_text(f"{value.path} does not match")).to_be_visible()


def test_evidence_beyond_the_budget_comes_from_the_folder(page, show, mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "BUDGET", 0)
    show(mixed)
    page.click("#sections-attachments")
    page.click(".picture")
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 640)
    value, screenshot = next(mixed.instances[1].checks).evidence
    expect(page.locator(f"a[href='./{value.path}']")).to_have_count(1)

    (tmp_path / screenshot.path).unlink()
    page.reload()
    page.click("#sections-attachments")
    page.locator(".attachment").last.scroll_into_view_if_needed()
    expect(page.get_by_text("Open the report from its run folder.")).to_be_visible()


def test_a_large_run_keeps_the_file_and_the_document_small(page, show, tmp_path, size):
    count = size(1000, 10_000)
    show(large_run(tmp_path, count))
    assert (tmp_path / "report.html").stat().st_size < 1500 * count
    expect(page.locator(".verdict h2")).to_have_text(f"Create an issue: Issue {count}")
    expect(page.locator("[aria-current=true]")).to_be_in_viewport()
    page.get_by_label("Previous page").click()
    assert listed(page) == [f"c1r{row}" for row in range(count - 99, count - 49)]
    assert page.locator("*").count() < 1200
    page.get_by_label("Data row").fill("437")
    expect(page.locator(".verdict h2")).to_have_text("Create an issue: Issue 437")
    for tab in every_view(page):
        assert page.locator("*").count() < 1200, tab
