"""Read-only questions to git, asked so that no program which the repository configures can run."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache

_TIMEOUT = 20
_SAFE = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "protocol.allow": "never",
    "submodule.recurse": "false",
    "log.showSignature": "false",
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

    def uncommitted(self, *pathspecs: str) -> list[str]:
        """Tracked files whose content is in no commit."""
        return [path for code, path in self._status(pathspecs) if code.strip() != "D"]

    def untracked(self, *pathspecs: str, ignored: bool = False) -> list[str]:
        """What `git clean -d` removes, or with `ignored` what `-X` removes. Whole folders end with a slash."""
        kind = "--ignored" if ignored else "--no-empty-directory"
        return self._list("ls-files", "-z", "--others", "--exclude-standard", "--directory", kind, "--", *pathspecs)

    def has_stash(self) -> bool:
        return bool(self._list("for-each-ref", "refs/stash"))

    def has_own_commits(self, branch: str) -> bool:
        """Whether the branch has commits that no other branch, remote or tag holds."""
        others = ("--not", f"--exclude={branch}", "--branches", "--remotes", "--tags")
        return bool(self._list("rev-list", "-1", "--ignore-missing", f"refs/heads/{branch}", *others, "--"))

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
        settings = _SAFE | (config or {})
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_CONFIG_COUNT": str(len(settings))}
        for index, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        try:
            done = subprocess.run(
                [_executable(), "-C", self.folder, *args],
                input=os.fsencode(stdin),
                env=env,
                capture_output=True,
                timeout=_TIMEOUT,
                check=False,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise GitUnavailable(str(error)) from error
        if done.returncode not in fine:
            raise GitUnavailable(os.fsdecode(done.stderr))
        return [os.fsdecode(row) for row in done.stdout.split(b"\0") if row]
