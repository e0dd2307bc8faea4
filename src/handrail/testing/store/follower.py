"""Publishing a replay as it goes, so that its reports are all but written when it ends."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from handrail.core.support.children import APART, PYTHON
from handrail.testing.store.history import History, publish, publish_instances
from handrail.testing.store.ledger import LEDGER, damaged
from handrail.testing.store.results import Results

_SECONDS_BEHIND = 0.1
_WORTH_A_PROCESS = 300
"""From this many instances on, the follower is a process, since a thread would compete with the run for the GIL."""


class Follower:
    def __init__(self, folder: Path) -> None:
        self._folder, self._is_over, self._is_abandoned = folder, threading.Event(), False
        self._outcome: Future[tuple[Results, Path]] = Future()
        threading.Thread(target=self._publish, daemon=True).start()

    def outcome(self) -> tuple[Results, Path]:
        """Once the ledger has the run's end."""
        self._is_over.set()
        return self._outcome.result()

    def abandon(self) -> None:
        self._is_abandoned = True

    def _publish(self) -> None:
        try:
            history = History(self._folder, self._wait)
            self._outcome.set_result(publish_instances(history.results, history.instances(), self._folder, whole=False))
        except Exception as error:
            self._outcome.set_exception(error)

    def _wait(self) -> None:
        if self._is_abandoned:
            raise damaged(self._folder / LEDGER, 1)
        # Once the run is over, one more look must find its end.
        if self._is_over.wait(_SECONDS_BEHIND):
            self.abandon()


class _ProcessFollower(Follower):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process = subprocess.Popen(
            [*PYTHON, "-m", __name__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **APART,
        )

    def outcome(self) -> tuple[Results, Path]:
        answer, _ = self._process.communicate()
        # What went wrong there goes wrong here too, and is then reported.
        return publish(self._folder, whole=False) if self._process.returncode else pickle.loads(answer)

    def abandon(self) -> None:
        with self._process:
            self._process.kill()


def follow(folder: Path, instances: int) -> Follower:
    return (Follower if instances < _WORTH_A_PROCESS else _ProcessFollower)(folder)


if __name__ == "__main__":
    follower = Follower(Path(sys.argv[1]))
    sys.stdin.read()
    pickle.dump(follower.outcome(), sys.stdout.buffer)
