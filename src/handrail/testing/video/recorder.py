"""A worker's camera and films, if the settings ask for any."""

from typing import TYPE_CHECKING

from handrail.core.support.tasks import Background
from handrail.testing.engine.run import Run
from handrail.testing.video.writer import Film

if TYPE_CHECKING:
    from handrail.testing.browser.camera import Camera
    from handrail.testing.browser.tabs import Tabs


class Studio:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._camera: Camera | None = None
        self._developing = Background()

    def point_at(self, tabs: "Tabs", instance: str) -> None:
        from handrail.testing.browser.camera import Camera

        settings = self._run.settings
        film = Film(self._run, instance) if settings.recording else None
        if film:
            self._developing.keep(film.developing)
        if film or settings.live_view:
            self._camera = self._run.camera = Camera(tabs, film)

    def cut(self) -> None:
        if self._camera:
            self._camera.stop()
            self._camera = None

    async def close(self) -> None:
        """Wait for the videos. This is after the last step, so it takes from no budget."""
        self.cut()
        await self._developing.finish()
