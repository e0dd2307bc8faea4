"""A workspace and a store in a scratch folder, driven from plain test code."""

import asyncio
import os
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from handrail.guard.checkpoints import Call, Checkpoints, CheckpointSettings, Fate, recorder, worker
from handrail.guard.checkpoints.disk.tree import SECOND, TICK
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files

REPOSITORY = Path(__file__).parents[3]


def picture(folder, skip=()):
    """Every path below the folder with its type, mode and bytes, read without the code under test."""
    found = {}
    for top, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in skip]
        for path in (os.path.join(top, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            name = os.path.relpath(path, folder).replace(os.sep, "/")
            found[name] = mode, Path(path).read_bytes() if stat.S_ISREG(mode) else content
    return found


def shell(folder, script):
    """Returns what it prints."""
    people = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    env = os.environ | people | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_EDITOR": "true"}
    return os.fsdecode(
        subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True, stdout=subprocess.PIPE).stdout
    )


def many_files(count, per_folder=50):
    return {f"d{n // per_folder:04}/f{n}.txt": f"file {n}\n" for n in range(count)}


def identities(folder):
    return {
        file: (status.st_ino, status.st_size, status.st_nlink)
        for file in folder.rglob("*.*")
        for status in [file.stat()]
    }


def disk_use(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def extend_deadlines(patch=setattr):
    """Deadlines that no setting reaches. The test of one shortens it again."""
    patch(worker, "PATIENCE", TIMEOUT)
    patch(worker, "_CLOSING", TIMEOUT)
    patch(recorder, "_GRACE", TIMEOUT * SECOND)


class Rig:
    """One sidecar's checkpoints. The event loop runs only during a call, so nothing drains the watcher in between."""

    def __init__(self, root, workspace="project", exclude=(), clock=time.time, store="store", **settings):
        self.root = root.resolve()
        self.folder = self.root / workspace
        self.folder.mkdir(parents=True, exist_ok=True)
        self.workspace = str(self.folder)
        self.store = self.root / store
        self.settings = CheckpointSettings(**{"wait_ms": 300_000} | settings)
        self.checkpoints = Checkpoints(self.store, self.settings, exclude=exclude, clock=clock)
        self.loop = asyncio.new_event_loop()
        self.run = self.loop.run_until_complete

    def close(self):
        if not self.loop.is_closed():
            self.run(self.checkpoints.close())
            self.loop.close()

    def write(self, files):
        write_files(self.folder, files)

    def text(self, name):
        return (self.folder / name).read_text()

    def shell(self, script):
        return shell(self.folder, script)

    def picture(self):
        return picture(self.folder)

    def tell(self, method, *args, **options):
        """Call one of the methods that need a running loop, and wait for the checkpoints that it asks for."""

        async def tell():
            method(self.workspace, *args, **options)
            await self.checkpoints.settled(self.workspace)

        self.run(tell())

    def start(self, session="s"):
        self.tell(self.checkpoints.begin_turn, session)

    def open(self, stakes=None, session="s", regardless=False, **options):
        """A call begins. `stakes` has the fate of each path that it names."""
        named = {os.path.normpath(self.folder / name): fate for name, fate in (stakes or {}).items()}
        call = Call(f"call of {session}", session, named, **options)
        return self.run(self.checkpoints.open_call(self.workspace, call, regardless=regardless))

    def shut(self, session="s", **options):
        self.tell(self.checkpoints.close_call, f"call of {session}", **options)

    def stop(self, session="s"):
        self.run(self.checkpoints.end_turn(self.workspace, session))

    def begin(self, session="s"):
        """A turn, and in it a call that could change anything."""
        self.start(session)
        self.open(session=session)

    def end(self, session="s"):
        self.shut(session)
        self.stop(session)

    @contextmanager
    def turn(self, session="s"):
        self.begin(session)
        yield
        self.end(session)

    @contextmanager
    def call(self, stakes=None, session="s", **options):
        yield self.open(stakes, session, **options)
        self.shut(session)

    def secure(self, *names, fate=Fate.REWRITTEN):
        """The running call ends, and one that destroys these paths begins. Returns those that are not held."""
        self.shut()
        kept = self.open(dict.fromkeys(names, fate), is_grave=not names)
        paths = {name: os.path.normpath(self.folder / name) for name in names}
        return [name for name, path in paths.items() if os.path.lexists(path) and not kept.holds(path)]

    def eventually(self, *args, **options):
        """With the event loop running meanwhile."""
        return self.run(asyncio.to_thread(eventually, *args, **options))

    def next_tick(self):
        """Wait until the disk's time stamps tell whatever is written next from all that has happened so far."""
        later, probe = time.time_ns() + TICK, self.root / "tick"

        def stamp():
            probe.write_text("x")
            return probe.stat().st_mtime_ns

        eventually(stamp, lambda stamped: stamped > later)

    def next_heartbeat(self):
        """Wait until the store knows that the running turn was alive after all that has happened so far."""
        later = time.time_ns() + TICK
        with closing(self.cli._archive(self.workspace)) as archive:
            eventually(
                lambda: self.run(asyncio.sleep(0.01)) or archive.ledger.open_turns()[0].alive,
                lambda alive: alive > later,
            )

    @property
    def cli(self):
        """What a separate `handrail undo` has: the store and nothing else."""
        return Checkpoints(self.store, self.settings)

    def history(self):
        return self.cli.history(self.workspace)

    def status(self):
        return self.checkpoints.status(self.workspace).en

    def plan(self, checkpoint=None):
        return self.cli.plan_undo(self.workspace, checkpoint)

    def undo(self, checkpoint=None):
        return self.cli.undo(self.plan(checkpoint)).en

    def child(self, script, **settings):
        """Another process, with a `rig` of its own on the same folders."""
        prelude = f"""
from tests.guard.checkpoints.rig import *
from handrail.guard.checkpoints import service
extend_deadlines()
service._HEARTBEAT = 0.05
rig = Rig(Path({str(self.root)!r}), **{settings!r})
"""
        return subprocess.Popen(
            [sys.executable, "-c", prelude + script], cwd=REPOSITORY, stdout=subprocess.PIPE, text=True
        )


class Brake:
    """Makes the listing of one folder wait, as on a huge tree or a slow disk."""

    def __init__(self, monkeypatch, folder):
        self.reached, self.lifted = threading.Event(), threading.Event()
        scandir = os.scandir

        def slow(path):
            if path == str(folder) and threading.current_thread() is not threading.main_thread():
                self.reached.set()
                self.lifted.wait(TIMEOUT)
            return scandir(path)

        monkeypatch.setattr(os, "scandir", slow)
