from handrail.guard.records.backups import back_up
from handrail.guard.settings import GuardSettings


def test_the_newest_backups_are_kept_and_the_latest_even_if_the_clock_went_back(tmp_path):
    (file := tmp_path / "a").write_text("a")
    settings = GuardSettings(keep_backups=2)
    made = [back_up([str(file)], tmp_path, settings, lambda now=now: now) for now in (1000, 2000, 3000, 10)]
    assert [backup.exists() for backup in made] == [False, False, True, True]
