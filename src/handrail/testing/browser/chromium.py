"""One browser process, which loads no document from a site that the current step may not contact."""

import asyncio
import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, CDPSession, Error, Page, Playwright

from handrail.testing.browser.driver import start_driver
from handrail.testing.browser.installed import find_browser
from handrail.testing.browser.tabs import Tabs
from handrail.testing.contexts.certificates import Certificates
from handrail.testing.contexts.clearing import clear
from handrail.testing.contexts.traffic import Traffic
from handrail.testing.engine.origins import origin_or_none
from handrail.testing.errors import Unusable
from handrail.testing.settings import RunSettings

_OPEN_SHADOW_ROOTS = Path(__file__).with_name("open_shadow_roots.js")

# Chromium loads its address bar's pop-ups for each context, which takes more of the processor than most pages do.
_UNSEEN = ("WebUIOmniboxAimPopup", "WebUIOmniboxPopup")
# With this, each navigation builds a new frame and compositor, which no page can tell.
_COSTLY = ("RenderDocument",)
# It heeds only the last --disable-features, so ours must repeat Playwright's. A test compares the two.
_OFF_IN_PLAYWRIGHT = (
    "AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay", "MediaRouter",
    "NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView", "TcpPortRandomizationWin", "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion", "msForceBrowserSignIn",
)  # fmt: skip
SWITCH = f"--disable-features={','.join(_UNSEEN + _COSTLY + _OFF_IN_PLAYWRIGHT)}"


@dataclass(slots=True)
class Window:
    """A context, for as long as one instance has it."""

    tabs: Tabs
    traffic: Traffic
    page: Page
    """The one that it began with."""
    made_with: object
    devtools: CDPSession | None = None
    is_open: bool = True

    async def close(self) -> None:
        self.is_open = False
        with suppress(Error):
            await self.tabs.context.close()


