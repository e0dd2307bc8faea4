"""Random turns of file, git and database work, with the person's edits and `kill -9` mixed in.

Commands really run, in a scratch folder, and the real analyser says what each names. The oracle is the disk.
"""

import random
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from handrail.core.calls import Session, ToolCall
from handrail.core.places import Places
from handrail.effects import Analyser
from handrail.guard.judging.policy import Ruling
from handrail.guard.settings import GuardSettings
from handrail.guard.setup import Setup
from tests.guard.checkpoints.rig import Rig, picture

TURNS_IN_AN_EPISODE = 25
FILES = [
    "mkdir -p {folder}; echo {word} > {folder}/{name}",
    "echo {word} > {path}",
    "echo {word} >> {path}",
    "seq {number} 2000 > {path}",
    "rm -rf {path}",
    "rm -rf {folder}",
    "mv {path} {other}",
    "mv {folder} {other}",
    "cp -r {path} {other}",
    "gzip -f {path}",
    "chmod 7{number}0 {path}",
    "ln -s {word} {folder}/link",
]
GIT = [
    "git add -A",
    "git add -A; git commit -qm {word}",
    "echo {word} > tracked; git add -A; git commit -qm {word}",
    "git checkout -q {branch}",
    "git checkout -qb {word}",
    "git checkout -q --detach",
    "git merge -q {branch}",
    "git rebase -q {branch}",
    "git cherry-pick {branch}",
    "git merge --abort || git rebase --abort || git cherry-pick --abort",
    "echo {word} >> tracked; git stash -q",
    "git stash pop -q",
    "git stash drop -q",
    "git reset -q --hard HEAD~1",
    "git branch -D {branch}; git tag -am {word} {word}",
    "git -C {nested} commit -q --allow-empty -m {word}",
    "mv libs/one libs/two || mv libs/two libs/one",
]
INSERT = (
    "import os, sqlite3; db = sqlite3.connect('data/app.db', isolation_level=None); db.execute('PRAGMA synchronous=0');"
    "db.execute('INSERT INTO rows VALUES (randomblob({number}000))'); {ending}"
)
START = f"""
printf 'output\\ndata\\nmine\\nlibs\\n' > .gitignore; mkdir -p a b output data mine libs/one ../outside/a
for folder in a b output ../outside ../outside/a; do echo $folder > $folder/x; seq 1500 > $folder/y; done
echo 1 > tracked; git init -qb main; git config gc.auto 0; git add -A; git commit -qm Start
for branch in one two; do git checkout -qb $branch main; echo $branch > tracked; git commit -qam $branch; done
git checkout -q main; cd libs/one; echo x > x; git init -q; git add x; git commit -qm Start; cd ../..
{sys.executable} -IS -c "import sqlite3
sqlite3.connect('data/app.db').executescript('PRAGMA journal_mode=WAL; CREATE TABLE rows (x)')"
"""
GIT_STATE = """
git --no-optional-locks status --porcelain=v2 --branch -uno; git for-each-ref refs/heads refs/tags
cat libs/*/.git/refs/heads/*; test ! -e .git/refs/stash || git log -g --format='%H %gs' refs/stash
cat .git/MERGE_HEAD .git/CHERRY_PICK_HEAD .git/rebase-merge/* 2>/dev/null || true
"""
SMALL_OUTPUT = "from handrail.guard.checkpoints import coverage; coverage.MOST_OUTPUT = 0\n"
DIE = """
import itertools
events = itertools.count({count}, -1)
def count(event, _):
    if event.startswith(("open", "os.", "subprocess.")) and not next(events):
        os.kill(os.getpid(), 9)
sys.addaudithook(count)
"""


