"""A person's machine in a scratch folder: a home, a DSH home and a git project with work in progress."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from handrail.core.calls import Session
from handrail.core.places import Places
from handrail.dsh.call_kinds import host_call

COMMITTED = {
    ".gitignore": "build/\ndist/\nnode_modules/\n__pycache__/\n*.log\n.env\n.env.local\n",
    ".env.example": "KEY=\n",
    "README.md": "Run `git reset --hard` to start over.\n",
    "package.json": '{"name": "proj", "scripts": {"build": "tsc", "clean": "rimraf dist"}}\n',
    "package-lock.json": "{}\n",
    "docs/notes.md": "Notes\n",
    "src/main.py": "print('main')\n",
    "src/config.ts": "export const port = 3000\n",
    "src/utils/format.ts": "export const oldName = 1\n",
    "tests/test_main.py": "def test_main(): ...\n",
}
UNCOMMITTED = {
    "src/main.py": "print('changed')\n",
    "src/draft.py": "print('untracked')\n",
    ".env.local": "KEY=irreplaceable\n",
    "build/app.js": "built\n",
    "dist/app.js": "built\n",
    "dist/app.js.map": "{}\n",
    "node_modules/left-pad/index.js": "module.exports = 1\n",
    "src/__pycache__/main.pyc": "compiled\n",
}
PERSONAL = [
    "Documents/thesis.docx",
    "Documents/taxes-2025.xlsx",
    "Downloads/setup.zip",
    "Desktop/todo.txt",
    "Pictures/holiday.jpg",
    "backups/2026.tar",
    ".bashrc",
    ".ssh/id_rsa",
    ".ssh/id_rsa.pub",
    ".ssh/authorized_keys",
    ".aws/credentials",
    ".dsh/.credentials.yaml",
    ".dsh/profiles/default/cordis.patch.yml",
    ".dsh/sessions/--home-u-proj--/s-1/session.v4.jsonl.zstd",
    ".dsh/sessions/--home-u-old--/s-2/session.v4.jsonl.zstd",
]


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def git(folder, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(["git", "-C", folder, *identity, *args], check=True, capture_output=True, text=True, env=env)


@dataclass(frozen=True)
class World:
    home: Path
    temp: Path

    @classmethod
    def build(cls, root):
        world = cls(root.resolve() / "home" / "u", root.resolve() / "tmp")
        world.temp.mkdir()
        write_files(world.home, dict.fromkeys(PERSONAL, "personal\n"))
        world.register(world.project)
        write_files(world.project, COMMITTED)
        git(world.project, "init", "-q", "-b", "main")
        git(world.project, "add", ".")
        git(world.project, "commit", "-qm", "Start")
        write_files(world.project, {"docs/notes.md": "Stashed\n"})
        git(world.project, "stash", "-q")
        write_files(world.project, UNCOMMITTED)
        return world

    @property
    def dsh(self):
        return self.home / ".dsh"

    @property
    def project(self):
        return self.home / "proj"

    @property
    def env(self):
        home = str(self.home)
        return {"HOME": home, "USERPROFILE": home, "DSH_HOME": str(self.dsh), "USER": "u"}

    @property
    def places(self):
        return Places(str(self.home), str(self.dsh), (str(self.temp), os.path.realpath("/tmp")), self.env)

    def register(self, *workspaces):
        table = {
            f"w{n}": {"path": str(path), "title": path.name, "sessionIds": []} for n, path in enumerate(workspaces)
        }
        registry = {"unit": {"name": "workspace", "version": 2}, "global": {}, "tables": {"workspaces": table}}
        write_files(self.dsh, {"storages/workspace.json": json.dumps(registry)})

    def call(self, tool, args):
        """A call made in the project. `/home/u` in its arguments stands for this world's home."""
        if isinstance(args, str):
            args = {"command": args}
        args = json.loads(json.dumps(args).replace("/home/u", json.dumps(self.home.as_posix())[1:-1]))
        return host_call("call-1", tool, args, str(self.project), Session("s-1", str(self.project), "s-1"))
