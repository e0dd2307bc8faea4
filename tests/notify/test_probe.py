"""Check, in the settings, really posts to the webhook."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from handrail.notify.views.probe import probe
from tests.lark import Lark


@pytest.mark.parametrize("is_right", [True, False])
def test_a_webhook_is_posted_to(tmp_path, is_right):
    async def secret(name):
        return ""

    with Lark() as lark:
        address = lark.webhook_url if is_right else f"{lark.webhook_url}x"
        (tmp_path / "lark-notify.config.json").write_text(json.dumps({"webhookUrl": address}))
        (check,) = asyncio.run(probe(SimpleNamespace(home=tmp_path, host=SimpleNamespace(secret=secret))))
        assert (check.ok, len(lark.find("webhook check"))) == (is_right, is_right)