class Episode:
    prelude = SMALL_OUTPUT
    """What another process on the same store runs first."""

    def __init__(self, root, seed, store="store"):
        self.chance, self.seen, self.story = random.Random(seed), Counter(), [f"seed {seed}"]
        self.limit = self.chance.choice([3000, 2**23])
        self.rig = Rig(root / "home", store=store, max_file_bytes=self.limit, keep_turns=5)
        self.rig.shell(START)
        places = Places(str(self.rig.root), str(root / "dsh"), (str(root / "tmp"),), {})
        self.analyse, self.policy = Analyser(places), Setup.of(places, GuardSettings()).policy

    def command(self, *, is_seen):
        pick = self.chance.choice
        folders = ["a", "b", "a/c", *(["output", "../outside", "../outside/a"] if is_seen else [])]
        values = {
            "folder": pick([*folders[:4], *folders[5:]]),
            "name": pick("xyz"),
            "path": f"{pick(folders)}/{pick('xyz')}",
            "other": f"{pick(folders)}/{pick('xyzc')}",
            "word": f"w{self.chance.getrandbits(32):08x}",
            "number": pick("1457"),
            "branch": pick(["main", "one", "two"]),
            "nested": pick(["libs/one", "libs/two"]),
            "ending": pick(["db.close()", "os._exit(0)"]),
        }
        kind = self.chance.choices(["file", "git", "database"], [6, 3, 1])[0]
        self.seen[kind] += 1
        return pick({"file": FILES, "git": GIT, "database": [f'{sys.executable} -IS -c "{INSERT}"']}[kind]).format(
            **values
        )

    def stakes(self, command):
        call = ToolCall.of_command("bash", command, self.rig.workspace, Session("s", self.rig.workspace, "s"))
        return self.policy.stakes(call, self.analyse(call), Ruling())

    def run(self, who, command):
        self.story.append(f"{who}: {command}")
        self.rig.shell(quietly(command))

    def state(self):
        both = picture(self.rig.root, skip=(".git", "store", "mine"))
        both.pop("tick", None)
        return both, self.rig.shell(GIT_STATE)

    def require_sound_database(self):
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(self.rig.folder / "data", copy, dirs_exist_ok=True)
            with closing(sqlite3.connect(Path(copy, "app.db"))) as database:
                assert database.executescript("PRAGMA synchronous=0").execute("PRAGMA integrity_check").fetchall() == [
                    ("ok",)
                ]

    def killed(self, script):
        """Whether the other process died on the way."""
        count = int(2 ** self.chance.uniform(0, 8))
        self.story.append(f"kill at event {count}")
        script = self.prelude + script.replace("DIE", DIE.format(count=count))
        with self.rig.child(script, max_file_bytes=self.limit, store=str(self.rig.store)) as child:
            assert child.wait() in (0, -9)
        return child.returncode == -9

    def work(self):
        """One turn. Returns what the person saved during it."""
        rig, own = self.rig, {}
        if self.chance.random() < 0.03:
            command = self.command(is_seen=True)
            stakes = {path: int(fate) for path, fate in self.stakes(command).items()}
            self.story.append(f"agent: {command}")
            opening = f"rig.open({{path: Fate(fate) for path, fate in {stakes!r}.items()}})"
            script = f"rig.start()\nDIE\n{opening}; rig.shell({quietly(command)!r}); rig.end()"
            self.seen["killed while keeping"] += self.killed(script)
            return own
        rig.start()
        for _ in range(self.chance.randint(1, 3)):
            command = self.command(is_seen=(is_seen := self.chance.random() < 0.7))
            with rig.call(self.stakes(command) if is_seen else None):
                self.run("agent" if is_seen else "agent, unseen", command)
            if self.chance.random() < 0.3:
                self.save(own)
        rig.stop()
        return own

    def save(self, own):
        own[f"mine/{self.chance.choice('xyz')}"] = str(self.chance.random())
        self.rig.write(own)

    def go_back(self, checkpoint):
        self.story.append(self.rig.undo(checkpoint))

    def undo(self, checkpoint):
        """Returns the checkpoints that take it back, in order."""
        known = self.rig.history()[0].id
        if self.chance.random() < 0.03:
            self.seen["killed while undoing"] += self.killed(
                f"plan = rig.plan({checkpoint!r})\nDIE\nrig.cli.undo(plan)"
            )
            self.require_sound_database()
        self.go_back(checkpoint)
        return [entry.id for entry in self.rig.history() if int(entry.id) > int(known)]

    def turn(self):
        rig = self.rig
        if self.chance.random() < 0.4:
            self.run("person", self.command(is_seen=True))
        before, own = self.state(), self.work()
        turn = next(entry.id for entry in rig.history() if "start of" in entry.reason.en)
        if is_contested := self.chance.random() < 0.15:
            # The person saves over a file of the turn's, so undo has to leave that much.
            files = [
                step.path for step in rig.plan(turn).steps if step.before.is_file and step.path[:4] in ("./a/", "./b/")
            ]
            own |= dict.fromkeys(files[:1], "the person's")
            rig.write(own)
            self.story.append(f"person saves {files[:1]}")
        after, tip = self.state(), rig.shell("git rev-parse HEAD")
        undos = self.undo(turn)
        assert {name: rig.text(name) for name in own} == own
        assert is_contested or not (wrong := differences(self.state(), before)), wrong
        assert tip in rig.shell("git fsck --no-dangling --no-progress 2>&1 | grep . && exit 1; git rev-list --all")
        self.require_sound_database()
        for checkpoint in undos:
            self.go_back(checkpoint)
        assert not undos or not (wrong := differences(self.state(), after)), wrong
        self.seen.update(turns=1, undone=bool(undos), contested=is_contested)

    def play(self, turns):
        with closing(self.rig):
            try:
                for _ in range(turns):
                    self.turn()
            except Exception as error:
                raise AssertionError("\n".join([self.story[0], *self.story[-9:], str(error)])) from error
        return self.seen


def quietly(command):
    """Many of the commands fail, as an agent's do."""
    return f"set +e; {{ {command}; }} >/dev/null 2>&1; true"


def differences(found, expected):
    paths = sorted({path for path, _ in found[0].items() ^ expected[0].items()})
    return paths + ([found[1], expected[1]] if found[1] != expected[1] else [])
