import asyncio

import pytest
from playwright.async_api import async_playwright

from handrail.testing.browser.chromium import Chromium
from handrail.testing.settings import RunSettings

pytestmark = pytest.mark.heavy


async def switched_off(browser):
    """The features, as the last such switch on its command line names them."""
    devtools = await browser.new_browser_cdp_session()
    line = (await devtools.send("SystemInfo.getInfo"))["commandLine"]
    return set(line.rpartition("--disable-features=")[2].split()[0].split(","))


def test_it_loads_no_interface_of_its_own_and_keeps_off_what_playwright_switches_off():
    async def compare():
        await (chromium := Chromium(RunSettings(), list)).start()
        try:
            browser = (await chromium.open({})).tabs.context.browser
            devtools = await browser.new_browser_cdp_session()
            targets = (await devtools.send("Target.getTargets", {"filter": [{}]}))["targetInfos"]
            assert {target["url"] for target in targets} == {"about:blank"}
            async with async_playwright() as playwright:
                plain = await playwright.chromium.launch(executable_path=chromium.program)
                assert await switched_off(plain) < await switched_off(browser)
        finally:
            await chromium.close()

    asyncio.run(compare())
