"""A worker's camera and films, if the settings ask for any."""

from typing import TYPE_CHECKING

from handrail.core.support.tasks import Background
from handrail.testing.engine.run import Run
from handrail.testing.video.writer import VideoWriter

if TYPE_CHECKING:
    from handrail.testing.browser.camera import Camera
    from handrail.testing.browser.tabs import Tabs


class VideoRecorder:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._camera: Camera | None = None
        self._encoding = Background()

    def start(self, tabs: "Tabs", instance: str) -> None:
        from handrail.testing.browser.camera import Camera

        settings = self._run.settings
        writer = VideoWriter(self._run, instance) if settings.recording else None
        if writer:
            self._encoding.keep(writer.encoding)
        if writer or settings.live_view:
            self._camera = self._run.camera = Camera(tabs, writer)

    def stop(self) -> None:
        if self._camera:
            self._camera.stop()
            self._camera = None

    async def close(self) -> None:
        """Wait for the videos. This is after the last step, so it takes from no budget."""
        self.stop()
        await self._encoding.finish()
