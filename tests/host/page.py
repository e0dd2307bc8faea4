"""`handrail web`, and its page as a person uses it."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import psutil
from playwright.sync_api import expect, sync_playwright

from handrail.testing.browser.chromium import SWITCH
from handrail.testing.browser.installed import find_browser
from tests.waiting import TIMEOUT

_WITH_A_CONVERSATION = set()
"""The login addresses of the hosts on which a workspace has been opened."""


@contextmanager
def browsing(**options):
    """Yields a page in a new Chromium."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(None), args=["--disable-gpu", SWITCH])
        context = browser.new_context(locale="en-US", viewport={"width": 1280, "height": 800}, **options)
        # With only loopback up, Chromium calls itself offline and the app never connects.
        context.add_init_script("Object.defineProperty(Navigator.prototype, 'onLine', {get: () => true})")
        context.set_default_timeout(TIMEOUT * 1000)
        expect.set_options(timeout=TIMEOUT * 1000)
        yield context.new_page()
        browser.close()


@contextmanager
def serving(home, model, env=None, port=0):
    """Yields the login address and the host's process."""
    command = [sys.executable, "-m", "handrail", "web", "--port", str(port), "--no-open", "--dsh-home", home]
    env = {**os.environ, **model.env, "HOME": str(home.parent), **(env or {})}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            first_line = next((line for line in process.stdout if "[desktop-hand]" not in line), "")
            assert re.fullmatch(r"dsh web: http://127\.0\.0\.1:\d+/\?token=\S+\n", first_line), first_line
            threading.Thread(target=sys.stderr.writelines, args=[process.stdout], daemon=True).start()
            yield first_line.split()[-1], psutil.Process(process.pid)
        finally:
            process.terminate()
            process.wait()


def open_workspace(page, url, workspace):
    """Log in, and start a blank conversation in that folder. The page must be in English."""
    page.goto(url)
    if url in _WITH_A_CONVERSATION:
        # The page opens the latest one a moment after it has loaded, and that would take the focus from the dialog.
        expect(page.locator("[data-conversation-session]").first).to_be_attached()
    _WITH_A_CONVERSATION.add(url)
    welcome, add = page.get_by_role("button", name="Continue"), page.get_by_role("button", name="Add workspace").first
    page.add_locator_handler(welcome, welcome.click)
    add.click()
    dialog = page.get_by_role("dialog", name="Select Workspace Directory")
    dialog.get_by_role("button", name="Edit path").click()
    dialog.get_by_role("textbox").fill(str(workspace))
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("navigation").get_by_role("button").last).to_have_text(workspace.name)
    dialog.get_by_role("button", name="Open", exact=True).click()
    expect(page.get_by_role("button", name="Choose workspace")).to_have_text(workspace.name)
    expect(page.locator("[data-composer-input]")).to_be_editable()


def send(page, text):
    page.locator("[data-composer-input]").click()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def until_idle(page):
    expect(page.locator("[data-chat-running]")).to_have_count(0)


def view(page, name):
    return page.locator(f"[data-handrail-view={name}]")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def double_click(page, button, until_redrawn):
    """The page's timers stand still meanwhile, so the second click is in time however slow the machine is."""
    button.hover()
    page.evaluate("() => { window.held = [setTimeout, []]; window.setTimeout = (...call) => held[1].push(call) && 0 }")
    page.mouse.down()
    page.mouse.up()
    until_redrawn()
    page.mouse.down()
    page.mouse.up()
    page.evaluate("() => { window.setTimeout = held[0]; held[1].forEach((call) => setTimeout(...call)) }")


def open_sidebar(page):
    """It needs a conversation that has had a turn."""
    press(view(page, "opener"), "Handrail")


def open_settings(page, section):
    dialog = page.get_by_role("dialog", name=re.compile("^(Settings|设置)$"))
    if not dialog.is_visible():
        page.get_by_role("button", name=re.compile("^(Account menu|账[号户]菜单)$")).click()
        page.get_by_role("menuitem", name=re.compile("^(Settings|设置)")).click()
    press(dialog, section)
    return dialog


def session_of(page):
    return page.locator("[data-conversation-session]").first.get_attribute("data-conversation-session")


class Held:
    """Holds a scripted model's reply back until the test has looked at the page."""

    def __init__(self):
        self._released = threading.Event()
        self.release = self._released.set

    def then(self, reply):
        def wait():
            self._released.wait(TIMEOUT)
            return reply

        return wait
