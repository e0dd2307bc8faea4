"""Random turns through the real host and gate, undone with `/guard undo`."""

import os
import sys
import threading
from collections import Counter
from contextlib import closing

from handrail.rehearsal import Call
from tests.guard.checkpoints.episodes import TURNS_IN_AN_EPISODE, Episode, quietly
from tests.host.harness import rule_of
from tests.host.test_undo import HIDDEN
from tests.waiting import eventually


class HostEpisode(Episode):
    prelude = ""

    def __init__(self, dsh, seed):
        super().__init__(dsh.user_home / f"episode {seed}", seed, store=dsh.home / "agent-guard/checkpoints")
        (self.rig.root / "tool.py").write_text(HIDDEN)
        self.chat = dsh.chat(self.rig.folder, full_access=True)

    def call(self):
        command = self.command(is_seen=(is_seen := self.chance.random() < 0.7))
        self.story.append(f"agent{'' if is_seen else ', unseen'}: {command}")
        hidden = f"import os; os.system({quietly(command)!r})".encode().hex()
        return Call.bash(command if is_seen else f"echo {hidden} | {sys.executable} -IS ../tool.py")

    def until_turns(self, holds):
        def open_turns():
            if not self.rig.cli._store.has(self.rig.workspace):
                return None
            with closing(self.rig.cli._archive(self.rig.workspace)) as archive:
                return archive.ledger.open_turns()

        eventually(open_turns, lambda turns: turns is not None and holds(turns))

    def work(self):
        own, killer = {}, threading.Timer(self.chance.uniform(0, 0.05), self.chat.dsh.sidecar.kill)

        def after(act, call):
            def step():
                self.until_turns(lambda turns: turns and not turns[0].activity)
                self.rig.next_tick()
                act()
                return call

            return step

        if self.chance.random() < 0.03:
            self.story.append("the sidecar is killed")
            self.chat.turn(after(killer.start, self.call()), lambda: killer.join() or "Done.")
            self.seen["killed while keeping"] += 1
            return own
        calls = [self.call() for _ in range(self.chance.randint(1, 3))]
        steps = [after(lambda: self.save(own), call) if self.chance.random() < 0.2 else call for call in calls]
        self.seen.update("stopped" if rule_of(result) else "ran" for result in self.chat.turn(*steps).results)
        self.until_turns(lambda turns: not turns)
        self.rig.next_tick()
        return own

    def go_back(self, checkpoint):
        self.story.append(self.chat.command(f"/guard undo {checkpoint} --yes"))


def test_nothing_is_lost_and_every_undo_can_be_undone(dsh, configure, size):
    seen, first, turns = Counter(), int(os.environ.get("FIRST_SEED", "0")), size(10, 2000)
    for seed in range(first, first + max(1, turns // TURNS_IN_AN_EPISODE)):
        episode = HostEpisode(dsh, seed)
        configure({"checkpoints": {"maxFileBytes": episode.limit, "keepTurns": 5}})
        seen += episode.play(min(turns, TURNS_IN_AN_EPISODE))
        print(seed, seen)
    assert seen["turns"] == turns
    assert seen["undone"] > turns / 3
    assert min(seen["killed while keeping"], seen["killed while undoing"]) >= size(0, 10)
