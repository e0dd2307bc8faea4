"""The desktop in the host's page: its sidebar and settings."""

import json
import re

import pytest
from playwright.sync_api import expect

from handrail.rehearsal import ScriptedModel
from tests.display import Display
from tests.host.accessibility import assert_accessible
from tests.host.desk import audit, code_in, hand, turn
from tests.host.harness import sidecar_of
from tests.host.page import (
    double_click,
    open_settings,
    open_sidebar,
    open_workspace,
    press,
    send,
    serving,
    session_of,
    view,
)
from tests.waiting import eventually
from tests.world import write_files

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    with Display(tmp_path_factory.mktemp("display")) as display:
        yield display


@pytest.fixture(scope="module")
def app(tmp_path_factory, display):
    home = tmp_path_factory.mktemp("web") / ".dsh"
    with ScriptedModel() as model, serving(home, model, display.env) as (url, host):
        yield home, model, url, host


def test_the_sidebar_shows_what_is_left_of_a_grant_and_stops_it(app, display, page, tmp_path):
    home, model, url, _ = app
    (workspace := tmp_path / "sidebar").mkdir()
    open_workspace(page, url, workspace)
    turn(page, model)
    open_sidebar(page)
    grants, timeline = view(page, "grants"), view(page, "timeline")
    expect(grants.get_by_text("Not granted")).to_have_count(2)
    press(grants, "Grant 10 min, 200 actions")
    expect(grants).to_contain_text(re.compile(r"[5-9]:\d\d left"))
    send(page, f"/desktop-hand tighten readonly {MARKUP}")
    expect(grants).to_contain_text(MARKUP)
    assert grants.locator("img").count() == 0
    send(page, "/desktop-hand authorize files 60 50 direct-delete")
    expect(grants).to_contain_text("May delete for good")
    turn(page, model, [hand("move_mouse", x=5, y=5), hand("screenshot"), hand("move_mouse", x=6, y=6)])
    expect(grants).to_contain_text("198 of 200 actions left")
    page.screenshot(path=tmp_path / "granted.png")

    grants.get_by_role("button", name="Stop").press("Enter")
    expect(grants).to_contain_text("source: sidebar")
    expect(timeline).to_contain_text("stopped (sidebar)")  # A stop shows before its flag is written.
    assert json.loads((home / "desktop-hand/emergency-stop.json").read_bytes())["source"] == "sidebar"
    assert code_in(*turn(page, model, hand("move_mouse", x=7, y=7))) == "halted"
    page.emulate_media(color_scheme="dark")
    page.screenshot(path=tmp_path / "stopped.png")
    press(grants, "Resume")
    expect(grants).to_contain_text("Stop key: Pause")
    display.xdotool("key", "Pause")
    expect(grants).to_contain_text("source: hotkey")
    expect(timeline).to_contain_text("stopped (hotkey)")
    with page.expect_request(lambda request: request.method == "POST" and "revoke" in request.post_data):
        # The second is pressed before the first has been answered.
        grants.locator("section").first.evaluate(
            "view => ['#resume', '#revoke-input'].forEach(form => view.querySelector(`${form} button`).click())"
        )
    expect(grants.locator("#grant-input")).to_contain_text("Not granted")
    story = ["no longer see", "resumed", "stopped (hotkey)", "resumed (sidebar)", "[halted]", "stopped (sidebar)"]
    expect(timeline.locator("li")).to_contain_text(
        [*story, "Permanent deletion is unlocked", "tightened: no-access zone"]
    )
    sources = [record["source"] for record in audit(home, session_of(page), "authorization")]
    assert sources == ["sidebar", "slash-command", "slash-command", "sidebar"]

    write_files(workspace, {"old.txt": "kept", f"{MARKUP}/diary.txt": ""})
    write_files(home, {"desktop-hand.config.json": '{"approval": {"fileMutations": "grant"}}'})
    turn(page, model, hand("delete_path", path="old.txt"), hand("read_file", file_path=f"{MARKUP}/diary.txt"))
    (home / "desktop-hand.config.json").unlink()
    assert not (workspace / "old.txt").exists()
    expect(timeline.locator("li p").first).to_have_text(re.compile(r"^It would read .* is a no-access zone\.$"))
    press(trash := view(page, "trash"), "Open")
    expect(trash).to_contain_text("old.txt")
    assert_accessible(page, "grants", "trash", "timeline")
    press(trash, "Restore")
    expect(trash).to_contain_text("was restored")
    assert (workspace / "old.txt").read_text() == "kept"


def test_the_settings_check_the_screen_and_can_switch_the_desktop_off_and_on(app, page, tmp_path, size):
    home, model, url, host = app
    (workspace := tmp_path / "settings").mkdir()
    open_workspace(page, url, workspace)
    open_settings(page, "Desktop")
    file, form, checks = home / "desktop-hand.config.json", view(page, "desktop-settings"), view(page, "desktop-checks")
    press(checks, "Check")
    expect(checks).to_contain_text(re.compile(r"x11, 1 monitor.*Pause stops", re.DOTALL))
    assert_accessible(page, "desktop-checks", "desktop-settings")
    form.get_by_role("textbox", name="The key that stops").fill("no such key")
    page.keyboard.press("Enter")
    expect(form).to_contain_text("Not saved: give a key")
    assert not file.exists()
    form.get_by_role("textbox", name="The key that stops").fill("")
    press(zones := form.get_by_role("group", name="Zones closed"), "Add")
    zones.get_by_role("textbox", name="Folder").fill("~/private")
    press(zones, "Save")
    form.get_by_role("switch", name="Offer the desktop tools").uncheck()
    expect(form.locator("#setting-enabled")).to_contain_text("Saved.")
    assert json.loads(file.read_bytes()) == {"enabled": False, "policy": {"readonly": [{"path": "~/private"}]}}
    if size(True, False):  # The page takes long to load again.
        file.unlink()
        return

    sidecar_of(host).kill()
    page.reload()
    open_settings(page, "Desktop")
    form.get_by_role("switch", name="Offer the desktop tools").check()
    expect(form).to_contain_text("Saved.")
    page.keyboard.press("Escape")
    turn(page, model)
    assert "desktop_hand" not in json.dumps([request for request in model.requests if request.get("tools")][-1])
    file.unlink()
    sidecar_of(host).kill()


@pytest.mark.long
def test_the_person_watches_the_private_desktop_and_keeps_their_own(app, display, page, tmp_path):
    home, model, url, _ = app
    (workspace := tmp_path / "private").mkdir()
    open_workspace(page, url, workspace)
    turn(page, model)
    send(page, "/desktop-hand authorize private launch=mousepad")
    expect(page.get_by_text("launch=org.xfce.mousepad")).to_be_visible()
    before = display.xdotool("getmouselocation")
    results = turn(page, model, [hand("launch", application="mousepad"), hand("click", x=640, y=400)])
    assert (list(map(code_in, results)), display.xdotool("getmouselocation")) == ([None, None], before)
    picture = view(page, "desktop-live").locator("img")
    expect(picture).to_have_js_property("naturalWidth", 1280)
    assert_accessible(page, "desktop-watch", "desktop-live")
    live, flag = view(page, "desktop-live"), home / "desktop-hand/emergency-stop.json"
    double_click(page, live.get_by_role("button", name="Stop"), lambda: expect(live).to_contain_text("Resume"))
    eventually(flag.exists)
    assert code_in(*turn(page, model, hand("click", x=640, y=400))) == "halted"
    press(live, "Resume")
    eventually(flag.exists, equals=False)
    send(page, "/desktop-hand close")
    expect(picture).to_have_count(0)
