"""Keeping a call waiting while somebody can answer: at the host's own prompt, or anywhere else."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from handrail.core.errors import UserError
from handrail.core.requests.model import Request
from handrail.core.requests.store import RequestStore
from handrail.core.support.tasks import Background

if TYPE_CHECKING:  # `handrail run` loads this module, and no feature.
    from handrail.core.host import Answer

TERMINAL = "HANDRAIL_TERMINAL"
"""Set in the environment of a host whose launcher puts requests to a person at its terminal."""

_POLL_SECONDS = 0.1


async def hold(
    store: RequestStore,
    request: Request,
    seconds: float,
    prompt: Callable[[], Awaitable["Answer"]] | None,
    *,
    is_attended: bool,
) -> None:
    """Returns once the request is no longer open, the time is up, or it turns out that nobody is there."""

    async def at_the_prompt(ask: Callable[[], Awaitable["Answer"]]) -> None:
        if (answer := await ask()) != "unavailable":
            with suppress(UserError):  # Another answer was first.
                await store.answer(request.code, "once" if answer == "approved" else "deny", "dsh")
        elif is_attended:
            await asyncio.Event().wait()

    await race(store, request, at_the_prompt(prompt) if prompt else asyncio.Event().wait(), seconds)


async def race(
    store: RequestStore, request: Request, asking: Coroutine[Any, Any, object], seconds: float | None = None
) -> None:
    """Ask in one place, and withdraw the question if the request is answered in another."""

    async def elsewhere() -> None:
        while (await store.get(request.code)).state == "open":  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    racing = Background()
    racing.start(asking)
    racing.start(elsewhere())
    try:
        done, _ = await asyncio.wait(racing, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await racing.finish(0)
