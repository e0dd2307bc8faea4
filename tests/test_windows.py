"""The package, and the core's and the guard's tests, in Python for Windows under Wine."""

from tests.wine import Wine

EVERYTHING = ["tests/on_windows.py", "tests/core", "tests/guard"]
SLOW = ["checkpoints/test_crashes.py", "checkpoints/test_retention.py", "checkpoints/test_service.py"]
SOME = [
    *(f"--ignore=tests/guard/{file}" for file in SLOW),
    "-k",
    "not (any_turn or afterwards or respelling or discard)",
]


def test_they_pass(tmp_path, size):
    assert len(Wine(tmp_path).pytest(*EVERYTHING, *size(SOME, []))) > 250
