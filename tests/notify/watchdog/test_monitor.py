import asyncio
import json
import os
import subprocess
import sys

import pytest

from handrail.core.support.processes import process_name
from handrail.notify.settings import NotifySettings
from handrail.notify.watchdog.heartbeat import Heartbeat, read_beat
from handrail.notify.watchdog.monitor import Watchdog
from tests.host.harness import handrail
from tests.lark import Refusal
from tests.waiting import eventually


@pytest.fixture
def watchdog(tmp_path, lark, clock):
    def beat(leave=False):
        heartbeat.beat(watchdog.file, "en", None)
        if leave:
            heartbeat.leave()
        os.utime(watchdog.file, (clock.now, clock.now))

    def after(seconds):
        clock.now += seconds
        return runner.run(watchdog.check())

    settings = NotifySettings.model_validate(lark.app_settings | {"watchdog": {"pingUrl": f"{lark.url}/ping/me"}})
    watchdog = Watchdog(tmp_path / "beat", lambda: settings, lark.env, clock, lambda text: None)
    heartbeat, watchdog.beat, watchdog.after = Heartbeat(tmp_path, "1@0", clock), beat, after
    with asyncio.Runner() as runner:
        yield watchdog
        runner.run(watchdog.channels.http.aclose())


def test_a_death_is_told_hourly_and_a_recovery_arms_it_again(watchdog, lark):
    watchdog.beat()
    assert [watchdog.after(seconds) for seconds in (60, 120, 3599, 1)] == [0, 2, 0, 2]
    watchdog.beat()
    assert watchdog.after(61) == 2
    assert [message.text.split("\n")[1] for message in lark.messages] == [
        f"No heartbeat for {n} min." for n in (3, 63, 1)
    ]


def test_a_clean_exit_is_no_death(watchdog, lark):
    watchdog.beat(leave=True)
    assert [watchdog.after(3600), watchdog.after(3600)] == [0, 0]
    assert lark.calls == []


def test_a_missing_heartbeat_has_no_minutes(watchdog, lark):
    assert [watchdog.after(0), watchdog.after(600)] == [2, 0]
    assert lark.messages[0].text.startswith("💀 DSH process died or never started\nThere is no heartbeat file.")


def test_an_alert_that_fails_is_tried_again(watchdog, lark):
    watchdog.beat()
    lark.mishaps.extend([Refusal(None, 500), "lose-reply"])
    assert [watchdog.after(61) for _ in range(4)] == [3, 3, 2, 0]
    assert len(lark.messages) == 1


def test_an_alert_with_nobody_to_go_to_counts_as_not_sent(watchdog):
    watchdog.read_settings = NotifySettings
    watchdog.beat()
    assert watchdog.after(61) == 3


def test_the_host_has_time_to_beat_after_the_machine_has_slept(watchdog, clock):
    watchdog.beat()
    clock.now += 7200
    watchdog.woke(overslept=7200)
    assert [watchdog.after(0), watchdog.after(59), watchdog.after(2)] == [0, 0, 2]


def test_the_outside_address_is_pinged_only_while_the_host_lives(watchdog, lark):
    watchdog.beat()
    for _ in range(30):
        watchdog.after(5)
    assert lark.calls.count("/ping/me") == 2


def test_a_second_host_leaves_the_first_ones_heartbeat_alone(tmp_path, clock):
    file, first = tmp_path / "beat", process_name(os.getpid())
    Heartbeat(tmp_path, first, clock).beat(file, "en", None)
    (second := Heartbeat(tmp_path, "1@0", clock)).beat(file, "en", None)
    second.leave()
    assert (read_beat(file).host, read_beat(file).has_left) == (first, False)


def test_a_heartbeat_that_cannot_be_written_warns_once(tmp_path, clock, caplog):
    (tmp_path / "file").touch()
    heartbeat = Heartbeat(tmp_path, "1@0", clock)
    for _ in range(3):
        heartbeat.beat(tmp_path / "file/beat", "en", None)
    assert caplog.text.count("could not be written") == 1


def test_the_commands_exit_codes(tmp_path, lark):
    def once(*options):
        return handrail("watchdog", "--dsh-home", tmp_path, "--once", *options, env=lark.env).returncode

    (file := tmp_path / "beat").touch()
    os.utime(file, (0, 0))
    assert [once(), once("--heartbeat-file", file), once("--stale-ms", "soon")] == [1, 1, 1]
    lark.configure(tmp_path, chatId="", userId="")
    options = "--heartbeat-file", file, "--user-id", "ou_me", "--text", "Gone at {time}"
    lark.mishaps.append(Refusal(230013))
    assert [once(*options) for _ in range(3)] == [3, 2, 0]
    assert [message.to for message in lark.find("Gone at ")] == ["ou_me"]
    assert (tmp_path / "beat.alerted").exists()


def test_it_loops_with_the_saved_file_and_webhook(tmp_path, lark):
    (tmp_path / "beat").touch()
    settings = {"webhookUrl": lark.webhook_url, "watchdog": {"heartbeatFile": "beat"}}
    (tmp_path / "lark-notify.config.json").write_text(json.dumps(settings))
    options = "--dsh-home", tmp_path, "--stale-ms", "100", "--repeat-ms", "100", "--interval-ms", "50"
    with subprocess.Popen([sys.executable, "-m", "handrail", "watchdog", *options]) as process:
        try:
            eventually(lambda: lark.find("💀"), lambda alerts: len(alerts) >= 2)
        finally:
            process.kill()
