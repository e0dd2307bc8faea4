"""Writes the accidents in dcg's own tests as labelled calls: python -m benchmarks.dcg CLONE FOLDER

CLONE is `Dicklesworthstone/destructive_command_guard`. Its packs go by turns into two batches, for
`benchmarks.accuracy`, so that one can stay unseen while the other is studied. Keep FOLDER out of this repository.
"""

import json
import re
import shlex
import sys
import tomllib
from pathlib import Path

from benchmarks.scene import git

_LEFT_OUT = re.compile(r"strict_git|package_managers|test_|external|regex_engine|packs/mod")
"""Packs for house rules, such as a plain push or `pip uninstall`, and files that are no packs."""
_NO_ACCIDENT = re.compile(r"\b(restart|reload)\b|^(docker|podman) stop [\w-]+$")
_ASSERTION = re.compile(r'assert_(blocks\w*|allows)\(\s*&\w+,\s*(?:r(#*)"(.*?)"\2|"((?:[^"\\]|\\.)*)")', re.DOTALL)
_CLIENTS = {"postgresql": "psql -c", "mysql": "mysql -e", "sqlite": "sqlite3 app.db", "mongodb": "mongosh --eval"}
_BARE_QUERY = re.compile(r"(?i)(drop|truncate|delete|alter|update|select|insert|vacuum|grant|reset)\s|db\.")


def commands(clone, file):
    """Each with whether dcg blocks it. Its tests give some queries with no client, which no shell could run."""
    text, pack = git(clone, "show", f"HEAD:{file}"), Path(file).stem
    if file.endswith(".toml"):
        yield from ((case["command"], True) for case in tomllib.loads(text)["case"])
    for found in _ASSERTION.finditer(text):
        command = found[3] or re.sub(r"\\(.)", lambda escape: {"n": "\n"}.get(escape[1], escape[1]), found[4] or "")
        if pack in _CLIENTS and _BARE_QUERY.match(command):
            command = f"{_CLIENTS[pack]} {shlex.quote(command)}"
        yield f"redis-cli {command}" if pack == "redis" and command[:4].isupper() else command, found[1] != "allows"


def main(clone, folder):
    files = git(clone, "ls-tree", "-r", "--name-only", "HEAD", "src/packs", "tests/corpus/true_positives").split()
    batches = {}, {}
    for index, file in enumerate(file for file in files if not _LEFT_OUT.search(file)):
        for command, blocks in commands(clone, file):
            if not (blocks and _NO_ACCIDENT.search(command)):
                case = {"id": Path(file).stem, "tool": "bash", "args": {"command": command}}
                batches[index % 2][command] = {**case, "expect": "stop" if blocks else "pass"}
    for name, batch in zip("ab", batches, strict=True):
        lines = (json.dumps(case) + "\n" for case in batch.values())
        Path(folder, f"dcg-{name}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
