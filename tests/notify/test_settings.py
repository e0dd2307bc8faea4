import json

import pytest

from handrail.core.errors import UserError
from handrail.notify.checks import checks
from handrail.notify.settings import NotifySettings, read_settings
from tests.lark import APP_SECRET


def save(home, **settings):
    (home / "lark-notify.config.json").write_text(json.dumps(settings))


def test_a_route_is_found_by_path_then_by_title_and_needs_a_target():
    routes = [
        {"title": "shop", "path": "/old/shop", "chatId": "oc_title"},
        {"title": "shop", "path": "/new/shop/", "userId": "ou_path"},
        {"title": "blog", "path": "/blog"},
    ]
    settings = NotifySettings.model_validate({"chatId": "oc_default", "userId": "ou_me", "routes": routes})
    places = ("/new/shop", "shop"), ("/moved", "shop"), ("/blog", "blog")
    assert [settings.addressee(*place).target.id for place in places] == ["ou_path", "oc_title", "oc_default"]
    assert [settings.approvers_of(*place) for place in places] == [{"ou_me", "ou_path"}, {"ou_me"}, {"ou_me"}]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"chatId": "ou_wrong_kind"}, "chatId"),
        ({"approvers": [""]}, "approvers.0"),
        ({"webhookUrl": "open.feishu.cn/hook/s3cret"}, "webhookUrl"),
        ({"webUrl": "http://[s3cret"}, "webUrl"),
        ({"categories": {"stall": {"stallMs": -1}}}, "categories.stall.stallMs"),
        ({"categories": {"stop:nothing": {}}}, "stop:nothing"),
        ({"appSecret": "s3cret"}, "LARK_APP_SECRET"),
    ],
)
def test_a_bad_value_is_named_and_not_quoted(tmp_path, settings, named):
    save(tmp_path, **settings)
    with pytest.raises(UserError, match=named) as raised:
        read_settings(tmp_path)
    assert "s3cret" not in str(raised.value)


def test_the_checks_try_the_credentials_and_send_nothing(tmp_path, lark, monkeypatch):
    def faults():
        return {check.name: check.optional for check in checks(tmp_path) if not check.ok}

    assert faults() == {"target": True}
    save(tmp_path, **lark.app_settings)
    assert faults() == {"app": True}
    monkeypatch.setenv("LARK_APP_SECRET", "wrong")
    assert faults() == {"app": False}
    monkeypatch.setenv("LARK_APP_SECRET", APP_SECRET)
    assert faults() == {}
    save(tmp_path, baseUrl=lark.url, appId=lark.app_settings["appId"])
    assert faults() == {"target": False, "approvers": True}
    assert lark.messages == []


@pytest.mark.parametrize(
    ("watchdog", "seconds"), [({}, 5), ({"staleMs": 3000}, 1), ({"intervalMs": 90_000}, 20), ({"intervalMs": 200}, 0.2)]
)
def test_the_heart_beats_several_times_before_it_counts_as_stopped(watchdog, seconds):
    assert NotifySettings.model_validate({"watchdog": watchdog}).watchdog.beat_seconds == seconds
