"""The guides' pictures, from the page in the practice project: `python -m tests.guides.pictures FOLDER`."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import expect

from handrail.cli.demo.lessons import lessons
from handrail.cli.demo.practice import practice
from handrail.core.language import Text
from tests.guides.reader import GUIDES, LOCALES
from tests.host.harness import handrail
from tests.host.page import browsing, open_settings, open_sidebar, open_workspace, press, send, serving, view
from tests.screenshots import save, switch_to_chinese
from tests.world import write_files

EXAMPLES = GUIDES.parents[1] / "examples"


class Photographer:
    def __init__(self, page, root, language):
        self.page, self.root, self.language = page, root, language
        self.suffix = "" if language == "en" else ".zh"
        self.card = page.locator("[data-approval-key]")

    def said(self, english, chinese):
        return Text(english, chinese).of(self.language)

    def save(self, name):
        expect(self.page.locator("body > [role=alert]")).to_have_count(0)  # The host's toasts.
        save(self.page, f"{name}{self.suffix}.png")

    def begin(self, lesson):
        self.page.get_by_role("button", name=re.compile("^(New session|新建?会话)$", re.IGNORECASE)).last.click()
        expect(view(self.page, "opener")).to_have_count(0)
        send(self.page, lesson.task.of(self.language))

    def until(self, answer):
        expect(self.page.get_by_text(answer.of(self.language)).last).to_be_visible()

    def conversations(self):
        tidying, totalling, merging, sorting = lessons(self.root, self.language)
        send(self.page, tidying.task.of(self.language))
        expect(self.card).to_be_visible()
        self.save("question")
        press(self.card, self.said("Reject", "拒绝"))
        self.until(tidying.stopped)

        self.begin(sorting)
        expect(self.card).to_contain_text("desktop-authorize")
        press(self.card, self.said("Allow once", "允许一次"))
        expect(self.card).to_contain_text("desktop-file-mutation")
        self.save("moving")
        press(self.card, self.said("Allow once", "允许一次"))
        self.until(sorting.done)

        self.begin(merging)
        self.until(merging.done)
        open_sidebar(self.page)
        view(self.page, "timeline").get_by_role("button", name=self.said("Review and undo", "查看并撤销")).first.click()
        expect(self.page.get_by_text("drafts/sales.md").first).to_be_visible()
        self.save("undo")

        write_files(self.root, {".dsh/agent-guard.config.json": '{"requests": {"waitMs": 0}}'})
        self.begin(totalling)
        self.until(totalling.stopped)
        open_sidebar(self.page)
        expect(view(self.page, "timeline")).to_contain_text("rm -r exports")
        self.save("waiting")

    def settings(self):
        dialog = open_settings(self.page, self.said("Notifications", "通知"))
        expect(dialog.get_by_role("button", name=self.said("Show a QR code", "显示二维码"))).to_be_visible()
        self.save("notifications")
        open_settings(self.page, self.said("Guard", "守卫"))
        trial = view(self.page, "guard-trial")
        trial.get_by_role("textbox").first.fill("git push --force")
        trial.get_by_role("button").first.click()
        expect(trial).to_contain_text("history-rewrite")
        trial.evaluate("view => view.scrollIntoView({block: 'center'})")
        self.save("trial")

    def report(self):
        sheets = shutil.copytree(EXAMPLES / "sheets", self.root / "sheets", ignore=shutil.ignore_patterns("artifacts"))
        command = [sys.executable, EXAMPLES / "shop/app.py", "--port", "0", "--bug"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as shop:
            options = "--base-url", shop.stdout.readline().split()[-1], "--strict", "--dsh-home", self.root / ".dsh"
            handrail("test", f"checkout{self.suffix}.csv", *options, cwd=sheets, env={"LC_ALL": LOCALES[self.language]})
            shop.terminate()
        self.page.goto(next(sheets.glob("artifacts/runs/*/report.html")).as_uri())
        self.save("report")


def main():
    for language in LOCALES:
        with (
            tempfile.TemporaryDirectory(prefix="") as home,
            practice(Path(home), language) as (root, env),
            browsing() as page,
            serving(root / ".dsh", SimpleNamespace(env=env), {"HOME": home}) as (url, _),
        ):
            page.set_viewport_size({"width": 1200, "height": 680})
            open_workspace(page, url, root / "shop")
            if language == "zh":
                switch_to_chinese(page)
            photographer = Photographer(page, root, language)
            photographer.conversations()
            photographer.settings()
            photographer.report()


if __name__ == "__main__":
    main()
