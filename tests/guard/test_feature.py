import asyncio
from types import SimpleNamespace

from handrail.core.events import Events, TurnEnded, TurnStarted
from handrail.core.feature import Handler, declared
from handrail.effects import Analyser
from handrail.guard.feature import Guard


def test_later_features_hear_the_edges_of_a_turn_before_the_events_that_follow(own_world):
    session, heard = own_world.call("bash", "").session, []
    sent = [TurnStarted(session, 1), "running", TurnEnded(session, turn=1, kind="completed"), "idle"]

    async def hear(event):
        heard.append(event)

    async def publish_as_the_host_does():
        events, places = Events(), own_world.places
        guard = Guard(places, Analyser(places), SimpleNamespace(pid=1, version=None), events, None)
        for handler in declared([guard], Handler):
            events.subscribe(handler.event, handler.run)
        for kind in {type(event) for event in sent}:
            events.subscribe(kind, hear)
        await asyncio.gather(*map(events.publish, sent))
        await guard.close()

    asyncio.run(publish_as_the_host_does())
    assert heard == sent
