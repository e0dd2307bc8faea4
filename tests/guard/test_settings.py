import json

import pytest

from handrail.core.errors import UserError
from handrail.guard.settings import read_settings

RULE = {"id": "mine", "reason": "No.", "command": "make deploy"}


def read(world, data):
    (world.dsh / "agent-guard.config.json").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return read_settings(world.dsh)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_as_editors_save_it(own_world, encoding):
    data = '\r\n{"protectedPaths": ["/数据"]}\r\n'.encode(encoding)
    assert read(own_world, data).protected_paths == ("/数据",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"enabled": true,}', "line 1"),
        ('{"protectedPaths": ["/数据"]}'.encode("gbk"), "save it as UTF-8"),
        (b"", "line 1"),
        ([], "(top level)"),
        ({"GoalClass": "display"}, "GoalClass: Handrail has no such setting"),
        ({"protectedPaths": ["relative"]}, "protectedPaths.0: must be an absolute path"),
        ({"rules": [{**RULE, "command": " ", "paths": ["a"], "examples": {"match": ["ls"]}}]}, "`ls` does not match"),
        ({"rules": [RULE]}, "rules.0.examples: this is required"),
        ({"rules": [{**RULE, "examples": {"match": ["echo make deploy"]}}]}, "`echo make deploy` does not match"),
        ({"rules": [{**RULE, "examples": {"match": ["make deploy"], "noMatch": ["sudo make deploy"]}}]}, "noMatch"),
        ({"exceptions": [{"rule": "root-delete", "paths": ["/"], "examples": {"match": ["x"]}}]}, "no exceptions"),
    ],
)
def test_a_bad_file_is_reported_by_file_key_and_reason(own_world, data, message):
    with pytest.raises(UserError, match=r"agent-guard\.config\.json is not valid") as error:
        read(own_world, data)
    assert message in str(error.value)


def test_a_rule_on_paths_also_catches_their_parents(own_world):
    examples = {
        "match": ["rm data/raw/a.csv", "rm -r data", "mv data/raw x"],
        "noMatch": ["cat data/raw/a", "rm data/b"],
    }
    assert read(
        own_world, {"rules": [{"id": "raw", "reason": "No.", "paths": ["data/raw"], "examples": examples}]}
    ).rules
