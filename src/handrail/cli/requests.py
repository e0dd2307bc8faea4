"""`handrail requests`."""

import os
import sys
import time
from pathlib import Path

import click

from handrail.cli.options import flag, with_dsh_home
from handrail.cli.preflight import checked_home
from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import find_dsh_home

_USAGE = Text(
    "Usage: handrail requests [allow CODE [--conversation] | deny CODE | withdraw CODE]",
    "用法：handrail requests [allow 代码 [--conversation] | deny 代码 | withdraw 代码]",
)
_NOT_THE_AGENT = Text(
    "This shell belongs to an agent, and only the person can answer a request.",
    "这个 shell 属于代理，而只有用户本人可以答复请求。",
)


@click.command()
@click.argument("action", required=False, type=click.Choice(["allow", "deny", "withdraw"]), help="None lists them.")
@click.argument("code", required=False, help="The request's code.")
@flag("--conversation", help="Allow its rules and targets for the rest of its conversation.")
@with_dsh_home
def requests(*, action: str | None, code: str | None, conversation: bool, dsh_home: Path | None) -> None:
    """List the calls that wait for you, or answer one."""
    if bool(action) != bool(code) or (conversation and action != "allow"):
        raise UserError(_USAGE)
    if action and os.environ.get("DSH_SESSION_ID"):
        raise UserError(_NOT_THE_AGENT)
    import asyncio

    sys.exit(asyncio.run(_serve(find_dsh_home(dsh_home), action, code or "", for_conversation=conversation)))


async def _serve(home: Path, action: str | None, code: str, *, for_conversation: bool) -> int:
    from contextlib import AsyncExitStack

    from handrail.cli.run import converse
    from handrail.core.requests import words
    from handrail.core.requests.store import RequestStore
    from handrail.core.support.processes import is_alive

    async with AsyncExitStack() as stack:
        stack.push_async_callback((store := RequestStore(home, time.time)).close)
        if action is None:
            say(words.listing(await store.in_force()))
        elif action == "withdraw":
            say((await store.withdraw(code)).outcome)
        elif action == "deny":
            say(words.receipt(await store.answer(code, "deny", "terminal")))
        else:
            request = await store.get(code)
            if request.state == "open" and not is_alive(request.keeper):  # Its host has gone, so it needs another.
                line = f"/guard allow {request.code}{' --conversation' if for_conversation else ''}"
                if (status := await converse(line, checked_home(home), request.session.conversation)) is not None:
                    return status
            say(words.receipt(await store.answer(code, "conversation" if for_conversation else "once", "terminal")))
    return 0
