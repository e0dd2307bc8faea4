import asyncio
import json
from types import SimpleNamespace

import pytest

from handrail import app
from handrail.core.errors import UserError
from handrail.core.events import Events
from handrail.core.views import Visit
from handrail.core.views.changes import identity
from handrail.core.views.settings import SettingsForm
from handrail.web.rendering import render

RULE = {"id": "no-deploy", "command": "make deploy", "reason": "Use CI.", "examples.match": "make deploy"}


@pytest.fixture
def forms(tmp_path):
    async def assemble():
        _, features = app.assemble(
            tmp_path, SimpleNamespace(pid=1, version=None, conversations=None, agents=None), Events()
        )
        views = [view for feature in features for view in feature.views()]
        for feature in features:
            await feature.close()
        return {view.place.name: view for view in views if isinstance(view, SettingsForm)}

    found = asyncio.run(assemble())
    for form in found.values():
        form.saved = None
    return found


def post(form, key, **fields):
    return asyncio.run(form.act(Visit(None, "en", {}), {"setting": key, **fields}))


def page(form, language="en", **shown):
    visit = Visit(None, language, shown)
    return render(form, visit, asyncio.run(form.draw(visit))).decode()


def stored(form):
    return json.loads(form.path.read_bytes())


def test_every_key_choice_and_column_has_words_in_both_languages(forms):
    assert len(forms) == 5
    for form in forms.values():
        words = form.wording
        assert words.labels.keys() == form.fields.keys(), form.name
        assert all(label.en != label.zh for label in words.labels.values())
        for key, field in form.fields.items():
            assert {f"{key}={choice}" for choice in field.choices} <= words.help.keys()
            if field.columns and not field.is_plain_list:
                assert {f"{key}/{column.key}" for column in field.columns} <= words.help.keys()
                assert f'id="editor-{key}"' in page(form, "zh", edit=key)


def test_what_a_form_shows_can_be_saved_again_and_means_the_same(forms):
    for form in forms.values():
        for key, field in form.fields.items():
            post(form, key, **{key: field.text(field.default)})
        assert form.model.model_validate(stored(form)) == form.model(), form.name
        assert "notice bad" not in page(form)


@pytest.mark.parametrize(
    ("feature", "key", "fields", "control", "en", "zh"),
    [
        ("guard", "protectedPaths", {"do": "put", "value": "~/shop/data/*"}, "value", "wildcard", "通配符"),
        ("guard", "protectedPaths", {"do": "put", "value": "/srv/a, /srv/b"}, "value", "one at a time", "逐个"),
        ("guard", "protectedPaths", {"protectedPaths": "/srv/a；~/b"}, "value", "one at a time", "逐个"),
        ("guard", "protectedPaths", {"do": "put", "value": "/home/$USER/a"}, "value", "Variables", "变量"),
        ("guard", "protectedPaths", {"do": "put", "value": "data"}, "", "absolute", "绝对路径"),
        ("guard", "rules", {"do": "put", **RULE, "examples.match": "ls"}, "examples.match", "not match", "没有匹配"),
        ("guard", "rules", {"do": "put", **RULE, "reason": " "}, "reason", "required", "必填"),
        ("guard", "rules", {"rules": "[oops"}, "", "must be a list", "必须是列表"),
        ("guard", "keepBackups", {"keepBackups": "many"}, "", "whole number", "整数"),
        ("decide", "gateTimeoutMs", {"amount": "2", "unit": "60000"}, "", "at most 30 seconds", "30 秒"),
        ("decide", "gateTimeoutMs", {"amount": "nan", "unit": "1000"}, "amount", "number", "数字"),
        ("decide", "backend", {"backend": "local"}, "", "needs localUrl", "自建服务"),
        ("desktop", "policy.readonly", {"do": "put", "path": "/srv/*.key"}, "path", "wildcard", "通配符"),
        ("testing", "outputDir", {"outputDir": "a/../../out"}, "outputDir", "outside", "之外"),
    ],
)
def test_a_refusal_names_its_control_in_both_languages_and_writes_nothing(forms, feature, key, fields, control, en, zh):
    with pytest.raises(UserError) as refusal:
        post(forms[feature], key, **fields)
    assert (refusal.value.field, en in refusal.value.text.en, zh in refusal.value.text.zh) == (control, True, True)
    assert not forms[feature].path.exists()


def test_video_is_refused_without_its_library(forms, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UserError, match="needs PyAV"):
        post(forms["testing"], "recording", recording="true")


def test_entries_are_changed_by_value_so_that_two_pages_lose_nothing(forms):
    guard = forms["guard"]
    for path in ("/srv/a", "/srv/b", "/srv/c"):
        post(guard, "protectedPaths", do="put", value=path)
    for _ in range(2):
        post(guard, "protectedPaths", do="remove", was=identity({"value": "/srv/a"}))
    with pytest.raises(UserError, match="changed elsewhere"):
        post(guard, "protectedPaths", was="/srv/a", protectedPaths="/srv/a\n/srv/d")
    post(guard, "rules", do="put", **RULE)
    post(guard, "rules", do="put", was=identity(stored(guard)["rules"][0]), **RULE, decision="deny")
    rule = {"command": "make deploy", "examples": {"match": ["make deploy"]}, "id": "no-deploy", "reason": "Use CI."}
    assert stored(guard) == {"protectedPaths": ["/srv/b", "/srv/c"], "rules": [rule | {"decision": "deny"}]}


def test_maps_durations_and_resets(forms):
    testing, notify = forms["testing"], forms["notify"]
    post(testing, "secretOrigins", do="put", name="TOKEN", value="https://a.test\nhttps://b.test")
    assert stored(testing) == {"secretOrigins": {"TOKEN": ["https://a.test", "https://b.test"]}}
    post(notify, "categories.stall.stallMs", amount="1.5", unit="60000")
    assert stored(notify) == {"categories": {"stall": {"stallMs": 90_000}}}
    assert 'name="amount" value="90"' in page(notify)
    post(notify, "categories.stall.stallMs", do="reset")
    assert stored(notify) == {}


def test_a_first_zone_of_ones_own_does_not_open_the_systems_folders(forms):
    desktop = forms["desktop"]
    post(desktop, "policy.writeProtected", do="put", path="~/books")
    assert stored(desktop)["policy"]["writeProtected"] == [
        *desktop.defaults["policy.writeProtected"],
        {"path": "~/books"},
    ]


def test_a_bad_file_is_said_not_to_be_in_force_and_can_be_repaired_piece_by_piece(forms):
    guard = forms["guard"]
    guard.path.write_text('{"checkpoints": {"kepDays": 3}, "keepDaily": -1, "protectedPaths": ["/srv/*"]}')
    assert all(words in page(guard, "zh") for words in ("没有生效", "没有这项设置", "不能小于 0", "通配符"))
    assert "not in force" in post(guard, "keepDaily", keepDaily="3").en
    assert post(guard, "checkpoints.kepDays", do="drop").en == "Saved."
    assert stored(guard) == {"checkpoints": {}, "keepDaily": 3, "protectedPaths": ["/srv/*"]}


def test_a_template_starts_from_the_built_in_one_and_has_a_preview(forms):
    notify = forms["notify"]
    assert "DSH task complete\nWorkspace: {workspace}" in page(notify)
    post(notify, "categories.complete.template", **{"categories.complete.template": "Done in {workspace}\n{answer}"})
    assert "Done in shop\nThe tests pass." in page(notify)
