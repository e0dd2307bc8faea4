import random

import pytest

from handrail.guard.checkpoints.model import ABSENT, Change, Kind, State
from handrail.guard.views import diff
from handrail.guard.views.comparison import compare

FILE = State(Kind.FILE, 0o644, b"1")


def compared(now, then, path="./a.py", after=FILE):
    return compare(Change(path, FILE, after), (now, then), 100)


def text(lines):
    return "\n".join(lines).encode()


@pytest.mark.parametrize("seed", range(5))
def test_the_rows_turn_one_text_into_the_other(seed):
    pick = random.Random(seed)
    for _ in range(200):
        old, new = ([str(pick.randrange(12)) for _ in range(pick.randrange(30))] for _ in range(2))
        new = pick.choice([new, old[:9] + new[:2] + old[11:]])
        rebuilt, at = [], 0
        for row in diff.rows(old, new, list(diff.blocks(old, new)), 100):
            if row.kind == "skipped":
                rebuilt += old[at : (at := at + row.old)]
                continue
            if row.kind != "added":
                at += 1
                assert (row.old, row.text) == (at, old[at - 1])
            if row.kind != "removed":
                rebuilt.append(row.text)
                assert row.new == len(rebuilt)
        assert (rebuilt, at) == (new, len(old))


def test_a_rewrite_shows_both_sides_and_says_what_is_cut():
    found = compared(text(f"old {n}" for n in range(900)), text(f"new {n}" for n in range(900)))
    assert [row.kind for row in found.rows] == ["removed"] * 100 + ["cut"] + ["added"] * 100 + ["cut"]
    assert (found.added, found.removed, found.rows[-1].old) == (900, 900, 800)


def test_two_far_edits_in_a_long_file_are_found_and_marked():
    old = [f"line {n} = 1;" for n in range(30_000)]
    new = [line.replace("= 1", "= 22") if n in (5, 29_990) else line for n, line in enumerate(old)]
    added = [row for row in compared(text(old), text(new)).rows if row.kind == "added"]
    assert [(row.new, row.text[slice(*row.mark)]) for row in added] == [(6, "22"), (29_991, "22")]


@pytest.mark.parametrize(
    ("now", "then", "after", "why"),
    [
        (b"\x89PNG\0\1\2", b"\x89PNG\0\1\3\4", FILE, "not text: 7 → 8"),
        (b"a", b"a", FILE._replace(mode=0o755), "644 → 755"),
        (b"a\r\n", b"a\n", FILE, "line endings"),
        (b"a" * (2**20 + 1), b"a", FILE, "larger than"),
        (None, b"a", FILE, "cannot be read"),
        (b"", b"", ABSENT, "empty"),
    ],
    ids=range(6),
)
def test_a_file_with_no_lines_to_show_says_why(now, then, after, why):
    assert why in compared(now, then, after=after).notes[0].en


def test_secrets_are_masked_and_source_code_is_not():
    assert [row.text for row in compared(b"token: str", b"token = 'hunter2hunter2'").rows] == [
        "token: str",
        "token = '***'",
    ]
    assert compared(b"PASSWORD=sesame", b"", "./app/.env").rows[0].text == "PASSWORD=***"


def test_no_line_of_a_private_key_is_shown():
    lines = ["-----BEGIN PRIVATE KEY-----", "QUJD" * 16, "REVG" * 16, "R0g=", "-----END PRIVATE KEY-----"]
    assert [row.text for row in compared(text(lines), b"").rows] == [lines[0], "***", "***", "***", lines[-1]]
