import asyncio
from dataclasses import replace

import pytest

from handrail.core.calls import Declared, Session
from handrail.core.events import CallSettled
from handrail.core.verdicts import PASS
from handrail.effects import Analyser
from tests.effects.describe import describe

FS = "const { rmSync: zap } = await import('node:fs')"


def after(world, cells, outcome="ran"):
    analyse = Analyser(world.places)
    *earlier, last = (world.call("run_code", {"code": code}) for code in cells)
    for call in earlier:
        asyncio.run(analyse.settled(CallSettled(call, PASS, outcome)))
    return analyse, last


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([FS, "const a = 'src'", "zap(a)"], ["delete src"]),
        ([FS, "const all = ['a']", "all.push('b')", "for (const p of all) zap(p)"], ["delete a", "delete b"]),
        ([f"{FS}; function tidy() {{ zap('a') }}", "tidy()"], ["delete a"]),
        ([f"{FS}; zap('a')", "zap('b')"], ["delete b"]),
        ([FS, "process.chdir('src')", "zap('a')"], ["delete a", "delete src/a"]),
        (["var a = 'build'", "//" + "x" * 30_000, FS, "zap(a)"], ["delete ?"]),
        (["import shutil\nshutil.rmtree('src')"], ["delete -r src"]),
        (["import shutil", "a = 'src'", "shutil.rmtree(a)"], ["delete -r src"]),
    ],
)
def test_a_cell_sees_the_names_of_earlier_ones(world, cells, expected):
    analyse, last = after(world, cells)
    assert describe(world, analyse(last)) == expected


def test_only_cells_that_ran_in_the_same_session_count(world):
    cells = [f"{FS}; var a = 'src'", "require('fs').rmSync(a)"]
    analyse, last = after(world, cells, "denied")
    assert describe(world, analyse(last)) == ["delete ?"]
    analyse, last = after(world, cells, "failed")
    assert describe(world, analyse(last)) == ["delete src"]
    assert describe(world, analyse(replace(last, session=Session("other", last.cwd, "other")))) == ["delete ?"]


def test_the_tool_can_say_that_it_runs_python(world):
    call = replace(world.call("run_code", {"code": "open('a', 'w')"}), declared=Declared("Execute a Python program"))
    assert describe(world, Analyser(world.places)(call)) == ["replace a"]
