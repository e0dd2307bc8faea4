import asyncio

from handrail.notify.answers.prompts import Prompts
from handrail.notify.database import Database
from tests.loops import SleeplessLoop


def test_a_click_that_no_host_takes_is_withdrawn_before_lark_gives_up(tmp_path):
    slept = 0

    class Loop(SleeplessLoop):
        def skip(self, seconds):
            nonlocal slept
            slept += seconds

    async def click():
        database = Database(tmp_path, lambda: slept)
        prompts = Prompts(database, "host")
        reply = await prompts.pass_on(await prompts.token_for("request"), {"do": "approve"}, asyncio.Event())
        left = await database.run("SELECT * FROM clicks")
        await database.close()
        return reply, left

    with asyncio.Runner(loop_factory=Loop) as runner:
        assert runner.run(click()) == (None, [])
    assert 2 < slept < 3
