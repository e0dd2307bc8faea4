import hashlib
import json

import pytest

from handrail.guard.records.snapshots import Snapshots
from handrail.guard.settings import GuardSettings

MIDNIGHT = 1_798_761_600


@pytest.fixture
def now():
    return [MIDNIGHT]


def snapshots(world, now, **settings):
    return Snapshots(str(world.dsh), world.dsh / "agent-guard", GuardSettings(**settings), lambda: now[0], "1.2")


def test_what_a_snapshot_holds(own_world, now):
    folder = snapshots(own_world, now).take("request", "s-1")
    assert folder.name == "20270101-000000"
    assert (folder / "workspace.json").read_bytes() == (own_world.dsh / "storages/workspace.json").read_bytes()
    assert [row["sessions"] for row in json.loads((folder / "layout.json").read_bytes())] == [1, 1]
    assert json.loads((folder / "meta.json").read_bytes())["versions"]["dsh"] == "1.2"
    listed = dict(line.split()[::-1] for line in (folder / "hashes.sha256").read_text().splitlines())
    assert listed == {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.glob("*.json")}


def test_only_a_request_skips_the_interval(own_world, now):
    store = snapshots(own_world, now)
    assert store.take("turn-end", "s")
    assert store.take("turn-end", "s") is None
    assert store.take("request", "s", force=True).name == "20270101-000000-2"
    now[0] += 60
    assert store.take("turn-end", "s")


def test_retention_keeps_recent_hourly_and_daily_ones_and_strangers(own_world, now):
    store = snapshots(own_world, now, keep_recent=2, keep_hourly=3, keep_daily=2)
    (stranger := own_world.dsh / "agent-guard/snapshots/my-copy").mkdir(parents=True)
    for hour in (1, 25, 26, 50, 51, 52, 52.5, 53, 53.2, 53.4):
        now[0] = MIDNIGHT + hour * 3600
        store.take("turn-end", "s")
    kept = ["20270103-052400", "20270103-051200", "20270103-043000", "20270103-030000", "20270102-020000"]
    assert [folder.name for folder in store.finished()] == kept
    assert stranger.exists()


def test_one_from_the_future_does_not_end_the_interval(own_world, now):
    store = snapshots(own_world, now)
    store.take("turn-end", "s")
    now[0] -= 86_400
    assert [bool(store.take("turn-end", "s")) for _ in range(2)] == [True, False]
