import asyncio
import json

from handrail.decide.ledger import Hashed, Ledger
from handrail.decide.settings import DecideSettings
from tests.decide.rig import SESSION

DAY, START = 86_400, 1_800_000_000


def write(folder, *days, **settings):
    moment = START
    ledger = Ledger(folder, lambda: moment)
    for day in days:
        moment = START + day * DAY
        ledger.record(DecideSettings(**settings), "gate", SESSION, action=Hashed("git push"), day=day)
    asyncio.run(ledger.flush())
    return [json.loads(line) for file in sorted(folder.glob("*.jsonl")) for line in file.read_text().splitlines()]


def test_hashes_last_and_are_keyed_by_the_home(tmp_path):
    write(tmp_path / "a", 0)
    (first, second), (other,) = write(tmp_path / "a", 0), write(tmp_path / "b", 0)
    assert first == second
    assert first["action"] != other["action"]
    assert {file.stat().st_mode & 0o077 for file in tmp_path.rglob("*")} == {0}


def test_the_newest_days_are_kept_and_a_wrong_clock_costs_only_one(tmp_path):
    assert [row["day"] for row in write(tmp_path, 0, 1, 2, 3, ledger_days=3)] == [1, 2, 3]
    assert [row["day"] for row in write(tmp_path, 5000, ledger_days=3)] == [2, 3, 5000]
    assert [row["day"] for row in write(tmp_path, -5000, ledger_days=3)] == [-5000, 3, 5000]
    assert len(list(tmp_path.glob("ledger-*"))) == 6


def test_off_it_writes_nothing(tmp_path):
    write(tmp_path, 0, ledger=False)
    assert list(tmp_path.iterdir()) == []


def test_a_failure_warns_once_a_file(tmp_path, caplog):
    (tmp_path / "jev").touch()
    write(tmp_path / "jev", 0, 0, 0, 1, 1)
    assert len(caplog.records) == 2
