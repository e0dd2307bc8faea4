"""From an instance that passed to its recording."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing import wording
from handrail.testing.assertions.observations import Observation, Reference
from handrail.testing.errors import Unrecordable
from handrail.testing.plan.model import PlannedStep
from handrail.testing.replay import identifiers
from handrail.testing.replay.placeholders import PROSE, Generaliser, changed, shape_of, texts_in
from handrail.testing.replay.recordings import Move, RecordedStep, writes
from handrail.testing.secrets.vault import SECRET_KEY
from handrail.testing.store.results import Step
from handrail.testing.tracing import states_text

if TYPE_CHECKING:
    from handrail.testing.engine.instance_run import InstanceRun

_SECRET = Text(
    "it would hold a password or token. Write that as ${secret:NAME}",
    "其中会含有密码或令牌。请把它写成 ${secret:名称}",
)
_FOREIGN = Text(
    "it contacts {origin}, which was approved for this run only. Name it in the case, or in the setting `origins`",
    "它访问的 {origin} 只在本次运行中获得批准。请在用例或 `origins` 设置中写明",
)
_ELUSIVE = Text("an element of the step {step} cannot be found again", "步骤 {step} 中有一个元素无法再次定位")


class Recorder:
    def __init__(self, instance_run: "InstanceRun", generaliser: Generaliser) -> None:
        self._instance_run, self._run, self._generaliser = instance_run, instance_run.run, generaliser
        self._seen: dict[tuple[str, str], Observation] = {}
        self._given = {*wording.quotations(instance_run.instance.task), *instance_run.instance.params.values()}
        self._made_up: dict[str, str] = {}
        self._has_written = False

    def steps(self) -> list[RecordedStep]:
        instance = self._instance_run.instance
        planned = {name: step for name, _, step in self._run.plan_of(instance).numbered()}
        return [self._step(step, planned.get(step.id) or _added(step)) for step in instance.steps]

    def _step(self, step: Step, planned: PlannedStep) -> RecordedStep:
        checks = [*planned.checks, *planned.optional_checks]
        return RecordedStep(
            id=step.id,
            **planned.model_dump(),
            addition=step.addition,
            kind=step.kind,
            origins=self._origins(step),
            moves=[self.general(self._replayable(move, step), planned.action, checks) for move in self._needed(step)],
            skipped=step.status == "SKIPPED",
        )

    def general(self, move: Move, action: str, checks: list[str]) -> Move:
        general: Move = changed(self._generaliser.move(move, action, checks), self._without_secrets)
        return general

    def _origins(self, step: Step) -> list[str]:
        named = [
            origin
            for origin in self._run.origins(self._instance_run.instance)
            if origin not in self._run.approved_origins
        ]
        if foreign := [origin for origin in step.origins if origin not in named]:
            raise Unrecordable(_FOREIGN.format(origin=foreign[0]))
        return step.origins if step.origins[:1] != named[:1] else []

    def _needed(self, step: Step) -> Iterator[Move]:
        """Without what the model read only for itself, and the requests that it had to correct."""
        noted = self._instance_run.moves
        moves, sent = noted[step.id], "\n".join(texts_in([*noted.values()]))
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
            reply = self._instance_run.observations[step.id, move["output"]].value
            return isinstance(reply, dict) and reply.get("status") in range(400)

        return iter(moves if step.status == "SKIPPED" else list(filter(is_needed, moves)) or moves)

    def _replayable(self, move: Move, step: Step) -> Move:
        if any(
            "ref" in move.get(key, ()) or isinstance(move.get(key, {}).get("within"), int) for key in ("target", "to")
        ):
            raise Unrecordable(_ELUSIVE.format(step=step.id))
        is_password = (move := dict(move)).pop("is_password", False)
        move = identifiers.with_references(
            move, self._seen, self._instance_run.words, follows_a_write=self._has_written
        )
        if base := self._run.settings.base_url:
            move = changed(
                move, lambda key, url: _relative(url, base) if key == "url" and step.origins[0] in base else url
            )
        if writes(move):
            if marks := identifiers.marks_of_picked(move, self._seen, self._given):
                move["provided"] = marks
            self._has_written = True
            self._given.update(texts_in([move.get("text"), move.get("request", {}).get("json_body")]))
        if is_password:
            move["text"] = self._invented(move["text"])
        if "output" in move:
            self._seen[step.id, move["output"]] = self._instance_run.observations[step.id, move["output"]]
        return move

    def _without_secrets(self, key: str, value: Any) -> Any:
        if not isinstance(value, str) or (key == "cookies" and value in ("earlier", "browser")):
            return value
        hidden = self._run.vault.hide(value)
        if key not in PROSE and (hidden.count(MASK) > value.count(MASK) or SECRET_KEY.search(key)):
            if hidden.count(MASK) > value.count(MASK) and hidden != MASK:
                raise Unrecordable(_SECRET)
            return self._invented(hidden if "${" in hidden else value)
        return hidden

    def _invented(self, password: str) -> str:
        """As for "sign in with a wrong password". One that the person gave is theirs, and must be a reference."""
        if not password or "${" in password:
            return password
        if states_text(self._instance_run.words, password):
            raise Unrecordable(_SECRET)
        return self._made_up.setdefault(password, f"${{made-up-{len(self._made_up) + 1}:{shape_of(password)}}}")


def _added(step: Step) -> PlannedStep:
    (check,) = step.checks
    return PlannedStep(action=step.text, **{"checks" if check.required else "optional_checks": [check.text]})


def _relative(url: Any, base: str) -> Any:
    """So that the recording follows `baseUrl` to another machine."""
    base = base.rstrip("/")
    return url[len(base) :] or "/" if isinstance(url, str) and f"{url}/".startswith(f"{base}/") else url
