"""What testing depends on."""

import asyncio
import importlib.util
from collections.abc import Iterator
from pathlib import Path

from handrail.core.checks import INSTALL_PACKAGE, Check, install_library
from handrail.core.language import Text
from handrail.testing.errors import Unusable
from handrail.testing.settings import STORE, RunSettings, read_settings
from handrail.testing.store.quarantine import RunRegistry

_NEEDS_BROWSER = Text(
    "tests of web pages need Chrome, Edge or Chromium; {fix}", "网页测试需要 Chrome、Edge 或 Chromium；{fix}"
)


def checks(home: Path) -> Iterator[Check]:
    """It starts a browser, so it needs a thread with no event loop."""
    settings = read_settings(home)
    yield asyncio.run(_browser(settings))
    yield _video(settings)
    if quarantine := RunRegistry(home / STORE).quarantine():
        yield Check("quarantine", quarantine.text, Text.plain("handrail release"))


async def _browser(settings: RunSettings) -> Check:
    from handrail.testing.browser.chromium import Chromium

    try:
        await (chromium := Chromium(settings, lambda: ())).start()
    except Unusable as error:
        fix = _NEEDS_BROWSER.format(fix=INSTALL_PACKAGE.format(package="chromium"))
        return Check("browser", Text.plain(str(error)), fix)
    await chromium.close()
    return Check("browser", Text("{program} starts", "{program} 可以启动").format(program=chromium.program))


def _video(settings: RunSettings) -> Check:
    if importlib.util.find_spec("av"):
        return Check("video", Text("PyAV is installed", "已安装 PyAV"))
    missing = Text("PyAV is missing, so runs cannot be recorded", "缺少 PyAV，无法录制测试视频")
    return Check("video", missing, install_library("av"), optional=not settings.recording)
