import pytest

from handrail.core.effects import Opaque
from handrail.effects import Analyser
from tests.effects.describe import describe
from tests.world import write_files


def written(world, tool, args):
    effects = describe(world, Analyser(world.places)(world.call(tool, args)))
    return [effect.removeprefix("[written] ") for effect in effects if effect.startswith("[written]")]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.sh", "rm -r ~/.dsh", ["delete -r ~/.dsh"]),
        ("a", "#!/usr/bin/env bash\nrm x", ["delete x"]),
        ("a.sh", '[ $# -gt 0 ] || exit; rm "${1:-x}"', ["delete ?", "delete x"]),
        ("a.sh", "[ -d src ] || rm x", ["delete x"]),
        ("a.sh", "force=${FORCE:-0}; [ $force = 1 ] && rm x", ["delete x"]),
        ("a.PS1", "Remove-Item x", ["delete x"]),
        ("a.bat", "del x", ["delete x"]),
        ("a.py", "import os\nos.remove('x')", ["delete x"]),
        ("a.cjs", "require('fs').unlinkSync('x')", ["delete x"]),
        ("a.vbs", 'fso.DeleteFolder "x"', ["opaque dynamic destructive"]),
        ("a.py", "items.remove('x')\n" * 20_000, []),
        ("a.desktop", '[Desktop Entry]\nName=rm y\nExec=sh -c "rm \\\\$HOME/x"\nPath=/', ["delete ~/x"]),
        ("a.service", "[Service]\nWorkingDirectory=%h\nExecStartPre=-/bin/rm x", ["delete ~/x"]),
        ("a.md", "rm x", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_written_script_is_followed(world, name, content, expected):
    assert written(world, "write", {"file_path": name, "content": content}) == expected


@pytest.mark.parametrize(
    "command",
    [
        "echo 'rm x' > a.sh",
        "cat > a.sh <<E\necho $NOWHERE\nrm x\nE",
        "echo 'rm x' > a.txt; mv a.txt a.sh",
        "echo 'rm x' | tee a.sh",
    ],
)
def test_however_the_shell_writes_it(world, command):
    assert written(world, "bash", command) == ["delete x"]


def test_a_stored_file_that_is_edited_or_renamed(own_world):
    write_files(own_world.project, {"a.sh": "d=build\r\nrm -r $d\r\n", "b.txt": "rm x"})
    edit = {"file_path": "a.sh", "old_string": "build\nrm", "new_string": "src\nrm"}
    insert = {"command": "insert", "path": "a.sh", "insert_line": 1, "new_str": "d=docs"}
    assert written(own_world, "edit", edit) == ["delete -r src"]
    assert written(own_world, "str_replace_editor", insert) == ["delete -r docs"]
    assert written(own_world, "bash", "cp b.txt b.sh") == ["delete x"]


@pytest.mark.parametrize("filler", ["echo {1..999}{1..999}\n", "(" * 500 + "\n", "# more\n" * 200_000], ids=len)
def test_a_script_past_a_limit_is_skimmed(world, filler):
    call = world.call("write", {"file_path": "a.sh", "content": filler + "rm -r ~/.dsh/sessions"})
    (opaque,) = [effect for effect in Analyser(world.places)(call) if isinstance(effect, Opaque)]
    assert (opaque.why, opaque.destructive, opaque.origin.script.use) == ("dynamic", True, "written")
    assert str(world.dsh / "sessions") in opaque.mentions


def test_one_script_does_not_change_the_disk_for_the_next(world):
    command = "echo 'rm -r src' > a.sh; echo 'cd src; rm x' > b.sh"
    assert written(world, "bash", command) == ["delete -r src", "delete src/x"]
