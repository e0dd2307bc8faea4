"""Replay files as people, editors and merges leave them."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.api import UserError
from handrail.testing.replay.placeholders import changed
from handrail.testing.replay.recordings import read_recordings, write_recordings
from tests.host.harness import handrail

ADDED = '{"id": "x1", "action": "Look", "addition": {"revision": 1, "source": "it", "after": "x1", "postHoc": false}}'
DAMAGE = {
    "empty": (lambda text: "", "damaged"),
    "cut short": (lambda text: text[:300], "damaged"),
    "merge conflict": (lambda text: text.replace('  "kind"', '<<<<<<< HEAD\n  "kind"', 1), "line 3"),
    "a list": (lambda text: "[]", "damaged"),
    "nested for ever": (lambda text: "[" * 100_000, "damaged"),
    "another kind": (lambda text: text.replace('"replay"', '"actual-steps"'), "kind"),
    "newer": (lambda text: text.replace('"version": 1', '"version": 2, "novelty": 1'), "newer Handrail"),
    "unknown comparator": (lambda text: text.replace('"check": 1', '"check": 1, "comparator": "any"'), "comparator"),
    "a check removed": (lambda text: text.replace('"The status is 200", ', ""), "damaged"),
    "an expectation changed": (lambda text: text.replace('["The status is 200"', '["The status is 500"'), "never said"),
    "no business step": (lambda text: text.replace('"s1"', '"z1"'), "damaged"),
    "a step out of order": (lambda text: text.replace('"s1"', '"s2"'), "damaged"),
    "an added step after itself": (lambda text: text.replace('"steps": [', f'"steps": [{ADDED},'), "follow an earlier"),
    "too many origins": (lambda text: text.replace('"api"', f'"api", "origins": {json.dumps([""] * 21)}'), "origins"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_or_newer_file_is_named_and_nothing_runs(workspace, site, damage):
    change, words = DAMAGE[damage]
    workspace.file.write_text(text := change(workspace.file.read_text()))
    runs, site.received[:] = workspace.runs, []
    with pytest.raises(UserError, match=f"{re.escape(str(workspace.file))}.*{words}"):
        workspace.suite(replay="repair").run()
    assert (workspace.file.read_text(), workspace.runs, site.calls) == (text, runs, [])


def test_the_command_says_so_with_no_traceback(workspace):
    workspace.file.write_text("{")
    done = handrail("test", "cases.txt", "--data", "cases.csv", "--dsh-home", workspace.folder, cwd=workspace.folder)
    assert (done.returncode, done.stderr.count("\n"), "is damaged" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize(
    "edit", [('"expected": 200', '"expected": 200, "comparator": "gte"'), ('"expected": 200', '"expected": 404')]
)
def test_a_binding_that_was_weakened_by_hand_does_not_pass(workspace, edit):
    workspace.file.write_text(workspace.file.read_text().replace(*edit))
    assert workspace.suite().run().totals["ERROR"] == 1


def test_a_recording_cannot_reach_a_site_that_the_case_does_not_name(workspace, site):
    with type(site)() as other:
        text = workspace.file.read_text()
        for edit in (
            ('"/square', f'"{other.origin}/square'),
            ('"kind": "api"', f'"kind": "api", "origins": ["{other.origin}"]'),
        ):
            workspace.file.write_text(text.replace(*edit))
            assert (workspace.suite().run().totals["ERROR"], other.calls) == (1, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_were_saved_on_windows_still_match(workspace, encoding):
    for file in (workspace.file, workspace.folder / "cases.txt", workspace.folder / "cases.csv"):
        file.write_text(
            file.read_text().replace("n,square", "N;Square").replace("2,4", "2;4"), encoding, newline="\r\n"
        )
    assert workspace.suite().run().passed


def test_reading_and_writing_changes_nothing(workspace):
    before = workspace.file.read_bytes()
    write_recordings(workspace.file, read_recordings(workspace.file))
    assert (workspace.file.read_bytes(), workspace.file.stat().st_mode & 0o044) == (before, 0o044)


def test_any_one_changed_value_gives_a_message_or_a_verdict(workspace):
    original = json.loads(workspace.file.read_bytes())
    leaves = []
    changed(original, lambda key, value: leaves.append(value))

    @given(
        st.integers(0, len(leaves) - 1), st.sampled_from([None, "", "${", "${s9.x}", 0, 7, -1, [], {}, True, "\ud800"])
    )
    def check(position, other):
        positions = iter(range(len(leaves)))
        workspace.file.write_text(
            json.dumps(changed(original, lambda _, original: other if next(positions) == position else original))
        )
        try:
            assert workspace.suite().run().totals["instances"] == 1
            compile(workspace.suite().export(), "exported", "exec")
        except UserError as error:
            assert re.search(f"{workspace.file.name}|no recording", str(error))  # noqa: PT017

    check()
