"""From an instance that passed to its recording."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing.assertions.observations import Observation, Reference
from handrail.testing.assertions.values import as_text
from handrail.testing.engine.origins import origin_of
from handrail.testing.errors import Unrecordable
from handrail.testing.plan.model import CasePlan, PlannedStep
from handrail.testing.plan.quoting import mentions, quotations
from handrail.testing.replay import identifiers
from handrail.testing.replay.placeholders import PROSE, Generaliser, changed, shape_of, texts_in
from handrail.testing.replay.recordings import Move, RecordedStep, writes
from handrail.testing.secrets.vault import REFERENCE, SECRET_KEY, Vault
from handrail.testing.store.results import InstanceResult, Step

_SECRET = Text(
    "it would hold a password or token. Write that as ${secret:NAME}",
    "其中会含有密码或令牌。请把它写成 ${secret:名称}",
)
_FOREIGN = Text(
    "it contacts {origin}, which was approved for this run only. Name it in the case, or in the setting `origins`",
    "它访问的 {origin} 只在本次运行中获得批准。请在用例或 `origins` 设置中写明",
)
_ELUSIVE = Text("an element of the step {step} cannot be found again", "步骤 {step} 中有一个元素无法再次定位")


@dataclass(frozen=True, slots=True)
class Trace:
    """What an instance did, and what it was allowed."""

    instance: InstanceResult
    plan: CasePlan
    added: Mapping[str, PlannedStep]
    """The steps that the plan did not have, by id."""
    words: str
    """The person's, with secrets as references."""
    origins: list[str]
    """Those that need no approval."""
    moves: Mapping[str, list[Move]]
    """What has worked, by step."""
    repaired: Mapping[tuple[str, int], Move]
    """The new targets of a recording's moves, by step and position."""
    observations: Mapping[tuple[str, str], Observation]


class Recorder:
    def __init__(self, trace: Trace, generaliser: Generaliser, vault: Vault, base_url: str | None) -> None:
        self._trace, self._generaliser, self._vault, self._base_url = trace, generaliser, vault, base_url
        self._words = vault.reveal(trace.words)
        self._seen: dict[tuple[str, str], Observation] = {}
        self._given = {*quotations(trace.instance.task), *trace.instance.params.values()}
        self._made_up: dict[str, str] = {}
        self._has_written = False

    def step(self, step: Step) -> RecordedStep:
        planned = next((planned for name, _, planned in self._trace.plan.numbered() if name == step.id), None)
        return self._step(step, planned or self._trace.added[step.id])

    def repaired(self, step: RecordedStep) -> RecordedStep:
        moves = [
            move | self._general(self._trace.repaired.get((step.id, position), {}), step.action, [])
            for position, move in enumerate(step.moves)
        ]
        return step.model_copy(update={"moves": moves})

    def _step(self, step: Step, planned: PlannedStep) -> RecordedStep:
        checks = [f"{check.quote} {as_text(check.expected)}" for check in planned.all_checks]
        return RecordedStep(
            id=step.id,
            **dict(planned),
            addition=step.addition,
            kind=step.kind,
            origins=self._origins(step),
            moves=[
                self._general(self._replayable(move, step), self._sources(planned, move), checks)
                for move in self._needed(step)
            ],
            skipped=step.status == "SKIPPED",
        )

    def _sources(self, planned: PlannedStep, move: Move) -> str:
        """A capture's target may hold its check's text."""
        expected = (as_text(check.expected) for check in planned.all_checks if "output" in move)
        return "\n".join([planned.action, *expected])

    def _general(self, move: Move, action: str, checks: list[str]) -> Move:
        general: Move = changed(self._generaliser.move(move, action, checks), self._without_secrets)
        return general

    def _origins(self, step: Step) -> list[str]:
        named = self._trace.origins
        if foreign := [origin for origin in step.origins if origin not in named]:
            raise Unrecordable(_FOREIGN.format(origin=foreign[0]))
        return step.origins if step.origins[:1] != named[:1] else []

    def _needed(self, step: Step) -> Iterator[Move]:
        """Without what the model read only for itself, and the requests that it had to correct."""
        noted = self._trace.moves
        moves, sent = noted.get(step.id, []), "\n".join(texts_in([*noted.values()]))
        bound = {
            Reference.parse(move[side], name).key
            for name, its_moves in noted.items()
            for move in its_moves
            for side in ("actual", "expected_from")
            if side in move
        }

        def is_needed(move: Move) -> bool:
            if "output" not in move or (step.id, move["output"]) in bound or f"${{{step.id}.{move['output']}" in sent:
                return True
            reply = self._trace.observations[step.id, move["output"]].value
            return isinstance(reply, dict) and reply.get("status") in range(400)

        return iter(moves if step.status == "SKIPPED" else list(filter(is_needed, moves)) or moves)

    def _replayable(self, move: Move, step: Step) -> Move:
        if any(
            "ref" in move.get(key, ()) or isinstance(move.get(key, {}).get("within"), int) for key in ("target", "to")
        ):
            raise Unrecordable(_ELUSIVE.format(step=step.id))
        is_password = (move := dict(move)).pop("is_password", False)
        move = identifiers.with_references(move, self._seen, self._words, follows_a_write=self._has_written)
        if (base := self._base_url) and step.origins[:1] == [origin_of(base)]:
            move = changed(move, lambda key, url: _relative(url, base) if key == "url" else url)
        if writes(move):
            if marks := identifiers.marks_of_picked(move, self._seen, self._given):
                move["provided"] = marks
            self._has_written = True
            self._given.update(texts_in([move.get("text"), move.get("request", {}).get("json_body")]))
        if is_password:
            move["text"] = self._invented(move["text"])
        if "output" in move:
            self._seen[step.id, move["output"]] = self._trace.observations[step.id, move["output"]]
        return move

    def _without_secrets(self, key: str, value: Any) -> Any:
        if not isinstance(value, str) or (key == "cookies" and value in ("earlier", "browser")):
            return value
        hidden = self._vault.hide(value)
        if key not in PROSE and (hidden.count(MASK) > value.count(MASK) or SECRET_KEY.search(key)):
            if hidden.count(MASK) > value.count(MASK) and hidden != MASK:
                raise Unrecordable(_SECRET)
            return self._invented(hidden if "${" in hidden else value)
        return hidden

    def _invented(self, password: str) -> str:
        """As for "sign in with a wrong password". One that the person gave is theirs, and must be a reference."""
        if not password or "${" in password:
            return password
        if mentions(self._words, password):
            if not REFERENCE.fullmatch(hidden := self._vault.hide(password)):
                raise Unrecordable(_SECRET)
            return hidden
        return self._made_up.setdefault(password, f"${{made-up-{len(self._made_up) + 1}:{shape_of(password)}}}")


def _relative(url: Any, base: str) -> Any:
    """So that the recording follows `baseUrl` to another machine."""
    base = base.rstrip("/")
    return url[len(base) :] or "/" if isinstance(url, str) and f"{url}/".startswith(f"{base}/") else url
