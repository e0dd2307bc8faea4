"""A Playwright trace, without the passwords, cookies and tokens that Playwright writes into it."""

import asyncio
import copy
import io
import json
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext

from handrail.testing.contexts.sessions import SHORTEST_TOKEN
from handrail.testing.replay.placeholders import changed
from handrail.testing.secrets.vault import Vault

_JSON_LINES = (".trace", ".network", ".stacks")


async def start(context: BrowserContext, title: str) -> None:
    # The film strip is left out, since nothing in a picture can be redacted afterwards.
    await context.tracing.start(title=title, snapshots=True)


async def stop(context: BrowserContext, vault: Vault) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        await context.tracing.stop(path=(file := Path(folder, "trace.zip")))
        # What is hidden here to be safe, such as a name in a cookie, must stay readable in the results.
        return await asyncio.to_thread(_redacted, file, copy.deepcopy(vault))


def _redacted(file: Path, vault: Vault) -> bytes:
    with zipfile.ZipFile(file) as trace:
        entries = {name: trace.read(name) for name in trace.namelist()}
    texts = {name: text for name, data in entries.items() if (text := _text(data)) is not None}
    documents = {name: found for name, text in texts.items() if (found := _documents(name, text)) is not None}
    for name, document in documents.items():
        vault.learn_from(list(_named_values(document)) if name.endswith(_JSON_LINES) else document)

    def hide(_: str, value: Any) -> Any:
        return vault.hide(value) if isinstance(value, str) else value

    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as trace:
        for name, data in entries.items():
            if name in documents:
                trace.writestr(name, "\n".join(json.dumps(changed(one, hide)) for one in documents[name]))
            else:
                trace.writestr(name, vault.hide(texts[name]) if name in texts else data)
    return packed.getvalue()


def _text(data: bytes) -> str | None:
    try:
        return data.decode()
    except ValueError:
        return None


def _documents(name: str, text: str) -> list[Any] | None:
    try:
        return [json.loads(line) for line in (text.split("\n") if name.endswith(_JSON_LINES) else [text]) if line]
    except (ValueError, RecursionError):
        return None


def _named_values(value: Any, key: str = "") -> Iterator[dict[str, Any]]:
    """Headers, cookies and form fields are pairs of `name` and `value`."""
    if isinstance(value, list):
        for item in value:
            yield from _named_values(item, key)
    elif isinstance(value, dict) and isinstance(value.get("name"), str) and isinstance(value.get("value"), str):
        is_a_token = key == "cookies" and len(value["value"]) >= SHORTEST_TOKEN
        yield {"cookie" if is_a_token else value["name"]: value["value"]}
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _named_values(item, name)
