"""Running git so that no program which the repository configures can run."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_TIMEOUT = 20
_WATCHED_FILE = re.compile(r"(?<![^\0])H 100\d+ (\w+) 0\t([^\0]*)")
_SAFE = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "protocol.allow": "never",
    "submodule.recurse": "false",
    "log.showSignature": "false",
    "core.trustctime": "true",
    "core.checkStat": "default",
}


class GitUnavailable(Exception):
    """Git is missing, the folder is no repository, or git did not answer."""


@cache
def _executable() -> str:
    # Windows, and `shutil.which` there, would look in the current folder first, which can be the repository.
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(path := os.path.join(folder, name)):
            return path
    raise GitUnavailable("git is not installed")


def git_folder(top: str) -> Path:
    """The repository's `.git`, or the folder that it points to in a submodule or a linked work tree."""
    entry = Path(top, ".git")
    return Path(top, os.fsdecode(entry.read_bytes()).removeprefix("gitdir:").strip()) if entry.is_file() else entry


@dataclass(frozen=True)
class Git:
    """Git as seen from one folder. Paths are relative to it, with forward slashes."""

    folder: str

    def tracked(self, *pathspecs: str) -> list[str]:
        return self._list("ls-files", "-z", "--", *pathspecs)

    def watched(self, *pathspecs: str) -> list[str]:
        """The tracked files, less those whose changes `--assume-unchanged` or `--skip-worktree` hides."""
        return [row[2:] for row in self._list("ls-files", "-z", "-v", "--", *pathspecs) if row[0] == "H"]

    def ignored(self, *paths: str) -> set[str]:
        """Those of the paths that git ignores. End a folder that may not exist with a slash."""
        listed = self._list(
            "check-ignore", "-z", "--stdin", stdin="\0".join(f"./{path}" for path in paths), fine=(0, 1)
        )
        return {path.removeprefix("./") for path in listed}

    def unstaged(self, *pathspecs: str) -> list[str]:
        """Files whose content differs from the index."""
        return [path for code, path in self._status(pathspecs) if code[1] not in " D"]

    def conflicted(self, *pathspecs: str) -> list[str]:
        return [path for code, path in self._status(pathspecs) if "U" in code or code in ("AA", "DD")]

    def verbatim(self) -> dict[str, str]:
        """The files that match the index and pass through no filter, each with the name of its object."""
        plain = ":(attr:!filter !ident !working-tree-encoding)"
        files = {
            path: name for name, path in _WATCHED_FILE.findall(os.fsdecode(self.run("ls-files", "-zsv", "--", plain)))
        }
        flags = ("--name-only", "-z", "--relative", "--ignore-submodules=all")
        for path in self._list("diff-files", *flags, config=self._filters_off()):
            files.pop(path, None)
        return files

    def uncommitted(self, *pathspecs: str) -> list[str]:
        """Tracked files whose content is in no commit."""
        return [path for code, path in self._status(pathspecs) if code.strip() != "D"]

    def untracked(self, *pathspecs: str, ignored: bool = False) -> list[str]:
        """What `git clean -d` removes, or with `ignored` what `-X` removes. Whole folders end with a slash."""
        kind = "--ignored" if ignored else "--no-empty-directory"
        return self._list("ls-files", "-z", "--others", "--exclude-standard", "--directory", kind, "--", *pathspecs)

    def stashes(self) -> list[str]:
        """Newest first, each a commit and its message."""
        return self._list("log", "-g", "-z", "--ignore-missing", "--format=%H %gs", "refs/stash", "--")

    def has_unapplied_stash(self) -> bool:
        """Whether any stash holds something that the files do not. Ask at the top of the repository."""
        return not all(self._is_applied(stash.split()[0]) for stash in self.stashes())

    def has_own_commits(self, branch: str) -> bool:
        """Whether the branch has work that no other branch, remote or tag holds, nor HEAD as a squashed commit."""
        ref, others = f"refs/heads/{branch}", ("--not", f"--exclude={branch}", "--branches", "--remotes", "--tags")
        if not self.lines("rev-list", "-1", "--ignore-missing", ref, *others, "--"):
            return False
        base = self.lines("merge-base", ref, "HEAD", fine=(0, 1, 128))
        changed = self._differing(base[0], ref) if base else set()
        return not changed or not changed.isdisjoint(self._differing(ref, "HEAD"))

    def is_mere_clone(self) -> bool:
        """Whether a remote has all that is here."""
        commits = self.lines("rev-list", "-1", "--all", "--not", "--remotes", "--")
        return bool(self.lines("remote")) and not (commits or self._status(()) or self._list("ls-files", "-z", "-o"))

    def lines(self, *args: str, stdin: str = "", fine: tuple[int, ...] = (0,)) -> list[str]:
        return [os.fsdecode(row) for row in self.run(*args, stdin=stdin, fine=fine).splitlines()]

    def run(
        self,
        *args: str,
        stdin: str = "",
        fine: tuple[int, ...] = (0,),
        config: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        settings = {**_SAFE, **(config or {})}
        full = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | dict(env or {})
        full |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_CONFIG_COUNT": str(len(settings))}
        for index, (key, value) in enumerate(settings.items()):
            full |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        try:
            done = subprocess.run(
                [_executable(), "-C", self.folder, *args],
                input=os.fsencode(stdin),
                env=full,
                capture_output=True,
                timeout=_TIMEOUT,
                check=False,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise GitUnavailable(str(error)) from error
        if done.returncode not in fine:
            raise GitUnavailable(os.fsdecode(done.stderr).strip())
        return done.stdout

    def _differing(self, one: str, other: str) -> set[str]:
        return set(self._list("diff-tree", "-r", "-z", "--name-only", one, other, "--"))

    def _is_applied(self, stash: str) -> bool:
        """A stash's parents are HEAD, the index and perhaps the untracked files."""
        parents = self.lines("rev-parse", f"{stash}^@")
        if len(parents) > 2 or self._differing(parents[0], parents[1]) & self._differing(parents[1], stash):
            return False
        rows = self._list("diff-tree", "-r", "-z", "--diff-filter=d", parents[0], stash, "--")
        names, objects = rows[1::2], [row.split()[3] for row in rows[::2]]
        paths = "".join(f"{name}\n" for name in names)
        return self.lines("hash-object", "--no-filters", "--stdin-paths", stdin=paths, fine=(0, 128)) == objects

    def _status(self, pathspecs: tuple[str, ...]) -> list[tuple[str, str]]:
        """Status codes, with paths relative to the top of the repository."""
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
        rows = self._list("status", *flags, "--", *pathspecs, config=self._filters_off())
        return [(row[:2], row[3:]) for row in rows]

    def _filters_off(self) -> dict[str, str]:
        # Comparing a file with the index would run its clean filter.
        keys = self._list("config", "-z", "--name-only", "--get-regexp", r"^filter\.", fine=(0, 1))
        return {key: "false" if key.endswith(".required") else "" for key in keys}

    def _list(
        self, *args: str, stdin: str = "", fine: tuple[int, ...] = (0,), config: dict[str, str] | None = None
    ) -> list[str]:
        output = self.run(*args, stdin=stdin, fine=fine, config=config)
        return [row for row in os.fsdecode(output).split("\0") if row]
