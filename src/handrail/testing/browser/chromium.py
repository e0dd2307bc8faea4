"""One browser process, which loads no document from a site that the current step may not contact."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, CDPSession, Error, Playwright

from handrail.testing.browser.driver import start_driver
from handrail.testing.browser.installed import find_browser
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import explained
from handrail.testing.engine.origins import origin_or_none
from handrail.testing.errors import Unusable
from handrail.testing.settings import RunSettings

_OPEN_SHADOW_ROOTS = Path(__file__).with_name("open_shadow_roots.js")

# Chromium loads its address bar's pop-ups for each context, which takes more of the processor than most pages do.
_UNSEEN = ("WebUIOmniboxAimPopup", "WebUIOmniboxPopup")
# It heeds only the last --disable-features, so ours must repeat Playwright's. A test compares the two.
_OFF_IN_PLAYWRIGHT = (
    "AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay", "MediaRouter",
    "NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView", "TcpPortRandomizationWin", "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion", "msForceBrowserSignIn",
)  # fmt: skip
_SWITCH = f"--disable-features={','.join(_UNSEEN + _OFF_IN_PLAYWRIGHT)}"


class Chromium:
    program: str
    pid: int | None = None
    """None on a Playwright server."""
    _playwright: Playwright
    _browser: Browser
    _devtools: CDPSession

    def __init__(self, settings: RunSettings, allowed: Callable[[], Collection[str]]) -> None:
        self._settings = settings
        self._allowed = allowed
        self._tabs: Tabs | None = None

    async def start(self) -> None:
        endpoint, path = self._settings.browser_endpoint, self._settings.browser_path
        if not (program := origin_or_none(f"http{endpoint[2:]}") if endpoint else find_browser(path)):
            raise Unusable(
                "No Chrome, Edge or Chromium was found. Install one, or set browserPath in testing.config.json."
            )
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
        except BaseException as error:
            await self._playwright.stop()
            if isinstance(error, Error):
                cause = error.message.splitlines()[0].replace(endpoint or program, program)
                raise Unusable(f"{program} did not start: {cause}") from None
            raise

    async def _launch(self, program: str) -> None:
        # Ctrl+C is for Handrail, which still needs the browser for the clean-up.
        self._browser = await self._playwright.chromium.launch(
            executable_path=program, args=[_SWITCH], handle_sigint=False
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

    async def fresh_tabs(self, *, with_notices: bool = False) -> Tabs:
        with explained():
            context = await self._browser.new_context(viewport={"width": 1280, "height": 800})
            await context.add_init_script(path=_OPEN_SHADOW_ROOTS)
            self._tabs = Tabs(context, self._settings, self._allowed)
            if with_notices:
                await self._tabs.watch()
            await context.new_page()
        return self._tabs

    async def close(self) -> None:
        with suppress(Error):
            await self._browser.close()
        await self._playwright.stop()

    def _note_worker(self, created: dict[str, Any]) -> None:
        if self._tabs:
            self._tabs.worker_scripts.add(created["targetInfo"]["url"])

    async def _judge_document(self, paused: dict[str, Any]) -> None:
        origin, request = origin_or_none(paused["request"]["url"]), {"requestId": paused["requestId"]}
        with suppress(Error):
            if origin in self._allowed():
                await self._devtools.send("Fetch.continueRequest", request)
                return
            if self._tabs:
                self._tabs.tell(
                    f"A document from {origin or 'no web site'} was blocked: it is not among the step's origins."
                )
            await self._devtools.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})
