"""Following every branch that can run, and merging what they leave behind."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from handrail.effects.journal import Changes, Journal, Table, meet
from handrail.effects.process import Process
from handrail.effects.scripting.listings import Filters, Listed, Test, narrow, vague
from handrail.effects.scripting.objects import ABSENT, ANYTHING, Choice, Items, Object, merge, text, truth
from handrail.effects.values import either

Arm = Callable[[], Object]

PATIENCE = 20_000
"""Nodes evaluated before loops stop being unrolled and functions without effects stop being followed again."""
_MOST_FILTERS = 16


class Flow:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.environment: Table = process.env
        self.steps = 0
        self.left = False
        """A jump is under way, so the statements that follow do not run."""
        self.filters: Filters = ()
        self._listing: object = None
        """The listing that the innermost loop goes through."""
        self._journal = Journal()
        self._jumped: list[Changes] = []
        """What the branches that jumped away had changed. It counts again where they land."""

    @property
    def certain(self) -> bool:
        return not self._journal.branches

    def store(self, table: Table, key: str, value: Object) -> None:
        self._journal.store(table, key, text(value) if table is self.environment else value)

    def narrowed(self, thing: Object) -> Object:
        if isinstance(thing, Choice):
            return merge(map(self.narrowed, thing.options))
        return narrow(thing, self.filters) if isinstance(thing, Listed) else thing

    def test(self, condition: Object) -> Test:
        return condition if isinstance(condition, Test) else vague(self._listing)

    def assume(self, filters: Filters) -> None:
        if len(self.filters) > _MOST_FILTERS:
            filters = tuple(blurred for test in filters for blurred in vague(test.listing).passed)
        self.filters = tuple(dict.fromkeys(self.filters + filters))

    def under(self, filters: Filters, arm: Arm) -> Object:
        self.filters = filters
        return arm()

    def decide(self, cases: Iterable[tuple[Arm, Arm]], otherwise: Arm) -> Object:
        """Follow an `if`, `elif`, `else` chain."""
        before = self.filters
        arms: list[Arm] = []
        for condition, body in cases:
            outcome = condition()
            known = truth(outcome)
            if known:
                otherwise = body
                break
            if known is None:
                arms.append(partial(self.under, self.filters + self.test(outcome).passed, body))
                self.assume(self.test(outcome).failed)
        arms.append(partial(self.under, self.filters, otherwise))
        self.filters = before
        return self.branch(arms)

    def maybe(self, arm: Arm) -> None:
        self.branch([arm, lambda: None])

    def branch(self, arms: Sequence[Arm]) -> Object:
        """Follow each arm from the present state. The result is that of any arm that reaches its end."""
        if len(arms) == 1:
            return arms[0]()
        cwd, filters = self.process.cwd, self.filters
        ends = []
        for arm in arms:
            self._journal.begin()
            result = arm()
            changes = self._journal.undo()
            if self.left:
                self._jumped.append(changes)
            else:
                ends.append((result, changes, self.process.cwd, self.filters))
            self.process.cwd, self.filters, self.left = cwd, filters, False
        if not ends:
            self.left = True
            return None
        results, changed, cwds, assumed = zip(*ends, strict=True)
        self._meet(changed)
        self.process.cwd = either(cwds)
        self.filters = assumed[0] if len(ends) == 1 else filters
        return merge(results)

    def land(self, arm: Arm) -> bool:
        """Follow a function body, a loop round or a `try` body, where jumps end. True if it always jumps."""
        outer = self._jumped, self.filters
        self._jumped = []
        arm()
        jumped, left = self._jumped, self.left
        (self._jumped, self.filters), self.left = outer, False
        if jumped:
            self._meet([{}, *jumped])
        return left

    def each(self, rounds: Items, visit: Callable[[Object], Object]) -> None:
        """Go through the items one by one while that is cheap, and through the rest in one round."""
        items = list(rounds.items) if rounds.exact else list(dict.fromkeys(rounds.items))
        outer = self._listing
        for position, next_item in enumerate(items):
            hurry = self.steps > PATIENCE
            item = _blend(items[position:]) if hurry else next_item
            self.steps += 1
            self._listing = item.listing if isinstance(item, Listed) else outer
            one_round = partial(self.land, partial(visit, item))
            if rounds.exact:
                one_round()
            else:
                self.maybe(one_round)
            if hurry:
                break
        self._listing = outer

    def _meet(self, branches: Sequence[Changes]) -> None:
        for table, key, values in meet(branches):
            # Like `None`, `undefined` is what a variable holds until it is given a path.
            self.store(table, key, merge(None if value is ABSENT else value for value in values))


def _blend(items: Sequence[Object]) -> Object:
    return merge(items) if len(items) <= 64 else ANYTHING
