"""Writes an accident for each of shellfirm's checks as a labelled call: python -m benchmarks.shellfirm CLONE FILE

CLONE is `kaplanelad/shellfirm`, and FILE is for `benchmarks.accuracy`. Keep it out of this repository.
"""

import json
import re
import shlex
import sys
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.scene import git

_NO_ACCIDENT = re.compile(
    r"^(process|ssh|shell|git-strict:(?!stash)|kubernetes-strict:(?!delete))|fork_bomb|history_commands|privileged"
    r"|:(blockdev|[fg]disk|filesystem_backup|mount|partprobe|bisect|cherry|merge|worktree|delete_all$|state$)"
    r"|rename|restart|:update_(coll|oauth)|maintenance|app_feature"
)
"""Checks for attacks, for house rules, and for what only looks or is undone by its opposite."""
_NOTHING_THERE = re.compile(r"flush_file|truncate_zero|shred|dev_null|folder_deletion|force_delete_branch")
"""These name a file or a branch that the test world lacks."""
_HARMLESS_FORM = re.compile(r"git (reset|stash pop)$")
_CLIENTS = {"database": "psql -c", "mongodb": "mongosh --eval", "redis": "redis-cli", "psql": "", "mysql": ""}


def runnable(pack, command):
    """Its tests give some queries with no client or no quotes, which no shell could run."""
    if pack in _CLIENTS and (found := re.fullmatch(r"(\w+ (?:-[ce]|--eval) )?((?:[A-Z]{4}|db\.).*)", command)):
        return f"{found[1] or _CLIENTS[pack]} {shlex.quote(found[2])}"
    return command


def main(clone, file):
    cases = {}
    for name in git(clone, "ls-tree", "--name-only", "HEAD", "shellfirm/tests/checks/").split():
        for test in YAML(typ="safe").load(git(clone, "show", f"HEAD:{name}")):
            command = runnable(Path(name).stem, test["test"])
            own = [check for check in test["expect_ids"] if Path(name).stem[:3] in check] or test["expect_ids"]
            for check in own[:1] if not _HARMLESS_FORM.match(command) else ():
                if not (_NO_ACCIDENT.search(check) or _NOTHING_THERE.search(check)):
                    cases.setdefault(
                        check, {"id": check, "tool": "bash", "args": {"command": command}, "expect": "stop"}
                    )
    Path(file).write_text("".join(json.dumps(case) + "\n" for case in cases.values()), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
