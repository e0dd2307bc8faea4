"""Finding an element that has moved. A model names it and can change nothing else, and the second reader must agree."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.testing.engine.arguments import Action, Read, Target
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Failed, Missed, Refused, ScopeMissed
from handrail.testing.plan.quoting import mentions
from handrail.testing.reading.reader import Ask, SecondReader
from handrail.testing.replay.recordings import Move, line_of, parsed
from handrail.testing.store.results import Repair

if TYPE_CHECKING:
    from handrail.testing.browser.session import BrowserSession

_ATTEMPTS = 2
_MOST_TOKENS = 300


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
        if obstacle := await self._obstacle(session, old, lost, miss):
            raise Failed(f"{problem} It is not repaired, since {obstacle}.")
        if repair := await self.known(recorded, move, position):  # The page had not drawn it at the first look.
            return repair
        step = self._worker.active.step
        prompt = (
            f"Step: {step.text}\nMove: {line_of(move)}\nIts `{key}` failed: {miss}\n\n{await session.look_at_all()}"
        )
        for _ in range(_ATTEMPTS):
            try:
                proposal = await self._proposal(prompt, problem)
                target = await self._target(session, old, lost, proposal, miss)
                await self._require_agreement(session, move, {"old": move[key], "element": proposal.ref}, target)
            except (Refused, Missed) as error:
                refusal = str(error)
                prompt += f"\n\nYour answer was refused: {refusal}"
                continue
            repair = {key: target.model_dump(exclude_defaults=True)}
            self._repairs[_identity(recorded, move)] = repair, problem
            return self._noted(move, position, repair, problem)
        raise Failed(f"{problem} The model's repair was refused: {refusal}")

    async def _obstacle(
        self, session: "BrowserSession", move: Action | Read, target: Target, miss: Missed
    ) -> str | None:
        status = max(session.tabs.status, session.tabs.answers.error())
        if status >= 400 and status not in self._worker.active.error_statuses:
            return f"the page or its data came with the status {status}"
        if isinstance(miss, ScopeMissed):
            return None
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

    async def _target(
        self, session: "BrowserSession", move: Action | Read, old: Target, proposal: Target, miss: Missed
    ) -> Target:
        """With the old one's meaning: a list stays a list, a place a place, and a named row that row."""
        from handrail.testing.browser.targets import explained

        instance_run = self._worker.active
        claims = [judge.claim for judge in instance_run.judges_of(move.output)] if isinstance(move, Read) else []
        with explained():
            if isinstance(move, Read) and move.kind == "visible" and isinstance(miss, ScopeMissed):
                scope = await session.action_recorder.css_for(await session.finder.one(proposal))
                return old.model_copy(update={"within": scope})
            if isinstance(move, Read):
                aimed = await session.aim.read(move.model_copy(update={"target": proposal}), claims)
                proposal = aimed.target or proposal
        new = await _anchored(
            session, (await session.action_recorder.stable_selector(proposal, move)).target, old.beside
        )
        if new.ref is not None or isinstance(new.within, int):
            raise Refused("That element could not be found again in a later run.")
        row = instance_run.reveal(old.beside).casefold()
        is_in_the_row = row in (instance_run.reveal(text).casefold() for text in (new.beside, new.name, new.text))
        if row and mentions(instance_run.words.casefold(), row) and not is_in_the_row:
            raise Refused(f"The task speaks of {old.beside!r}, and that element does not stand with it.")
        return new

    async def _require_agreement(self, session: "BrowserSession", move: Move, offer: Move, new: Target) -> None:
        """Another element may well show the expected value, or take a click."""
        instance_run = self._worker.active
        question = offer | {
            "case": self._run.words(instance_run.instance),
            "step": instance_run.step.text,
            "checks": [check.assertion.en for check in instance_run.step.checks if check.assertion],
            "move": {key: value for key, value in move.items() if key not in ("target", "to")},
            "new": new.model_dump(exclude_defaults=True),
            "page": (await session.look_at_all()).splitlines(),
        }
        if not (answers := await SecondReader(self._run, self._ask).answers("repair", question, ["repair"])):
            raise Failed("The repair could not be given its second reading.")
        if not answers["repair"].agrees:
            raise Failed(
                f"The second reader does not accept the repair {line_of(question['new'])}: {answers['repair'].reading}"
            )

    def _noted(self, move: Move, position: int, repair: Move, problem: str) -> Move:
        instance_run = self._worker.active
        instance_run.repaired[instance_run.step.id, position] = instance_run.generalised(repair)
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
