"""Who answers: a service that speaks TypeSafe's protocol, or the conversation's own model. One request each time."""

import asyncio
import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import RootModel

from handrail.core.calls import Session
from handrail.core.host import Host
from handrail.decide.failures import Unanswered
from handrail.decide.questions import Question
from handrail.decide.settings import BackendName, DecideSettings

if TYPE_CHECKING:
    from typesafe_sdk import AsyncTypeSafeClient

KEY_NAMES = {"typesafe": "TYPESAFE_API_KEY", "openrouter": "OPENROUTER_API_KEY", "local": "JEV_LOCAL_API_KEY"}

State = str | dict[str, Any]

_TYPESAFE = "https://api.typesafe.ai"
_RETRIED = (408, 409, 425, 429, *range(500, 600))
_MOST_TOKENS = 700
_NO_LIMIT = 3600


@dataclass(frozen=True, slots=True)
class Backend:
    name: BackendName
    model: str = ""
    url: str = ""
    key: str = field(default="", repr=False)


class Backends:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._clients: dict[BackendName, tuple[Backend, AsyncTypeSafeClient]] = {}
        self._connecting = asyncio.Lock()

    async def choose(self, settings: DecideSettings) -> Backend:
        """With the key as it is now."""
        for name in settings.backends:
            if name == "model":
                return Backend(name)
            key = (await self._host.secret(KEY_NAMES[name]) or "").strip()
            if name == "local":
                return Backend(name, settings.model, settings.local_url, key or "none")
            if key and name == "openrouter":
                # The SDK appends TypeSafe's path, which a fragment keeps from being sent.
                return Backend(name, settings.openrouter_model, f"{settings.openrouter_url}#", key)
            if key:
                url = settings.base_url or await self._host.conversations.variable("TYPESAFE_BASE_URL") or ""
                return Backend(name, settings.model, url.strip() or _TYPESAFE, key)
        raise Unanswered("no-key")

    async def connect(self, backend: Backend) -> None:
        if backend.name == "model":
            return
        async with self._connecting:
            old = self._clients.get(backend.name)
            if not old or old[0] != backend:
                self._clients[backend.name] = backend, await asyncio.to_thread(_client, backend)
                if old:
                    await old[1].aclose()

    async def send(self, backend: Backend, session: Session, question: Question, state: State) -> Any:
        """The response's body, unchecked. `connect` comes first."""
        if backend.name == "model":
            return await self._ask_model(session, question, state)
        connected, client = self._clients[backend.name]
        if connected != backend:
            raise Unanswered("changed")
        return await _ask_service(client, question, state)

    async def close(self) -> None:
        for _, client in self._clients.values():
            await client.aclose()

    async def _ask_model(self, session: Session, question: Question, state: State) -> Any:
        system = Path(__file__).with_name("stand_in.md").read_text(encoding="utf-8")
        prompt = json.dumps({"state": state, "questions": {question.channel: question.body}}, ensure_ascii=False)
        reply = await self._host.conversations.complete(session, system, prompt, _MOST_TOKENS)
        if reply is None:
            raise Unanswered("refused")
        try:
            text = reply.text.strip().removeprefix("```json").strip("`")
            answers = json.loads(text, object_pairs_hook=_without_duplicates)["answers"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise Unanswered("bad-answer") from None
        usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        return {"model": reply.model, "answers": answers, "usage": usage}


def _client(backend: Backend) -> "AsyncTypeSafeClient":
    from httpx2 import InvalidURL, Request
    from typesafe_sdk import AsyncTypeSafeClient, RetryPolicy, TypeSafeError

    from handrail.core.support.http import http_client

    logging.getLogger("typesafe_sdk").disabled = True  # TYPESAFE_LOG_LEVEL would have it log the bodies.
    try:
        Request("POST", backend.url)
        return AsyncTypeSafeClient(
            api_key=backend.key,
            base_url=backend.url,
            model=backend.model,
            retry=RetryPolicy(max_retries=0),
            timeout=_NO_LIMIT,
            http_client=http_client(),
            compression=False,
        )
    except InvalidURL:
        raise Unanswered("network") from None
    except TypeSafeError:
        raise Unanswered("bad-key") from None
    except (ImportError, ValueError):  # The HTTP library sets up every proxy that the environment names.
        raise Unanswered("proxy") from None


async def _ask_service(client: "AsyncTypeSafeClient", question: Question, state: State) -> Any:
    from typesafe_sdk import TypeSafeAPIError, TypeSafeError, TypeSafeRateLimitError

    questions: Any = {question.channel: dict(question.body)}
    try:
        return (await client.system_one(state, questions, response_model=RootModel[Any])).root
    except TypeSafeAPIError as error:
        status, wait_ms = error.status, TypeSafeRateLimitError(error.status, None, error.headers).retry_after_ms
        raise Unanswered(
            "bad-answer" if status < 300 else "bad-key" if status == 401 else "refused",
            may_retry=status in _RETRIED,
            wait=None if wait_ms is None else wait_ms / 1000,
            pause=status in (429, 503),
        ) from None
    except TypeSafeError:
        raise Unanswered("network", may_retry=True) from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return members
