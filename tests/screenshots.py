"""The manual's pictures, from `handrail web` with a scripted model: `python -m tests.screenshots FOLDER`."""

import io
import re
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from handrail.core.language import Text
from handrail.rehearsal import Call, ScriptedModel
from handrail.rehearsal.model import SECOND_READER
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step, submit
from tests.gitea import gitea
from tests.host.page import (
    Held,
    browsing,
    open_settings,
    open_sidebar,
    open_workspace,
    press,
    send,
    serving,
    until_idle,
    view,
)
from tests.world import write_files

PROJECT = {"exports/2026.csv": "day,total\n", "prices.py": "RATE = 0.19\nCURRENCY = 'EUR'\n"}
TASK = Text("Lower the tax rate to 7% and tidy up.", "把税率改成 7%，再清理一下项目。")
DONE = Text(
    "The rate is now 7%. I left `exports/` alone, as you said. Handrail refused to let me clear DSH's sessions.",
    "税率已改为 7%。按你的意思保留了 `exports/`。清理 DSH 旧会话的操作被 Handrail 拒绝了。",
)
REJECT = Text("Reject", "拒绝")
TURN = Text("Review and undo", "查看并撤销")


class TitlingModel(ScriptedModel):
    title = ""

    def answer(self, request):
        is_titling = not request.get("tools") and SECOND_READER not in str(request.get("system"))
        return [{"type": "text", "text": self.title}] if is_titling else super().answer(request)


def save(page, name):
    page.mouse.move(0, 0)
    page.wait_for_timeout(600)  # The host's panels slide.
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, dither=Image.Dither.NONE).save(Path(sys.argv[1], name), optimize=True)


def sidebar(page, model, home, language):
    calls = ["sed -i s/0.19/0.07/ prices.py", "rm -r exports", "rm -r ~/.dsh/sessions"]
    model.untagged = model.script(*map(Call.bash, calls), DONE.of(language))
    model.title = TASK.of(language)
    send(page, TASK.of(language))
    press(page.locator("[data-approval-key]"), REJECT.of(language))
    until_idle(page)
    open_sidebar(page)
    expect(view(page, "timeline").get_by_role("button", name=TURN.of(language)).first).to_be_visible()
    save(page, "sidebar.png" if language == "en" else "sidebar.zh.png")


def testing(page, model, home, workspace):
    write_files(home, {"testing.config.json": '{"liveView": true, "recording": true}'})
    write_files(workspace, {"issues.csv": "number,title\n1,alpha\n2,beta\n3,gamma\n"})
    check, held = claim("The heading contains ${title}", "${title}", "contains", "the heading"), Held()
    opening = step("s1", act("navigate", url="/tester/demo/issues/1"))
    reading = step("s2", bind(1, "heading"), capture("heading", "text", {"css": "h1"}))
    plan = submit(case("c1", planned("Open issue ${number}"), planned("Read the heading", check)))
    model.untagged = model.script(plan, opening, held.then(reading), "All three pages have their titles.")
    model.title = "Issue pages"
    dock = view(page, "test-progress")
    with gitea(home.parent / "gitea") as server:
        send(page, f"/test-data issues.csv Open {server.origin}/tester/demo/issues/${{number}}. {check}.")
        press(page.locator("[data-plan-review-key]"), "Approve")
        expect(dock).to_contain_text("steps 1 / 6")
        press(dock, "Steps")
        page.get_by_role("tab", name=re.compile("^Test plan")).get_by_role("button").click()
        expect(view(page, "test-live").locator("img")).to_be_visible()
        page.set_viewport_size({"width": 1280, "height": 920})  # So that the window leaves the dock free.
        save(page, "testing.png")
        page.set_viewport_size({"width": 1280, "height": 800})
        held.release()
        with page.context.expect_page() as opened:
            dock.get_by_role("link", name="Open the report").click()
    expect(opened.value.locator("h1")).to_have_text(re.compile("All .*passed"))
    opened.value.get_by_role("tab", name="Checks").click()
    save(opened.value, "report.png")
    opened.value.close()


def settings(page):
    page.emulate_media(color_scheme="dark")
    open_settings(page, "Guard")
    press(view(page, "guard-checks"), "Check")
    expect(view(page, "guard-checks")).to_contain_text("bubblewrap")
    save(page, "settings.png")
    page.keyboard.press("Escape")
    page.emulate_media(color_scheme="light")


def switch_to_chinese(page):
    dialog = open_settings(page, "General")
    press(dialog, "English")
    page.get_by_role("menuitem", name="中文").click()
    page.keyboard.press("Escape")


def main():
    with tempfile.TemporaryDirectory(prefix="") as folder, TitlingModel() as model, browsing() as page:
        home = Path(folder, ".dsh")
        with serving(home, model) as (url, _):

            def begin(name):
                write_files(workspace := home.parent / name, PROJECT)
                open_workspace(page, url, workspace)
                return workspace

            begin("shop")
            sidebar(page, model, home, "en")
            testing(page, model, home, begin("tracker"))
            settings(page)
            begin("商店")
            switch_to_chinese(page)
            sidebar(page, model, home, "zh")


if __name__ == "__main__":
    main()
