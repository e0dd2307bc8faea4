"""The real DSH with a scripted model, driven from ordinary test functions."""

import asyncio
import itertools
import os
import re
import subprocess
import sys
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import zstandard

from handrail.core.support.loop import LoopThread
from handrail.dsh.driver import drive
from handrail.dsh.launch import Launch
from handrail.rehearsal import Call, ScriptedModel
from tests.waiting import TIMEOUT

FULL_ACCESS = {"DSH_PERMISSION_MODE": "danger-full-access"}


class Dsh:
    """One running host. `prompts` holds every approval that the person was shown, and `answer` is what they say.

    `questions` and `reply` are the same for questions and plan reviews.
    """

    def __init__(self, root, loop, model):
        self.root, self.model, self._loop = root, model, loop
        self.user_home = root / "用户 home"
        self.home = self.user_home / ".dsh"
        self.prompts = []
        self.answer = False
        self.questions = []
        self.reply = None
        self._names = itertools.count(1)

    def wait(self, work):
        return self._loop.submit(work).result(3 * TIMEOUT)  # It may be a test run of 50 rows.

    def chat(self, workspace=None, *, full_access=False, preset="standard"):
        """A fresh conversation, in a fresh workspace unless one is given."""
        if workspace is None:
            workspace = self.user_home / f"项目 {os.getpid()}-{self.driver.pid}-{next(self._names)}"
            workspace.mkdir()
        self.prompts.clear()
        self.questions.clear()
        self.answer, self.reply = False, None
        chat = Chat(self, workspace, self.wait(self.driver.open(workspace, preset)))
        if full_access:
            chat.command("/permission danger-full-access")
        return chat

    @property
    def env(self):
        """For this host, and for `handrail` commands on its home."""
        temp = self.root / "tmp"
        temp.mkdir(exist_ok=True)
        return {**self.model.env, "HOME": str(self.user_home), "TMPDIR": str(temp), "LC_ALL": "C.UTF-8"}

    @property
    def sidecar(self):
        return sidecar_of(psutil.Process(self.driver.pid))

    @property
    def log(self):
        return (self.root / "host.log").read_text(encoding="utf-8")

    def cli(self, *args, **options):
        return handrail(*args, "--dsh-home", self.home, env=self.env, **options)

    async def _approve(self, tool, reason):
        self.prompts.append(reason)
        return await asyncio.to_thread(self.answer) if callable(self.answer) else self.answer

    async def _reply(self, question, detail):
        self.questions.append(detail or question)
        return await asyncio.to_thread(self.reply) if callable(self.reply) else self.reply


class Chat:
    def __init__(self, dsh, workspace, session):
        self.dsh, self.workspace, self.session = dsh, workspace, session

    @property
    def history(self):
        """What the host has logged of the conversation so far."""
        (log,) = self.dsh.home.glob(f"sessions/*/{self.session}/*.zstd")
        return zstandard.ZstdDecompressor().stream_reader(log.read_bytes(), read_across_frames=True).read().decode()

    def say(self, text):
        return self.dsh.wait(self.dsh.driver.say(self.session, text))

    def command(self, line):
        reply = self.say(line)
        assert reply.end == "completed", reply
        return reply.text

    def turn(self, *steps, prompt="Please do the task."):
        """One turn in which the model takes these steps. Returns the script, with what the model received."""
        script = self.dsh.model.script(*steps, prompt=prompt)
        reply = self.say(script.prompt)
        assert reply.end == "completed", reply
        return script

    def call(self, call):
        (result,) = self.turn(Call.bash(call) if isinstance(call, str) else call).results
        return result

    def delegate(self, call):
        """The same call, made by a subagent."""
        child = self.dsh.model.script(Call.bash(call) if isinstance(call, str) else call)
        self.turn(Call.subagent(child))
        (result,) = child.results
        return result


@contextmanager
def running(root, profile="web", *, env=None, before=None, **options):
    """Boot a host on the home under `root`. `before(dsh)` may prepare that home first."""
    with closing(LoopThread()) as loop, ScriptedModel() as model, (root / "host.log").open("ab") as log:
        dsh, stack = Dsh(root.resolve(), loop, model), AsyncExitStack()
        dsh.home.mkdir(parents=True, exist_ok=True)
        if before:
            before(dsh)
        args = ["--no-open", "--port", "0"] if profile == "web" else []
        launch = Launch(dsh.home, profile, args, env=dsh.env | (env or {}), **options)
        try:
            dsh.driver = dsh.wait(stack.enter_async_context(drive(launch, dsh._approve, log, answerer=dsh._reply)))
            yield dsh
        finally:
            dsh.wait(stack.aclose())


def handrail(*args, env=None, prefix=(), **options):
    """Run the real command."""
    options = {"input": "", "timeout": TIMEOUT, **options}
    return subprocess.run(
        [*prefix, sys.executable, "-m", "handrail", *map(str, args)],
        env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})},
        capture_output=True,
        encoding="utf-8",
        check=False,
        **options,
    )


def rule_of(result):
    """The rule that refused a call, or None if Handrail let it through."""
    found = re.match(r"Error: Handrail .*?\[([\w-]+)\]", result.text)
    return found and found[1]


def code_of(result):
    found = re.search(r"/guard allow (\w+)", result.text)
    return found and found[1]


def contents(folder):
    """Each entry below the folder with its bytes or link, and its mode."""

    def content(path):
        return os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return {str(path.relative_to(folder)): (content(path), path.lstat().st_mode) for path in Path(folder).rglob("*")}


def sidecar_of(host):
    for child in host.children():
        with suppress(psutil.NoSuchProcess):
            if "handrail.sidecar" in child.cmdline():
                return child
    return None


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
