"""Branches and loops: every way that can be taken is followed, and the states merge where the ways meet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.effects.bash.conditions import is_guesswork
from handrail.effects.bash.expansion import expand, expand_pattern, expand_text
from handrail.effects.bash.patterns import matches
from handrail.effects.bash.shell import Loop, Shell
from handrail.effects.bash.state import Outcome, State, merge
from handrail.effects.bash.syntax import Arm, Block, Case, Chain, For, If, Node, Not, While, Word
from handrail.effects.values import Entries, Lines, Unknown, Value, options, pattern

# A long loop is followed round by round within these bounds, and then once more for all the rounds that are left.
_MOST_ROUNDS = 32
_MOST_DOUBTFUL_ROUNDS = 2
_SHARE_OF_STEPS = 0.15
_LONG_RANGE = re.compile(r"\{\d{1,3}\.\.[1-9]\d{4,}\}")


def run_block(shell: Shell, block: Block) -> Outcome:
    outcome = shell.result()
    for statement in block.statements:
        outcome = shell.run(statement, outcome.state)
    return outcome


def run_not(shell: Shell, node: Not) -> Outcome:
    ok, failed = _condition(shell, node.body, shell.state)
    return Outcome(failed, ok)


def run_chain(shell: Shell, chain: Chain) -> Outcome:
    ok, failed = _condition(shell, chain.first, shell.state)
    for position, (operator, node) in enumerate(chain.rest, 1):
        start = ok if operator == "&&" else failed
        then = shell.run(node, start) if position == len(chain.rest) else _condition(shell, node, start)
        ok, failed = (then.ok, merge(failed, then.failed)) if operator == "&&" else (merge(ok, then.ok), then.failed)
    return Outcome(ok, failed)


def run_if(shell: Shell, node: If) -> Outcome:
    outcomes = []
    untaken: State | None = shell.state
    for condition, body in node.branches:
        taken, untaken = _condition(shell, condition, untaken)
        outcomes.append(shell.run(body, taken))
    return Outcome.any([*outcomes, shell.run(node.otherwise, untaken)])


def run_case(shell: Shell, node: Case) -> Outcome:
    subjects = list(options(expand_text(shell, node.subject)))
    if is_guesswork(shell, [node.subject]):
        subjects.append(Unknown(node.subject.source))
    untaken: State | None = shell.state
    falling = None
    outcomes = []
    for arm in node.arms:
        taken = None
        if untaken and subjects:
            shell.state = untaken
            results = _arm_matches(shell, arm, subjects)
            taken = untaken if any(result is not False for result in results) else None
            if arm.ending != ";;&":
                subjects = [subject for subject, result in zip(subjects, results, strict=True) if not result]
        outcome = shell.run(arm.body, merge(taken, falling))
        falling = outcome.state if arm.ending == ";&" else None
        if arm.ending == ";;&":
            untaken = merge(untaken, outcome.state)
        elif arm.ending == ";;":
            outcomes.append(outcome)
    return Outcome.any([*outcomes, Outcome(falling), Outcome(untaken if subjects else None)])


def run_for(shell: Shell, node: For) -> Outcome:
    values = [value for word in node.words for value in _items(shell, word)]
    loop = Loop(left=shell.state if all(map(_is_any_number, values)) else None)
    state: State | None = shell.state
    shell.loops.append(loop)
    rest = values[::-1]
    while state and rest:
        if len(rest) > _MOST_DOUBTFUL_ROUNDS and _is_running_long(shell):
            rest = [_any_of(rest)]
        value, mark = rest.pop(), len(shell.process.trace.effects)
        entered = state.set(node.name, value)
        with shell.process.for_each([value]):
            state = _round(shell, loop, node.body, entered)
        if state and _is_any_number(value) and not state.is_like(entered):
            with _without_repeats(shell, mark):
                state = _round(shell, loop, node.body, state.widen(entered))
    shell.loops.pop()
    end = merge(state, loop.left)
    return Outcome(end, end)


def _items(shell: Shell, word: Word) -> list[Value]:
    return [Unknown(word.source, "[0-9]*")] if _LONG_RANGE.fullmatch(word.source) else expand(shell, word)


def run_while(shell: Shell, node: While) -> Outcome:
    loop, stdin = Loop(), shell.stdin
    shell.loops.append(loop)
    state: State | None = shell.state
    rounds = doubtful_rounds = 0
    while state:
        position, mark = stdin.position, len(shell.process.trace.effects)
        entered, ended = _condition(shell, node.condition, state)
        loop.left = merge(loop.left, ended)
        with shell.process.for_each((stdin.lines or [])[position : stdin.position]):
            after = _round(shell, loop, node.body, entered, node.step)
        if not (entered and after):
            break
        if read := (stdin.lines or [])[position : stdin.position]:
            if any(map(_is_any_number, read)) and not after.is_like(entered):
                with _without_repeats(shell, mark):
                    after = _round(shell, loop, node.body, after.widen(entered), node.step)
            if stdin.lines and stdin.lines[stdin.position + 1 : stdin.position + 2] and _is_running_long(shell):
                stdin.lines, stdin.position = [_any_of(stdin.lines[stdin.position :])], 0
        elif after.is_like(state):
            # The loop may also end for a reason that is out of sight, so what follows it is always followed.
            loop.left = merge(loop.left, after) if ended or not loop.left else loop.left
            break
        else:
            rounds, doubtful_rounds = rounds + 1, doubtful_rounds + bool(ended)
            if rounds >= _MOST_ROUNDS or doubtful_rounds >= _MOST_DOUBTFUL_ROUNDS or _is_running_long(shell):
                with _without_repeats(shell, mark):
                    entered, ended = _condition(shell, node.condition, after.widen(state))
                    after = _round(shell, loop, node.body, entered, node.step)
                loop.left = merge(merge(loop.left, ended), after)
                break
        state = after
    shell.loops.pop()
    return Outcome(loop.left, loop.left)


def _is_any_number(value: Value) -> bool:
    """Whether the value may stand for none or many, so that a counter in the loop cannot be trusted."""
    return isinstance(value, Unknown | Entries)


@contextmanager
def _without_repeats(shell: Shell, mark: int) -> Iterator[None]:
    """Keep only those effects of an extra round that the round since `mark` did not have."""
    effects = shell.process.trace.effects
    end = len(effects)
    yield
    seen = set(effects[mark:end])
    effects[end:] = [effect for effect in effects[end:] if effect not in seen]


def _is_running_long(shell: Shell) -> bool:
    trace = shell.process.trace
    return trace.steps > trace.most_steps * _SHARE_OF_STEPS


def _condition(shell: Shell, node: Node, state: State | None) -> Outcome:
    shell.tested += 1
    outcome = shell.run(node, state)
    shell.tested -= 1
    return outcome


def _round(shell: Shell, loop: Loop, body: Node, state: State | None, step: Node | None = None) -> State | None:
    loop.continued = None
    state = merge(shell.run(body, state).state, loop.continued)
    return shell.run(step, state).state if step else state


def _arm_matches(shell: Shell, arm: Arm, subjects: list[Value]) -> list[bool | None]:
    shell.process.spend(len(arm.patterns) // 4)
    patterns = [expand_pattern(shell, word) for word in arm.patterns]
    results: list[bool | None] = []
    for subject in subjects:
        found = [
            matches(subject, pattern) if isinstance(subject, str) and pattern is not None else None
            for pattern in patterns
        ]
        results.append(True if True in found or "*" in patterns else None if None in found else False)
    return results


def _any_of(values: Lines) -> Value:
    """One value that stands for them all, and keeps the folder that they share."""
    patterns = [pattern(value) for value in values]
    folder = patterns[0].rpartition("/")[0]
    while folder and not all(path.startswith(folder + "/") for path in patterns):
        folder = folder.rpartition("/")[0]
    below = [path[len(folder) + 1 :] for path in patterns]
    if not folder or any(".." in rest for rest in below):
        return Unknown("...")
    return Unknown(f"{folder}/...", f"{folder}/*/*" if any("/" in rest for rest in below) else f"{folder}/*")
