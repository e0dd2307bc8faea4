import dataclasses

import pytest

from handrail.effects import Analyser
from tests.effects.describe import describe


def send(text, terminal="t1", **more):
    return "terminal_send", {"sessionId": terminal, "text": text, **more}


def bash(command, shell="running", **more):
    return "bash", {"command": command, **more}, shell


def made(world, tool, args, shell=None):
    return dataclasses.replace(world.call(tool, args), shell=shell)


@pytest.mark.parametrize(
    ("earlier", "call", "expected"),
    [
        ([], send("rm a"), ["delete a"]),
        ([], send("ls\x03rm a\r"), ["delete a"]),
        ([], send("drop table users;"), ["database-destruction"]),
        ([("terminal_open", {"cwd": "src"})], send("rm a"), ["delete src/a"]),
        ([("terminal_open", {}), ("terminal_open", {"cwd": "src"})], send("rm a"), ["delete a", "delete src/a"]),
        ([send("cd .."), send("cd Documents")], send("rm a"), ["delete ~/Documents/a"]),
        ([send("cd src", terminal="t2")], send("rm a"), ["delete a"]),
        ([send("cd missing")], send("rm a"), ["delete missing/a", "delete a"]),
        ([send("cd $NOWHERE || exit")], send("rm a"), ["delete ?", "delete a"]),
        ([send("rm -r ", submit=False)], send("src"), ["delete -r src"]),
        ([send("rm ", submit=False), send("a")], send("ls"), []),
        ([], (*send("rm a"), "running"), ["delete ?"]),
        ([bash("cd src", "new")], bash("rm a", workdir="docs"), ["delete src/a"]),
        ([bash("cd src", None)], bash("rm a", None), ["delete a"]),
        ([bash("cd src", "new")], bash("rm a", "new"), ["delete a"]),
        ([], bash("rm a"), ["delete ?"]),
        ([bash("cd ~/proj/src")], bash("rm a"), ["delete src/a"]),
        ([bash("cd ~/Documents; pushd ~/proj", "new")], bash("popd; rm a"), ["delete ~/Documents/a"]),
        ([bash("export USER=src", "new")], bash("rm $USER/a"), ["delete src/a"]),
        ([bash("cd src; echo {1..999}{1..999}{1..999}", "new")], bash("rm a"), ["delete ?"]),
        (
            [("pwsh", {"command": "cd ~/Documents; pushd ~/proj; $env:OUT = 'a'"}, "new")],
            ("pwsh", {"command": "popd; rm $env:OUT"}, "running"),
            ["delete ~/Documents/a"],
        ),
    ],
)
def test_a_shell_stays_where_earlier_calls_left_it(world, earlier, call, expected):
    analyser = Analyser(world.places)
    for line in earlier:
        analyser.ran(made(world, *line))
    assert describe(world, analyser(made(world, *call))) == expected


def test_a_call_that_was_only_judged_moves_nothing(world):
    analyser = Analyser(world.places)
    analyser(world.call(*send("cd src")))
    assert describe(world, analyser(world.call(*send("rm a")))) == ["delete a"]
