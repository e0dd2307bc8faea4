"""The package, and the core's and the guard's tests, in Python for Windows under Wine."""

import pytest

from tests.wine import Wine

pytestmark = pytest.mark.heavy

GUARD_IN_BRIEF = [
    "tests/guard/records",
    "tests/guard/storage",
    "tests/guard/judging/test_policy.py::test_decisions",
    "tests/guard/checkpoints/undo/test_restore.py::test_damage_is_undone_and_the_undo_can_be_undone",
    "tests/guard/checkpoints/test_keeping.py::test_a_huge_file_and_a_crowded_folder_come_back_with_no_copy",
    "tests/guard/checkpoints/test_keeping.py::test_what_belongs_with_a_file_that_is_being_written_is_left",
]


def test_they_pass(tmp_path, size):
    passed = Wine(tmp_path).pytest("tests/on_windows.py", "tests/core", *size(GUARD_IN_BRIEF, ["tests/guard"]))
    assert len(passed) > size(200, 300)
