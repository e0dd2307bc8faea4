import dataclasses

import pytest

from handrail.core.requests.preview import preview, repeat_of, shown
from handrail.core.requests.terms import key_of, terms_of
from handrail.effects import Analyser
from handrail.guard.setup import Setup
from handrail.guard.subjects import verdict_of
from tests.world import write_files


def stopped(world, command):
    effects = Analyser(world.places)(call := world.call("bash", command))
    return call, effects, [verdict_of(call, Setup.saved(world.places).policy.rule(call, effects))]


def test_the_same_call_is_the_same_whatever_the_model_says_about_it(world):
    one, two = (world.call("bash", {"command": "rm -r src", "description": words}) for words in ("one", "two"))
    assert key_of(one) == key_of(two) != key_of(dataclasses.replace(one, cwd="/elsewhere"))
    assert len({key_of(dataclasses.replace(call, kind="unfamiliar")) for call in (one, two)}) == 2


@pytest.mark.parametrize(
    ("change", "is_covered"),
    [
        ({"old/a.txt": "one"}, True),
        ({"log.txt": "the agent's other work"}, True),
        ({"old/a.txt": "two"}, False),
        ({"old/deep/b.txt": ""}, False),
    ],
)
def test_a_yes_is_bound_to_what_would_be_lost_and_to_nothing_else(own_world, tmp_path, change, is_covered):
    command, workspace = "rm -r old; date > log.txt", tmp_path / own_world.call("bash", "").cwd
    write_files(workspace, {"old/a.txt": "one", "log.txt": ""})
    agreed = terms_of(*stopped(own_world, command)[1:])
    write_files(workspace, change)
    assert (terms_of(*stopped(own_world, command)[1:]) <= agreed) == is_covered


@pytest.mark.parametrize(
    ("allowed", "later", "is_covered"),
    [
        ("git push -f origin topic", "git push -f origin topic", True),
        ("git push -f origin topic", "git push -f origin main", False),
        ("git push -f origin topic", "cd src && git push -f origin topic", False),
        ('git push -f origin "$(cat name)"', 'git push -f origin "$(cat name)"', False),
        ("kubectl delete pod a", "kubectl delete pod b", False),
        ("psql -c 'DELETE FROM a WHERE 1=1'", "psql -c 'DROP TABLE a'", False),
        ("echo 'DROP TABLE a' | psql", "echo 'DROP TABLE b' | psql", False),
        ("python3 -c \"import sqlite3; sqlite3.connect('a').execute('DROP TABLE a')\"",) * 2 + (True,),
    ],
)
def test_what_a_yes_for_the_conversation_covers(world, allowed, later, is_covered):
    call, _, stops = stopped(world, allowed)
    (again,) = stopped(world, later)[2]
    assert again.decision == stops[0].decision == "ask"
    assert (set(again.subjects) <= set(shown(call, stops).subjects)) == is_covered


def test_arguments_that_hold_a_secret_are_not_kept(world):
    assert "rm -r src" in repeat_of(world.call("bash", "rm -r src"), "en").arguments
    assert repeat_of(world.call("bash", 'API_TOKEN="hunter2hunter2" rm -r src'), "en").arguments == ""


def test_an_unfamiliar_tools_description_is_shown_as_the_argument_that_it_is(world):
    call = world.call("mcp__shop__update", {"code": "SKU-1", "description": "Green tea"})
    assert preview(call) == ("description: Green tea\nSKU-1", True)
