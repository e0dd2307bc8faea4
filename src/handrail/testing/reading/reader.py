"""Asking the second reader, and taking nothing for agreement but agreement."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from handrail.core.language import Text
from handrail.testing.engine.run import Run

if TYPE_CHECKING:
    from handrail.core.modes import Completion

Ask = Callable[[str, str, int], Awaitable["Completion | None"]]
"""Given the guidance, the prompt and the most tokens: the model's answer, or None if there is none."""

UNREAD = Text(
    "The second reading could not be had, and nothing passes unread. Run it again.",
    "未能取得复核结果，未经复核的检查不会通过。请重新运行。",
)

_ATTEMPTS = 2
_TOKENS_FOR_EACH, _MOST_TOKENS = 200, 8000


class Answer(BaseModel):
    id: str
    reading: str = ""
    verdict: Literal["agree", "disagree", "opposite"]
    quote: str = ""
    added: bool = False

    @property
    def agrees(self) -> bool:
        return self.verdict == "agree"


class _Reply(BaseModel):
    answers: list[Answer]


@dataclass(frozen=True, slots=True)
class SecondReader:
    run: Run
    ask: Ask | None

    async def answers(
        self, topic: Literal["plan", "run", "repair"], question: Mapping[str, Any], ids: Collection[str]
    ) -> dict[str, Answer] | None:
        """One for each of the `ids`, or None."""
        guidance = "\n".join(Path(__file__).with_name(f"{part}.md").read_text("utf-8") for part in ("reader", topic))
        said = self.run.vault.redact({"about": topic, **question, "answer_for": [*ids]})
        for _ in range(_ATTEMPTS if self.ask else 0):
            text = await self._reply(guidance, json.dumps(said, ensure_ascii=False, indent=1), len(ids))
            with suppress(ValueError):
                answers = _Reply.model_validate_json(re.sub(r"^[^{]*|[^}]*$", "", text)).answers
                # Of two answers for one id, the one that disagrees counts.
                found = {answer.id: answer for answer in sorted(answers, key=lambda answer: not answer.agrees)}
                if found.keys() >= set(ids):
                    return {name: found[name] for name in ids}
        return None

    async def _reply(self, guidance: str, prompt: str, count: int) -> str:
        assert self.ask
        self.run.record("model.asked", {"by": "second reader"})
        with suppress(TimeoutError):
            async with asyncio.timeout(self.run.settings.planning_seconds):
                if reply := await self.ask(guidance, prompt, min(_TOKENS_FOR_EACH * (count + 5), _MOST_TOKENS)):
                    self.run.count_tokens(reply.input_tokens, reply.output_tokens)
                    return reply.text
        return ""
