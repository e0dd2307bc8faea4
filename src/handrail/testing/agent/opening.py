"""What Handrail does for a model, so that it need not spend a request on it."""

from typing import Literal

from handrail.testing.engine.arguments import Action, Define
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Failed, Refused
from handrail.testing.plan.batch import fill

_OPEN = {"en": "Open the page", "zh": "打开页面"}
_CLOSE = {"en": "Close the drop-down", "zh": "收起下拉框"}


async def define_if_needed(worker: Worker, kind: Literal["browser", "api"]) -> None:
    """A step that keeps to the task's own sites is defined by its first call."""
    step = worker.active.step
    if step.kind is None:
        await worker.define(Define(step=step.id, kind=kind))


async def act(worker: Worker, action: Action) -> None:
    """An open drop-down that is in the way is closed first, in a move of its own."""
    if session := worker.browser_session:
        action = await session.aim.action(action)
        if await session.aim.is_under_a_list(action):
            await worker.act(Action(action="key", key="Escape", description=_CLOSE[worker.run.results.language]))
    await worker.act(action)


async def first_page(worker: Worker) -> str:
    """The page at which the plan has an instance start, if it has just begun or signed in."""
    instance_run = worker.instance_run
    if not instance_run or not instance_run.current or instance_run.recording or instance_run.step.phase == "cleanup":
        return ""
    instance, run = instance_run.instance, worker.run
    is_at_the_start = instance_run.has_only_signed_in and not instance_run.step.calls
    if not is_at_the_start or not (url := fill(run.plan_of(instance).opens, instance.params)):
        return ""
    try:
        await define_if_needed(worker, "browser")
        await worker.act(Action(action="navigate", url=url, description=_OPEN[run.results.language]))
    except (Failed, Refused) as error:
        return run.vault.hide(f"\n{url} could not be opened: {error}")
    assert worker.browser_session
    return f"\nHandrail has opened {run.vault.hide(url)}.\n{await worker.browser_session.news()}"
