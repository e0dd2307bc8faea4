"""A worker's camera and videos, if the settings ask for any."""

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
        self._writer: VideoWriter | None = None
        self._encoding = Background()

    def follow(self, tabs: "Tabs", instance: str) -> None:
        """An instance with several roles has one video, of whichever is acting."""
        from handrail.testing.browser.camera import Camera

        if self._camera:
            self._camera.tabs = tabs
            return
        settings = self._run.settings
        self._writer = writer = VideoWriter(self._run, instance) if settings.recording else None
        if writer:
            self._encoding.keep(writer.encoding)
        if writer or settings.live_view:
            self._camera = self._run.camera = Camera(tabs, writer.add if writer else None)

    def stop(self) -> None:
        if self._camera:
            is_whole = self._camera.is_on
            self._camera.stop()
            if self._writer:
                self._writer.end(is_whole=is_whole)
            self._camera = self._writer = None

    async def close(self) -> None:
        """Wait for the videos. This is after the last step, so it takes from no budget."""
        self.stop()
        await self._encoding.finish()
