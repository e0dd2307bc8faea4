"""`handrail run`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from handrail.cli.preflight import checked_home
from handrail.cli.terminal import DshHome, complain, confirm, prompt, say
from handrail.core.checks import SET_KEY
from handrail.core.errors import UserError
from handrail.core.language import Text

T = TypeVar("T")

_EMPTY = Text('Give a task, as in: handrail run "run the tests"', '请给出任务，例如：handrail run "运行测试"')
_ALLOW = Text("{call}\n{reason}\nAllow it once?", "{call}\n{reason}\n允许一次吗？")
_APPROVE = Text("{plan}\n\nApprove this plan?", "{plan}\n\n批准这个计划吗？")
_NO_KEY = Text("the model needs a key: {fix}.", "模型需要密钥：请{fix}。")
_ENDED = Text("the turn ended early ({end}). {error}", "本轮提前结束（{end}）。{error}")


def run(task: Annotated[str, typer.Argument(help="A prompt or a /command.")], dsh_home: DshHome = None) -> None:
    """Run one task in the current folder with no web page, and print the answer."""
    if not task.strip():
        raise UserError(_EMPTY)
    import asyncio

    raise typer.Exit(asyncio.run(_run(task.strip(), checked_home(dsh_home))))


async def _run(task: str, home: Path) -> int:
    import asyncio
    import threading
    from concurrent.futures import Future

    from handrail.dsh.driver import drive
    from handrail.dsh.launch import Launch
    from handrail.dsh.rpc import RpcError

    one_at_a_time = asyncio.Lock()

    async def at_the_terminal(ask: Callable[[], T]) -> T:
        async with one_at_a_time:
            answer: Future[T] = Future()
            answer.set_running_or_notify_cancel()
            # Not the executor: Python would wait at exit for the line that nobody is going to type.
            threading.Thread(target=lambda: answer.set_result(ask()), daemon=True).start()
            return await asyncio.wrap_future(answer)

    async def approve(call: str, reason: str) -> bool | None:
        return await at_the_terminal(lambda: confirm(_ALLOW.format(call=call[:2000], reason=reason)))

    async def answer(question: str, plan: str) -> str | bool | None:
        if not plan:
            return await at_the_terminal(lambda: prompt(Text.plain(question)))
        is_approved = await at_the_terminal(lambda: confirm(_APPROVE.format(plan=plan)))
        return "cancel" if is_approved is False else is_approved

    try:
        async with drive(Launch(home, "headless"), approve, answerer=answer) as host:
            reply = await host.say(await host.open(Path.cwd()), task)
            if reply.text:  # The host takes a while to stop.
                say(reply.text)
    except RpcError as error:
        complain(Text.plain(str(error)))
        return 1
    if reply.end == "refused":
        raise UserError(Text.plain(reply.error))
    if "no API key" in reply.error and "DEEPSEEK_API_KEY" in reply.error:
        complain(_NO_KEY.format(fix=SET_KEY))
    elif reply.end != "completed":
        complain(_ENDED.format(end=reply.end, error=reply.error))
    return 0 if reply.end == "completed" else 1
