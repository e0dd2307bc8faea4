import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.guard.records.journal import Entry, Health, Journal
from tests.systems import posix_only

ENTRY = Entry("bash", "delete", ("/项目/a",), "s", "/项目", "broad", "ask", "rule", "why", None, None)


@pytest.fixture
def lines(tmp_path):
    journal = Journal(tmp_path, lambda: 0)
    for _ in range(3):
        journal.settle(ENTRY, journal.open(ENTRY, durable=True), "ran")
    return (tmp_path / "journal.jsonl").read_text().splitlines(keepends=True)


def test_the_chain_can_be_checked_from_its_description(lines, tmp_path):
    previous = "0" * 64
    for record in map(json.loads, lines):
        claimed = record.pop("hash")
        body = json.dumps(record, sort_keys=True, separators=(",", ":"))
        assert (record["prevHash"], claimed) == (previous, hashlib.sha256((previous + body).encode()).hexdigest())
        previous = claimed


@posix_only("Windows has no permission bits")
def test_it_is_for_the_owner_alone(lines, tmp_path):
    assert (tmp_path / "journal.jsonl").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("damage", "health"),
    [
        (lambda lines: [*lines[:2], lines[2].replace("ask", "pass"), *lines[3:]], Health(6, 0, 3)),
        (lambda lines: lines[:1] + lines[2:], Health(5, 0, 2)),
        (lambda lines: lines[1:], Health(5, 0, 1)),
        (lambda lines: [*lines[:3], "garbage\n", *lines[3:]], Health(6, 1, None)),
    ],
)
def test_verification_names_the_first_broken_record(lines, tmp_path, damage, health):
    (tmp_path / "journal.jsonl").write_text("".join(damage(lines)))
    assert Journal(tmp_path, lambda: 0).verify() == health


def test_a_torn_last_line_costs_only_itself(lines, tmp_path):
    (tmp_path / "journal.jsonl").write_text("".join(lines)[:-30])
    journal = Journal(tmp_path, lambda: 0)
    assert journal.open(ENTRY, durable=False) == 6
    assert journal.verify() == Health(6, 1, None)


def test_several_writers_keep_one_chain(tmp_path, size):
    count = size(200, 5000)
    journals = [Journal(tmp_path, lambda: 0) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(lambda index: journals[index % 2].open(ENTRY, durable=False), range(count)))
    assert sorted(numbers) == list(range(1, count + 1))
    assert journals[0].verify() == Health(count, 0, None)
    assert [record["seq"] for record in journals[0].recent(100)] == list(range(count - 99, count + 1))


def test_the_journal_keeps_two_files_and_its_chain_runs_through_them(tmp_path):
    journal = Journal(tmp_path, lambda: 0, most_bytes=2000)
    numbers = [journal.open(ENTRY, durable=False) for _ in range(50)]
    assert numbers == list(range(1, 51))
    assert sum(file.stat().st_size for file in tmp_path.glob("*.jsonl")) < 6000
    assert (journal.verify().first_broken, journal.recent(1)[0]["seq"]) == (None, 50)
    earlier = tmp_path / "journal.1.jsonl"
    earlier.write_bytes(b"".join(earlier.read_bytes().splitlines(keepends=True)[:-1]))
    assert journal.verify().first_broken
