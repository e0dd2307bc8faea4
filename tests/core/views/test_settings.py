import asyncio
import json
import tomllib
from types import SimpleNamespace

import pytest

from handrail import app
from handrail.core.events import Events
from handrail.core.views import Visit
from handrail.core.views.settings import SettingsForm
from handrail.web.rendering import render

VISIT = Visit(None, "en", {})


@pytest.fixture
def forms(tmp_path):
    async def assemble():
        _, features = app.assemble(
            tmp_path, SimpleNamespace(pid=1, version=None, conversations=None, agents=None), Events()
        )
        views = [view for feature in features for view in feature.views()]
        for feature in features:
            await feature.close()
        return [view for view in views if isinstance(view, SettingsForm)]

    return asyncio.run(assemble())


def test_every_key_has_a_label_in_both_languages(forms):
    assert forms
    for form in forms:
        labels = tomllib.loads(form.labels.read_text(encoding="utf-8"))
        labels |= labels.pop("more", {})
        assert labels.keys() == form.fields.keys(), form.name
        assert all(en != zh for en, zh in labels.values())


def test_what_a_form_shows_can_be_saved_again_and_means_the_same(forms):
    for form in forms:
        shown = {key: field.text(field.default) for key, field in form.fields.items()}
        asyncio.run(form.act(VISIT, shown))
        assert form.model.model_validate(json.loads(form.path.read_bytes())) == form.model(), form.name
        assert b"notice bad" not in render(form, VISIT, asyncio.run(form.draw(VISIT)))
