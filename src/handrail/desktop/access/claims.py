"""Changes to the same files take turns. Others go on, so a disk that hangs holds up only what touches it."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from handrail.core.language import Text
from handrail.core.support.paths import PathRules
from handrail.desktop.access.zones import upwards
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Stop

_INTERRUPTED = Text(
    "It was cancelled while an earlier change to the same files was still under way.",
    "对相同文件的上一项修改尚未完成，此调用已被取消。",
)


class Claims:
    def __init__(self, paths: PathRules) -> None:
        self._paths = paths
        self._held: list[tuple[set[str], set[str]]] = []
        """Each change's paths, and the same with every folder above them."""
        self._released = threading.Condition()

    @contextmanager
    def on(self, paths: Iterable[str], cancelled: Stop = lambda: False) -> Iterator[None]:
        own = set(map(self._paths.key, paths))
        reach = {above for path in own for above in upwards(path)}
        with self._released:
            while any(own & their_reach or reach & theirs for theirs, their_reach in self._held):
                if cancelled():
                    raise Refusal("interrupted", _INTERRUPTED)
                self._released.wait(0.1)
            self._held.append((own, reach))
        try:
            yield
        finally:
            with self._released:
                self._held.remove((own, reach))
                self._released.notify_all()
