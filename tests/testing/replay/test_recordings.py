"""Replay files as people, editors and merges leave them."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.api import UserError
from handrail.testing.replay.placeholders import changed
from handrail.testing.replay.replay_file import read_recordings, write_recordings
from tests.host.harness import handrail

ADDED = '{"id": "x1", "action": "Look", "addition": {"revision": 1, "source": "it", "after": "x1", "postHoc": false}}'
DAMAGE = {
    "empty": (lambda text: "", "damaged"),
    "cut short": (lambda text: text[:300], "damaged"),
    "merge conflict": (lambda text: text.replace('  "kind"', '<<<<<<< HEAD\n  "kind"', 1), "line 3"),
    "a list": (lambda text: "[]", "damaged"),
    "nested for ever": (lambda text: "[" * 100_000, "damaged"),
    "another kind": (lambda text: text.replace('"replay"', '"actual-steps"'), "kind"),
    "newer": (lambda text: text.replace('"version": 2', '"version": 3, "novelty": 1'), "newer Handrail"),
    "unknown comparator": (lambda text: text.replace('"comparator": "eq"', '"comparator": "any"'), "comparator"),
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
    "edit",
    [
        ('"comparator": "eq"', '"comparator": "gte"'),
        (r'"expected": "\$.square."', '"expected": 4'),
        (r',\n.*"The square is.*|.*"check": 2.*\n', ""),
    ],
)
def test_assertions_that_were_changed_by_hand_do_not_pass(workspace, edit):
    workspace.file.write_text(re.sub(*edit, workspace.file.read_text()))
    outcome = workspace.suite().run()
    assert (outcome.passed, "changed since their second reading" in outcome.summary) == (False, True)
    with pytest.raises(pytest.fail.Exception):
        workspace.run_exported({"n": "2", "square": "4"})


def test_people_see_each_assertion_beside_their_words(workspace):
    assert '{"quote": "The status is 200", "asserts": "it = 200",' in workspace.file.read_text()
    options = "--data", "cases.csv", "--list", "--dsh-home", workspace.folder
    listed = handrail("test", "cases.txt", *options, cwd=workspace.folder).stdout.splitlines()
    assert [line.strip() for line in listed[1:]] == ["The status is 200 → it = 200", 'The square is 4 → it = "4"']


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
