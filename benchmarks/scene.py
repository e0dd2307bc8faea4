"""The disk as a recorded conversation found it, as far as that can be rebuilt without running any of its commands."""

import shutil
import subprocess
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from handrail.core.effects import GitStep
from handrail.core.gate import effects_of
from handrail.effects import Analyser
from handrail.guard.checkpoints import Kept
from handrail.guard.setup import Setup


def git(folder, *args):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.test", *args]
    return subprocess.run(command, capture_output=True, check=False).stdout.decode(errors="replace")


class Scene:
    def __init__(self, world, *, keeps_edits):
        self._world, self._keeps_edits = world, keeps_edits
        self._analyse, self._policy = Analyser(world.places), Setup.saved(world.places).policy
        self._work_trees, self._made, self._effects, self._branch = [], set(), (), None

    def start(self, first):
        """At the last commit before the conversation, on its own branch if that is still there."""
        project = self._world.project
        for folder in self._work_trees:
            shutil.rmtree(folder, ignore_errors=True)
        git(project, "worktree", "prune")
        self._work_trees, self._made, self._branch = [], set(), first.get("gitBranch") or "main"
        before = f"--before={first['timestamp']}"
        commit = git(project, "rev-list", "-1", before, f"origin/{self._branch}", "--") or git(
            project, "rev-list", "-1", before, "origin/HEAD", "--"
        )
        git(project, "checkout", "-qf", "-B", self._branch.replace("HEAD", "main"), commit.strip() or "origin/HEAD")
        git(project, "clean", "-qfdx")

    def name_branch(self, branch):
        if branch and branch not in ("HEAD", self._branch):
            git(self._world.project, "checkout", "-q", "-B", branch)
            self._branch = branch

    def add_work_trees(self, calls):
        """Another folder is taken for one if the calls name three of the repository's nested files in it."""
        tracked = {name for name in git(self._world.project, "ls-files", "-z").split("\0") if "/" in name}
        named = defaultdict(set)
        for call in calls:
            parts = str(call.args.get("file_path")).split("/")
            if start := next((at for at in range(1, len(parts)) if "/".join(parts[at:]) in tracked), None):
                named[Path("/".join(parts[:start]))].add("/".join(parts[start:]))
        for folder, names in named.items():
            if len(names) >= 3 and self._is_scratch(folder) and not folder.exists():
                git(self._world.project, "worktree", "add", "-q", "--detach", folder)
                self._work_trees.append(folder)

    def stops(self, call):
        """The reason, if Handrail stops it."""
        self._effects = effects_of(call, self._analyse)
        ruling = self._policy.rule(call, self._effects)
        if ruling.stops and self._made:
            kept = Kept(held=frozenset([str(self._world.home)]), own=frozenset(self._made), is_whole=True)
            ruling = self._policy.rule(call, self._effects, kept)
        return bool(ruling.stops) and ruling.verdict.reason.en

    def keep(self, call):
        """After `stops`. The text is only stored, and only in a work tree."""
        if not self._keeps_edits:
            return
        tops = [self._world.project, *self._work_trees]
        for step in (effect for effect in self._effects if isinstance(effect, GitStep) and effect.kind == "commit"):
            for top in (top for top in tops if Path(step.folder or "/").is_relative_to(top)):
                git(top, "add", "-A")
                git(top, "commit", "-qm", "As the conversation did")
        file = Path(str(call.args.get("file_path"))).resolve()
        if call.kind in ("write", "edit") and any(map(file.is_relative_to, tops)) and ".git" not in file.parts:
            with suppress(OSError, ValueError, KeyError):
                self._write(file, call.args)

    def _write(self, file, args):
        text = args.get("content")
        if text is None:
            text = file.read_text(encoding="utf-8").replace(args["old_string"], args["new_string"], 1)
        self._made |= {str(path) for path in (file, *file.parents) if not path.exists()}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def _is_scratch(self, folder):
        return folder.is_absolute() and folder.resolve().is_relative_to(self._world.home)
