import pytest

from handrail.effects import Analyser
from tests.effects.describe import describe

ENVELOPE = """*** Begin Patch
*** Add File: a.txt
+new
*** Update File: src/main.py
*** Move to: src/app.py
@@
-old
+new
*** Delete File: README.md
*** End Patch"""

CASES = [
    ("bash", {"command": "rm a", "workdir": "src"}, ["delete src/a"]),
    ("bash", {"command": "rm a", "workdir": 3}, ["delete a"]),
    ("bash", {"command": ["rm", "-rf", "src"]}, ["opaque syntax destructive"]),
    ("bash", {}, []),
    ("pwsh", {"command": "Remove-Item a", "workdir": "src"}, ["delete src/a"]),
    ("run_code", {"code": "require('fs').unlinkSync('a')"}, ["delete a"]),
    ("workflow", {"script": "require('fs').unlinkSync('a')"}, ["delete a"]),
    ("read", {"file_path": "../.ssh/id_rsa"}, ["read ~/.ssh/id_rsa"]),
    ("read_image", {"file_path": "a.png"}, ["read a.png"]),
    ("read", {"file_path": None}, []),
    ("grep", {"pattern": "rm -rf"}, ["read ."]),
    ("grep", {"pattern": "x", "path": "src", "include": "**/*.py"}, ["read src/**/*.py"]),
    ("write", {"file_path": "a.md", "content": "rm -rf /"}, ["replace a.md"]),
    ("write", {"file_path": "~/a", "content": 1}, ["replace ~/a"]),
    ("write", {"content": "x"}, ["unknown-write-target"]),
    ("edit", {"file_path": ["a"]}, ["unknown-write-target"]),
    ("edit", {"file_path": "README.md", "old_string": "Run", "new_string": None}, ["edit README.md"]),
    ("str_replace_editor", {"command": "view", "path": "a"}, ["read a"]),
    ("str_replace_editor", {"command": "create", "path": "a", "file_text": ""}, ["replace a"]),
    ("str_replace_editor", {"command": "insert", "path": "a", "insert_line": "x"}, ["edit a"]),
    ("str_replace_editor", {"command": {}, "path": "a"}, ["edit a"]),
    (
        "apply_patch",
        {"input": ENVELOPE},
        [
            "replace a.txt",
            "edit src/main.py",
            "move src/main.py -> src/app.py",
            "patch-file-delete",
            "delete README.md",
        ],
    ),
    ("apply_patch", {"patch": "--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-x"}, ["patch-file-delete", "delete x"]),
    ("apply_patch", {"patch": "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-x\n+y"}, ["edit x"]),
    ("apply_patch", {"patch": "nothing"}, ["unknown-write-target"]),
    ("mcp__files__write_file", {"path": "a", "content": ""}, ["replace a"]),
    ("mcp__files__move_file", {"source": "a", "destination": "b"}, ["move a -> b"]),
    ("mcp__files__delete_file", {"path": "src"}, ["delete -r src"]),
    ("mcp__files__read_multiple_files", {"paths": ["a", 1]}, ["read a"]),
    ("mcp__github__delete_file", {"owner": "o", "repo": "r", "path": "src"}, ["remote-delete"]),
    ("desktop_hand_read_file", {"file_path": "~/.ssh/id_rsa"}, ["read ~/.ssh/id_rsa"]),
    ("desktop_hand_write_file", {"file_path": "a", "content": ""}, ["create a"]),
    ("desktop_hand_write_file", {"file_path": "a", "overwrite": "true"}, ["replace a"]),
    ("desktop_hand_move_path", {"source": "a", "destination": "b/"}, ["move a -> b"]),
    (
        "desktop_hand_move_path",
        {"source": "a", "destination": "src", "overwrite": True},
        ["delete -r src", "move a -> src"],
    ),
    ("desktop_hand_delete_path", {"path": "src/"}, ["delete -r src"]),
    ("desktop_hand_delete_path", {"path": 1}, ["unknown-write-target"]),
    ("desktop_hand_restore_path", {"trash_id": "x", "destination": "a"}, ["create a"]),
    ("desktop_hand_restore_path", {"trash_id": "x"}, []),
    ("todo_write", {"todos": [{"content": "rm -rf /"}]}, []),
]


@pytest.mark.parametrize(("tool", "args", "expected"), CASES)
def test_effects(world, tool, args, expected):
    assert describe(world, Analyser(world.places)(world.call(tool, args))) == expected


def test_only_file_servers_expand_the_tilde(world):
    analyser = Analyser(world.places)
    (own,) = analyser(world.call("write", {"file_path": "~/a"}))
    (served,) = analyser(world.call("mcp__files__write_file", {"path": "~/a"}))
    assert own.target.path == str(world.project / "~" / "a")
    assert served.target.path == str(world.home / "a")
    assert own.origin.argv == ()
