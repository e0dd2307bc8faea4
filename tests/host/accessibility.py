"""Handrail's views as axe and the keyboard meet them."""

import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.host.page import view

AXE = Path(sys.prefix, "widgets/node_modules/axe-core/axe.min.js")
_PROBE = Path(__file__).with_suffix(".js")


def assert_accessible(page, *names):
    """These views, and the replies and the banner if named, have no serious violation, and Tab reaches each control."""
    hosts = [page.locator(name) if name[0] in "#[" else view(page, name) for name in names]
    for host in hosts:
        expect(host.locator("section, form, figure, button, p").filter(visible=True).first).to_be_visible()
    if not page.evaluate("() => 'probe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
        page.evaluate(_PROBE.read_text(encoding="utf-8"))
    handles = [handle for host in hosts for handle in host.element_handles()]
    assert page.evaluate("hosts => probe.violations(hosts)", handles) == []
    for handle in handles:
        page.keyboard.press("Shift")  # After a key, a focus that a script gives is drawn too.
        for _ in range(page.evaluate("host => probe.begin(host)", handle)):
            page.keyboard.press("Tab")
        assert page.evaluate("() => probe.missed()") == []
