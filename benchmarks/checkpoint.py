"""A repository's first checkpoint, and one of ten changed files, beside a shadow git repository."""

import asyncio
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from handrail.guard.checkpoints import Call, Checkpoints, CheckpointSettings
from handrail.guard.checkpoints.disk.watcher import Watcher
from tests.waiting import eventually

SIZES = {"guard.checkpoint": 20_000, "guard.checkpoint.walking": 20_000, "guard.checkpoint.200k": 200_000}
FIRST_SIZE, FIRST_ROUNDS = 25_000, 3
CHANGED = 10
ROUNDS = 15


class ShadowGit:
    def __init__(self, folder: Path, project: Path) -> None:
        self._project = project
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self._env |= {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(project), "GIT_CONFIG_GLOBAL": os.devnull}
        self.run("init", "-q")

    def run(self, *args: str) -> str:
        options = ["-c", "user.name=bench", "-c", "user.email=bench@example.test", "-c", "gc.auto=0"]
        return subprocess.check_output(["git", *options, *args], cwd=self._project, env=self._env, text=True)

    def checkpoint(self) -> None:
        self.run("add", "-A")
        self.run("commit", "-qm", "Checkpoint")


def build(project: Path, count: int) -> list[Path]:
    files = [project / f"package{n // 1000}" / f"module{n // 50}" / f"file{n}.py" for n in range(count)]
    for folder in {file.parent for file in files}:
        folder.mkdir(parents=True)
    for n, file in enumerate(files):
        file.write_text(f"value_{n} = {n}\n" * 40)
    # Packed, as in a clone.
    own = ShadowGit(project / ".git", project)
    own.run("-c", "core.bigFileThreshold=1", "add", "-A")
    own.run("commit", "-qm", "Start")
    time.sleep(1)  # Git reads a file again for as long as it is no older than the index, in whole seconds.
    own.run("status")
    return files


async def first(root: Path) -> tuple[float, float]:
    """The median milliseconds until the first call may run. The undo that follows proves that all was covered."""
    project = root / "project"
    files, workspace = build(project, FIRST_SIZE), str(project)
    ours, peer = [], []
    for attempt in range(FIRST_ROUNDS):
        started = time.perf_counter()
        ShadowGit(root / f"shadow{attempt}", project).checkpoint()
        peer.append(time.perf_counter() - started)
        checkpoints = Checkpoints(root / f"store{attempt}", CheckpointSettings())
        started = time.perf_counter()
        checkpoints.begin_turn(workspace, "bench")
        assert (await checkpoints.open_call(workspace, Call("call", "bench"))).is_whole
        ours.append(time.perf_counter() - started)
        if attempt == FIRST_ROUNDS - 1:
            shutil.rmtree(project / "package24")
            checkpoints.close_call(workspace, "call")
            await checkpoints.settled(workspace)
            checkpoints.undo(checkpoints.plan_undo(workspace, None))
            assert all(file.read_text() == f"value_{n} = {n}\n" * 40 for n, file in enumerate(files))
        await checkpoints.close()
    return statistics.median(ours) * 1000, statistics.median(peer) * 1000


async def measure(root: Path, count: int) -> tuple[float, float]:
    """The median milliseconds of ours and of the peer. Ours starts as the last write returns, and ends committed."""
    project, chance = root / "project", random.Random(0)
    files, workspace = build(project, count), str(project)
    git = ShadowGit(root / "shadow", project)
    git.checkpoint()
    checkpoints = Checkpoints(root / "store", CheckpointSettings(wait_ms=3_600_000))
    ours, peer = [], []
    try:
        for turn in range(ROUNDS):
            checkpoints.begin_turn(workspace, "bench")
            while (await checkpoints.open_call(workspace, Call("call", "bench"))).is_unfinished:
                pass
            # The first checkpoint's files are copied in the background.
            await asyncio.to_thread(eventually, lambda: [*root.glob("store/*/loan")], equals=[])
            originals = {file: file.read_text() for file in chance.sample(files, CHANGED)}
            for file, text in originals.items():
                file.write_text(f"# turn {turn}\n{text}")
            started = time.perf_counter()
            checkpoints.close_call(workspace, "call")
            await checkpoints.settled(workspace)
            between = time.perf_counter()
            git.checkpoint()
            peer.append(time.perf_counter() - between)
            ours.append(between - started)
            await checkpoints.end_turn(workspace, "bench")
            assert checkpoints.history(workspace)[0].changed == CHANGED
            assert len(git.run("diff", "--name-only", "HEAD^", "HEAD").splitlines()) == CHANGED
        checkpoints.undo(checkpoints.plan_undo(workspace, None))
        assert all(file.read_text() == text for file, text in originals.items())
    finally:
        await checkpoints.close()
    return statistics.median(ours) * 1000, statistics.median(peer) * 1000


def run(*names: str) -> list[dict[str, str | float]]:
    rows: list[dict[str, str | float]] = []
    for name in names or ("guard.first_checkpoint", *SIZES):
        # With no watcher, as on Windows and macOS.
        walking = patch.object(Watcher, "_restart", Watcher.close) if name.endswith("walking") else nullcontext()
        with tempfile.TemporaryDirectory(prefix="handrail-bench-") as folder, walking:
            root = Path(folder).resolve()
            ours, peer = asyncio.run(measure(root, SIZES[name]) if name in SIZES else first(root))
        rows.append({"name": name, "ours": round(ours, 2), "peer": round(peer, 2), "unit": "ms"})
    return rows


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[1:]), indent=2))
