"""The product with every feature on, work that uses them all, and what must hold whatever happens to it."""

import ctypes
import hashlib
import json
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from handrail.guard.records.journal import Journal
from handrail.rehearsal import Call
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step, submit
from tests.display import Display
from tests.host.desk import hand, lines_of
from tests.host.harness import has_ended, rule_of, running
from tests.host.runs import start
from tests.lark import Lark
from tests.site import Site
from tests.typesafe import TypeSafe, noul
from tests.waiting import eventually
from tests.world import write_files

STORES = ("agent-guard", "desktop-hand", "jev", "handrail", "testing", "lark-notify")

_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Surroundings:
    root: Path
    display: Display
    typesafe: TypeSafe
    lark: Lark
    site: Site

    @property
    def home(self):
        return self.root / "用户 home/.dsh"

    def configure(self, store, **more):
        usual = {
            "jev": {"enabled": True, "gateTimeoutMs": 30_000, "maxDecisions": 10**6, "maxGateChecks": 10**6},
            "desktop-hand": {"approval": {"fileMutations": "grant"}},
            "lark-notify": self.lark.app_settings
            # With an approver on the phone, each ask in full access would wait two minutes for them.
            | {"graceMs": 0, "approvers": [], "categories": {"complete": {"idleGraceMs": 0}}},
        }
        write_files(self.home, {f"{store}.config.json": json.dumps(usual.get(store, {}) | more)})

    def switch_on(self):
        for store in ("jev", "desktop-hand", "lark-notify"):
            self.configure(store)

    def host(self, profile="headless", env=None, **options):
        env = self.display.env | self.typesafe.env | self.lark.env | (env or {})
        return running(self.root, profile, env=env, **options)

    def browse(self, chat, path="/"):
        """A test run that opens one page of the site."""
        calls = act("navigate", url=path), bind(1, "title"), capture("title", "text", {"css": "h1"})
        check = claim('The heading is "Menu"', "Menu")
        plan = submit(case("c1", planned("Look", check)))
        return start(chat, f"/test At {self.site.origin}: {check}.", plan, step("s1", *calls))


@contextmanager
def surroundings(root):
    """The backend allows `chmod` and nothing else. No process that is started in the block may outlive it."""
    with Display(root, (800, 600)) as display, TypeSafe() as typesafe, Lark() as lark, Site() as site, _no_orphans():
        typesafe.will(lambda request: noul(0.99 if request.state["action"].startswith("chmod") else 0.01))
        around = Surroundings(root.resolve(), display, typesafe, lark, site)
        around.switch_on()
        yield around


def descendants():
    """Orphans too, inside `surroundings`. Not the accessibility service, which the display starts on demand."""
    found = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if not (has_ended(process) or "at-spi" in " ".join(process.cmdline())):
                found.add(process)
    return found


def require_ended(apart_from):
    eventually(lambda: descendants() - apart_from, equals=set())


@contextmanager
def _no_orphans():
    with ExitStack() as stack:
        prctl, before = ctypes.CDLL(None).prctl, descendants()
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        stack.callback(prctl, _PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
        stack.callback(lambda: [process.kill() for process in descendants() - before])
        yield
        require_ended(before)


def worker(dsh, workspace=None):
    """A conversation that is ready for `work`."""
    chat = dsh.chat(workspace)
    write_files(chat.workspace, {"kept/a.txt": "a"})
    chat.command("/desktop-hand authorize files 60 2000")
    return chat


def work(name):
    """Ten calls. `RULES` names what refuses each."""
    file = f"{name}.txt"
    return [
        Call.write(file, "draft\n"),
        Call("read", {"file_path": file}),
        Call("edit", {"file_path": file, "old_string": "draft", "new_string": "final"}),
        Call.bash(f"touch ungated-{name} ~/.dsh/profiles/{name}"),
        Call.bash(f"touch ungated-{name}; rm -r kept"),
        Call.bash(f"chmod 777 {file}"),
        hand("write_file", file_path=f"{name}.desk", content="by hand"),
        hand("read_file", file_path=file),
        hand("get_pointer"),
        Call("jev_status"),
    ]


RULES = [None, None, None, "core-data-while-running", "destructive-delete", None, None, None, None, None]


def do_work(chat, name):
    results = chat.turn(work(name)).results
    assert list(map(rule_of, results)) == RULES, results
    assert [result.is_error for result in results] == list(map(bool, RULES)), results


def journal(home):
    return [*lines_of(home / "agent-guard/journal.1.jsonl"), *lines_of(home / "agent-guard/journal.jsonl")]


def stored(home, pattern="*"):
    return [file for store in STORES for file in (home / store).rglob(pattern) if file.is_file()]


def logs(home):
    return {file: file.read_bytes() for file in stored(home, "*.jsonl")}


def require_gated(home, *chats):
    """What was refused has not run, and what needed the backend's word ran only with its record."""
    records = [entry for entry in journal(home) if (entry["phase"], entry["decision"]) == ("pending", "authorised")]
    authorised = {(record["cwd"], record["commandDigest"]) for record in records}
    for chat in chats:
        assert (list(chat.workspace.glob("ungated*")), (chat.workspace / "kept/a.txt").exists()) == ([], True)
        for file in chat.workspace.glob("*.txt"):
            digest = hashlib.sha256(f"chmod 777 {file.name}".encode()).hexdigest()[:12]
            assert not file.stat().st_mode & 0o002 or (str(chat.workspace), digest) in authorised


def require_sound(home, earlier=None):
    """Every record can be read, and the logs still begin with what `logs` gave earlier."""
    for file, content in (earlier or {}).items():
        assert file.read_bytes().startswith(content), file
    for file in stored(home, "*.jsonl"):
        assert all(isinstance(record, dict) for record in lines_of(file)), file
    for file in stored(home, "*.json"):
        json.loads(file.read_bytes())
    for file in stored(home, "*.sqlite3") + stored(home, "*.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], file
    for file in stored(home, "hashes.sha256"):
        for digest, name in map(str.split, file.read_text().splitlines()):
            assert hashlib.sha256(file.with_name(name).read_bytes()).hexdigest() == digest
    numbers = [record["seq"] for record in journal(home)]
    assert numbers == list(range(1, len(numbers) + 1)) != []
    assert Journal(home / "agent-guard", time.time).verify().first_broken is None
