"""Finding an element that has moved. The model names the element, and can change nothing else."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.testing.engine.arguments import Action, Read, Target
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Failed, Missed, Refused
from handrail.testing.replay.recordings import Move, line_of, parsed
from handrail.testing.store.results import Repair
from handrail.testing.tracing import states_status, states_text

if TYPE_CHECKING:
    from handrail.core.modes import Completion
    from handrail.testing.browser.session import BrowserSession

Ask = Callable[[str, str, int], Awaitable["Completion | None"]]
"""Given the guidance, the prompt and the most tokens: the model's answer, or None if there is none."""

_ATTEMPTS = 2
_MOST_TOKENS = 300
_ROLELESS = ("", "generic", "paragraph", "strong", "emphasis", "code")


class Repairer:
    def __init__(self, worker: Worker, ask: Ask | None) -> None:
        self._worker, self._run, self._ask = worker, worker.run, ask
        self._repairs: dict[tuple[int, str], tuple[Move, str]] = {}
        """By the recorded move and its filled-in target, so that a thousand rows need one answer."""

    async def known(self, recorded: Move, move: Move, position: int) -> Move:
        """What has repaired this move before, if it is needed again."""
        if not (self._repairs and (session := self._worker.browser_session)):
            return {}
        repair, problem = self._repairs.get(_identity(recorded, move), ({}, ""))
        for key, target in repair.items():
            if await session.finder.is_there(Target(**move[key])) or not await session.finder.is_there(
                Target(**target)
            ):
                return {}
        return self._noted(move, position, repair, problem) if repair else {}

    async def repair(self, recorded: Move, move: Move, position: int, miss: Missed) -> Move:
        """The move's new target. Nothing of the move has been sent."""
        session, old = self._worker.browser_session, parsed(move)
        key = "to" if move.get("to") and miss.target == Target(**move["to"]) else "target"
        if key not in move or not session or not isinstance(old, Action | Read):
            raise miss
        problem = f"{line_of(move[key])}: {miss}"
        if not self._ask:
            raise Failed(f"{problem} Strict replay repairs nothing.")
        lost = Target(**move[key])
        if obstacle := await self._obstacle(session, old, lost):
            raise Failed(f"{problem} It is not repaired, since {obstacle}.")
        if repair := await self.known(recorded, move, position):  # The page had not drawn it at the first look.
            return repair
        step = self._worker.active.step
        prompt = (
            f"Step: {step.text}\nMove: {line_of(move)}\nIts `{key}` failed: {miss}\n\n{await session.look_at_all()}"
        )
        for _ in range(_ATTEMPTS):
            try:
                new = await session.action_recorder.stable_selector(await self._proposal(prompt, problem), old)
                target = await _anchored(session, new.target, lost.beside)
                self._require_alike(old, lost, move.get("was", ""), target, new.role)
            except (Refused, Missed) as error:
                refusal = str(error)
                prompt += f"\n\nYour answer was refused: {refusal}"
                continue
            repair = {key: target.model_dump(exclude_defaults=True)}
            self._repairs[_identity(recorded, move)] = repair, problem
            return self._noted(move, position, repair, problem)
        raise Failed(f"{problem} The model's repair was refused: {refusal}")

    async def _obstacle(self, session: "BrowserSession", move: Action | Read, target: Target) -> str | None:
        status = max(session.tabs.status, session.tabs.server_error)
        if status >= 400 and not states_status(self._worker.active.words, status):
            return f"the page or its data came with the status {status}"
        if isinstance(move, Read) and move.kind in ("visible", "count"):
            return "whether it is there is what the check is about"
        return "the element is there twice" if await session.finder.has_twins(target) else None

    async def _proposal(self, prompt: str, problem: str) -> Target:
        assert self._ask
        guidance = Path(__file__).with_name("repair.md").read_text(encoding="utf-8")
        self._run.record("model.asked")
        if not (answer := await self._ask(guidance, self._run.vault.hide(prompt), _MOST_TOKENS)):
            raise Failed(f"{problem} No model could be asked to repair it.")
        self._run.count_tokens(answer.input_tokens, answer.output_tokens)
        with suppress(ValueError, RecursionError):
            proposal = json.loads(re.sub(r"^[^{]*|[^}]*$", "", answer.text[:2000]))
            if "gone" in proposal:
                raise Failed(f"{problem} The model could not find it either: {proposal['gone']}")
            return Target.model_validate(proposal)
        raise Refused("It must be a target, as JSON.")

    def _require_alike(self, move: Action | Read, old: Target, was: str, new: Target, role: str) -> None:
        """Another element may well show the expected value, or take a click."""
        if new.ref is not None or isinstance(new.within, int):
            raise Refused("That element could not be found again in a later run.")
        is_anchored = bool(old.beside) and new.beside == old.beside  # As when a table has become a list.
        if isinstance(move, Read) and was not in _ROLELESS and role != was and not is_anchored:
            raise Refused(f"The value was read from a {was}, and that is no {was}.")
        words, said = self._worker.active.words.casefold(), {(new.name or new.text).casefold(), new.beside.casefold()}
        for name in (old.name or old.text, old.beside):
            if name and states_text(words, name.casefold()) and name.casefold() not in said:
                raise Refused(f"The task speaks of {name!r}, and that element is not it.")

    def _noted(self, move: Move, position: int, repair: Move, problem: str) -> Move:
        instance_run = self._worker.active
        instance_run.repaired[instance_run.step.id, position] = repair
        diff = "\n".join(
            f"{sign} {key}: {line_of(side[key])}" for key in repair for sign, side in (("-", move), ("+", repair))
        )
        instance_run.step.repairs.append(Repair(problem=problem, diff=diff))
        return repair


async def _anchored(session: "BrowserSession", target: Target, beside: str) -> Target:
    """Beside the same text as before, if it still stands there."""
    anchored = target.model_copy(update={"beside": beside})
    return anchored if beside and not target.beside and await session.finder.is_there(anchored) else target


def _identity(recorded: Move, move: Move) -> tuple[int, str]:
    return id(recorded), line_of([move.get("target"), move.get("to")])
