"""Random turns on the service itself, which can be killed at a chosen system call and made to walk the tree."""

import multiprocessing
import os
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

from handrail.guard.checkpoints import coverage
from handrail.guard.checkpoints.disk.watcher import Watcher
from tests.guard.checkpoints.episodes import TURNS_IN_AN_EPISODE, Episode
from tests.guard.checkpoints.rig import extend_deadlines
from tests.systems import posix_only


def episode(seed):
    extend_deadlines()
    walks = patch.object(Watcher, "_restart", Watcher.close if seed % 2 else Watcher._restart)
    with tempfile.TemporaryDirectory() as root, walks, patch.object(coverage, "MOST_OUTPUT", 0):
        return Episode(Path(root).resolve(), seed).play(TURNS_IN_AN_EPISODE)


@posix_only("the commands are a POSIX shell's")
def test_nothing_is_lost_and_every_undo_can_be_undone(size):
    first = int(os.environ.get("FIRST_SEED", "0"))
    seeds = range(first, first + size(50, 500) // TURNS_IN_AN_EPISODE)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        seen = sum(pool.map(episode, seeds), Counter())
    print(seen)
    assert seen["turns"] == size(50, 500)
    assert seen["undone"] > seen["turns"] / 2
    assert min(seen["killed while keeping"], seen["killed while undoing"]) >= size(0, 3)
