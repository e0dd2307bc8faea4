"""One small run, driven through the engine with no host."""

import asyncio
import json
from contextlib import suppress

from handrail.core.language import Text
from handrail.core.modes import Completion
from handrail.rehearsal.model import agreeing
from handrail.rehearsal.testing import case, claim, planned
from handrail.testing.engine.arguments import Bind, Define, GiveUp, Read
from handrail.testing.engine.run import Run, Submission
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Failed, Refused
from handrail.testing.plan.batch import Batch, Case
from handrail.testing.plan.model import Plan
from handrail.testing.settings import RunSettings
from handrail.testing.store.quarantine import RunRegistry

MOVES = {
    "define": lambda worker: worker.define(Define(step=worker.active.step.id, kind="api")),
    "bind": lambda worker: worker.bind(Bind(check=1, actual="r.status")),
    "get": lambda worker: worker.capture(Read(output="r", kind="http", why="Get", request={"url": "/item"})),
    "miss": lambda worker: worker.capture(Read(output="r", kind="http", why="Get", request={"url": "/missing"})),
    "finish": lambda worker: worker.finish_step(),
    "give up": lambda worker: worker.give_up(GiveUp(reason="No")),
    "stop": lambda worker: worker.cut_short("CANCELLED", Text.plain("Stopped")),
}
WELL = ["define", "bind", "get", "finish", "define", "get", "finish"]


async def agree(guidance, prompt, most_tokens):
    """As the second reader."""
    return Completion(agreeing(json.loads(prompt)), "scripted", 1, 1)


def drive(folder, site, moves):
    batch = Batch(cases=[Case(text=f"Get {site.origin}/item. The status is 200")])
    run = Run(Submission("/test", batch, folder), {}, "en", RunSettings(), RunRegistry(folder / "home"))
    plan = Plan(plans=[case("c1", planned("Get", claim("The status is 200", 200)), cleanup=[planned("Tidy")])])
    run.freeze(run.draft(run.accept(plan)), "announced")

    async def go():
        worker = Worker(run, agree)
        worker.begin()
        for move in moves:
            with suppress(Refused, Failed):
                await MOVES[move](worker)
        await worker.close()

    asyncio.run(go())
    return run
