from handrail.core.support.settings import Followed, Settings, load_settings, settings_file


class Lamp(Settings):
    watts: int = 5


def test_a_followed_file_is_read_once_per_change_and_the_last_valid_one_stands(tmp_path):
    reads, file = [], settings_file(tmp_path, "lamp")
    followed = Followed(tmp_path, "lamp", lambda home: reads.append(home) or load_settings(Lamp, file))

    file.write_text("{")
    assert followed.current() is None
    file.write_text('{"watts": 60}')
    assert (followed.current().watts, followed.current().watts, followed.problem) == (60, 60, None)
    file.write_text('{"watts": "many"}')
    assert followed.current().watts == 60
    assert "watts" in followed.problem.en
    file.unlink()
    assert (followed.current().watts, followed.problem) == (5, None)
    assert len(reads) == 4