class Chromium:
    program: str
    name: str
    """With its version."""
    pid: int | None = None
    """None on a Playwright server."""
    _playwright: Playwright
    _browser: Browser
    _devtools: CDPSession

    def __init__(self, settings: RunSettings, allowed: Callable[[], Collection[str]], workspace: Path = Path()) -> None:
        self._settings = settings
        self._allowed = allowed
        self._certificates = Certificates(settings, workspace)
        self._windows: list[Window] = []
        self._spare: Window | None = None

    async def start(self) -> None:
        endpoint, path = self._settings.browser_endpoint, self._settings.browser_path
        if not (program := origin_or_none(f"http{endpoint[2:]}") if endpoint else find_browser(path)):
            raise Unusable(
                "No Chrome, Edge or Chromium was found. Install one, or set browserPath in testing.config.json."
            )
        has_a_screen = endpoint or sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
        if self._settings.headed and not has_a_screen:
            raise Unusable("There is no display to show the browser on. Run without --headed, or under xvfb-run.")
        self.program = program
        self._playwright = await start_driver()
        try:
            await (self._connect(endpoint, path) if endpoint else self._launch(program))
            # Playwright's own routing would miss redirects, and switch the cache off.
            self._devtools.on("Fetch.requestPaused", self._judge_document)
            self._devtools.on("Target.targetCreated", self._note_worker)
            await self._devtools.send(
                "Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "shared_worker"}]}
            )
            await self._devtools.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
            self._devtools.on("Security.certificateError", self._judge_certificate)
            await self._devtools.send("Security.enable")
            await self._devtools.send("Security.setOverrideCertificateErrors", {"override": True})
            self.name = _name_of((await self._devtools.send("Browser.getVersion"))["product"], program)
        except BaseException as error:
            await self._playwright.stop()
            if isinstance(error, Error):
                cause = error.message.splitlines()[0].replace(endpoint or program, program)
                raise Unusable(f"{program} did not start: {cause}") from None
            raise

    async def _launch(self, program: str) -> None:
        # Ctrl+C is for Handrail, which still needs the browser for the clean-up.
        self._browser = await self._playwright.chromium.launch(
            executable_path=program, args=[SWITCH], headless=not self._settings.headed, handle_sigint=False
        )
        self._devtools = await self._browser.new_browser_cdp_session()
        processes = (await self._devtools.send("SystemInfo.getProcessInfo"))["processInfo"]
        self.pid = next(process["id"] for process in processes if process["type"] == "browser")

    async def _connect(self, endpoint: str, path: str | None) -> None:
        """The server's browser reaches this machine's own ports through the connection."""
        options: Any = {"executablePath": path} if path else None
        self._browser = await self._playwright.chromium.connect(
            endpoint,
            expose_network="<loopback>",
            launch_options=options,
            timeout=self._settings.load_seconds * 1000,
        )
        self._devtools = await self._browser.new_browser_cdp_session()

    @property
    def has_crashed(self) -> bool:
        return not self._browser.is_connected()

    @property
    def devices(self) -> dict[str, Any]:
        return self._playwright.devices

    async def open(self, options: dict[str, Any], *, with_notices: bool = False) -> Window:
        """A context that holds nothing, with one blank page."""
        spare, self._spare, made_with = self._spare, None, (options, with_notices)
        if spare and (spare.made_with != made_with or spare.page.is_closed()):
            await spare.close()
            spare = None
        context = spare.tabs.context if spare else await self._browser.new_context(**options)
        if not spare:
            await context.add_init_script(path=_OPEN_SHADOW_ROOTS)
        tabs = Tabs(context, self._settings, self._allowed)
        if with_notices and not spare:
            await tabs.watch()
        page = spare.page if spare else await context.new_page()
        window = Window(tabs, Traffic(context), page, made_with, spare.devtools if spare else None)
        self._windows = [*(other for other in self._windows if other.is_open), window]
        return window

    async def recycle(self, window: Window) -> None:
        """Keep it for the next `open`, if all that its instance has left in it can be cleared."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(self._settings.check_seconds):
                window.devtools = window.devtools or await window.tabs.context.new_cdp_session(window.page)
                if not self._spare and await clear(window.page, window.devtools, window.traffic):
                    window.traffic.detach()
                    window.tabs.detach()
                    window.is_open, self._spare = False, window

    async def close(self) -> None:
        with suppress(Error):
            await self._browser.close()
        await self._playwright.stop()

    def _note_worker(self, created: dict[str, Any]) -> None:
        for window in self._windows:
            window.tabs.worker_scripts.add(created["targetInfo"]["url"])
            window.traffic.has_lasting_effects = True

    async def _judge_certificate(self, error: dict[str, Any]) -> None:
        origin = origin_or_none(error["requestURL"].replace("wss:", "https:", 1)) or ""
        if objection := await self._certificates.objection_to(origin):
            for window in self._windows:
                window.traffic.console.append(news := f"The certificate of {origin} is not trusted. {objection}")
                window.tabs.tell(news)
        answer = {"eventId": error["eventId"], "action": "cancel" if objection else "continue"}
        with suppress(Error):
            await self._devtools.send("Security.handleCertificateError", answer)

    async def _judge_document(self, paused: dict[str, Any]) -> None:
        origin, request = origin_or_none(paused["request"]["url"]), {"requestId": paused["requestId"]}
        with suppress(Error):
            if origin in self._allowed():
                await self._devtools.send("Fetch.continueRequest", request)
                return
            for window in self._windows:
                window.tabs.tell(
                    f"A document from {origin or 'no web site'} was blocked: it is not among the step's origins."
                )
            await self._devtools.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})


def _name_of(product: str, program: str) -> str:
    brand, _, version = product.partition("/")
    is_chrome = "chromium" not in program.lower() and "://" not in program
    return f"{'Edge' if 'Edg' in brand else 'Chrome' if is_chrome else 'Chromium'} {version}"
