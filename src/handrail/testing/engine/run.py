"""One submitted batch: its folder, its ledger, its plan, and the instances that are still to be done."""

import importlib.metadata
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote, urlsplit

from pydantic import JsonValue

from handrail import __version__
from handrail.core.errors import UserError
from handrail.core.language import Language, Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.paths import NATIVE
from handrail.testing.engine.drafting import Drafting
from handrail.testing.engine.origins import origin_of, origins_in
from handrail.testing.errors import Refused
from handrail.testing.inputs.joining import joined
from handrail.testing.plan.batch import Batch, Instance, words_of
from handrail.testing.plan.model import CasePlan, Plan, PlannedStep
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.secrets.scrubbing import scrub
from handrail.testing.secrets.secret_extraction import SecretExtractor
from handrail.testing.secrets.vault import REFERENCE, TYPED, Vault
from handrail.testing.settings import RunSettings
from handrail.testing.store.follower import Follower
from handrail.testing.store.history import digest_of, insert_step, publish, result_for, write_json
from handrail.testing.store.ledger import Ledger
from handrail.testing.store.quarantine import RunRegistry
from handrail.testing.store.results import FORMAT, Addition, Finding, InstanceResult, Part, Results, Step
from handrail.testing.store.retention import new_run_folder, prune
from handrail.testing.store.statuses import settle

if TYPE_CHECKING:
    from handrail.testing.browser.camera import Camera

CONVERSATION_FILE = "conversation.txt"
"""Holds the id of the conversation that started the run."""

_UNRECORDED = Text(
    "It has no recording, and strict replay asks no model. Run `handrail test` without --strict to record it.",
    "它还没有录制，而严格回放不会调用模型。请运行不带 --strict 的 `handrail test` 来录制。",
)
_SAVED = Text("Recorded in {file}. Commit it with its cases.", "已录制到 {file}。请把它与用例一起提交。")
_UNSAVED = Text("The recording could not be saved: {error}", "录制内容未能保存：{error}")
_ESCAPES = Text(
    "{folder} leads outside the workspace. To keep runs elsewhere, set outputDir to an absolute path.",
    "{folder} 指向工作区之外。若要把测试记录放在别处，请把 outputDir 设为绝对路径。",
)


def runs_folder(workspace: Path, settings: RunSettings) -> Path:
    chosen = Path(settings.output_dir).expanduser()
    folder = NATIVE.resolve(str(chosen), str(workspace))
    if not (chosen.is_absolute() or NATIVE.contains(NATIVE.resolve(str(workspace)), folder)):
        raise UserError(_ESCAPES.format(folder=workspace / chosen))
    return Path(folder)


class Submission:
    """A batch whose passwords have become references."""

    def __init__(self, command: str, batch: Batch | Sequence[Batch], workspace: Path, part: Part | None = None) -> None:
        """Several batches are those of several files."""
        self.part = part or Part()
        self.extractor = SecretExtractor()
        extract = self.extractor.batch
        self.batch = extract(batch) if isinstance(batch, Batch) else joined(list(map(extract, batch)), workspace)
        self.command = self.extractor.text(command)
        self.workspace = workspace

    @property
    def named_secrets(self) -> set[str]:
        """Those whose values must be looked up."""
        return {name for text in self._texts() for name in REFERENCE.findall(text)} - self.extractor.secrets.keys()

    def secrets_under(self, settings: RunSettings) -> set[str]:
        """With the HTTP passwords of the sites that it may contact."""
        texts = [*self._texts(), settings.base_url or "", *settings.origins] if settings.http_credentials else []
        origins = origins_in("\n".join(texts))
        return self.named_secrets | {
            given.secret for site, given in settings.http_credentials.items() if site in origins
        }

    def _texts(self) -> Iterator[str]:
        yield self.batch.background
        yield from (case.text for case in self.batch.cases)
        yield from (value for row in self.batch.rows for value in row.values.values())

    def vault_from(self, environment: Mapping[str, str]) -> Vault:
        """With those of the named secrets that it has."""
        named = {name: value for name in self.named_secrets if (value := environment.get(name))}
        return Vault(named | self.extractor.secrets)


class Run:
    """Knows nothing of who drives it. Each driver has a `Worker`, which takes instances from here."""

    def __init__(
        self,
        submission: Submission,
        named_secrets: Mapping[str, str],
        language: Language,
        settings: RunSettings,
        registry: RunRegistry,
        clock: Clock = time.time,
    ) -> None:
        self.batch, self.workspace, self._extractor = submission.batch, submission.workspace, submission.extractor
        self.settings, self.clock, self._registry = settings, clock, registry
        self.vault = Vault({**named_secrets, **self._extractor.secrets})
        self.vault.learn(unquote(urlsplit(settings.base_url or "").password or ""))
        self.recordings = RecordingStore(self.batch, submission.part, self.vault, settings)
        self._amendments: list[str] = []
        self.drafting = Drafting(self.batch, submission.part, self.recordings, self.vault)
        self.folder = new_run_folder(runs_folder(self.workspace, settings), clock())
        self.results = Results(
            id=self.folder.name,
            part=submission.part,
            command=submission.command,
            language=language,
            batch=self.batch,
            versions={"handrail": __version__, "playwright": importlib.metadata.version("playwright")},
            # The address of a Playwright server often holds its key.
            settings=settings.model_dump(mode="json", by_alias=True, exclude={"browser_endpoint"})
            | {"baseUrl": self.vault.redact(settings.base_url)},
            started=iso(clock()),
        )
        self.plan: Plan | None = None
        """Set once it is frozen."""
        self.drafted: list[InstanceResult] = []
        """Until then, the instances as the latest draft would have them."""
        self.camera: Camera | None = None
        """On the browser that was opened last."""
        self.approved_origins: list[str] = []
        self.workers = self.finished = 0
        self.is_sealed = False
        self.revisions = 0
        """The checks that the model has added."""
        self.added: dict[str, PlannedStep] = {}
        """Their steps, by id."""
        self._halt: Finding | None = None
        self._latest_case = 0
        self._is_quarantined = False
        self._ledger = Ledger(self.folder, clock)
        self._save("input", self.batch.stored(self.vault))
        self.record("run.started", self.results.stored(self.vault, without={"totals"}), durable=True)
        self.claim = registry.claim(self.folder)
        self.count = submission.part.count(self.batch)
        instances = map(result_for, () if submission.part.on_demand else submission.part.of(self.batch))
        self.results.instances = list(instances)
        self._waiting = iter(self.results.instances)
        self._next = next(self._waiting, None)

    def record(self, kind: str, payload: object = None, *, durable: bool = False, **identity: str | None) -> None:
        self._ledger.append(kind, payload, durable=durable, **identity)

    def count_tokens(self, read: int, written: int) -> None:
        self.record("model.answered", {"inputTokens": read, "outputTokens": written})

    # The person's words

    def amend(self, words: str) -> str:
        """Add an answer or a request for changes. Returns it as the model may see it."""
        self._amendments.append(extracted := self._extractor.text(words))
        self.vault.add(self._extractor.secrets)
        hidden = self.vault.hide(extracted)
        self.record("run.amended", {"words": hidden})
        return hidden

    def words(self, instance: Instance) -> str:
        return words_of(instance, self._amendments)

    @property
    def amendments(self) -> list[str]:
        return list(map(self.vault.hide, self._amendments))

    def origins(self, instance: Instance) -> list[str]:
        named = [*origins_in(self.words(instance)), *self.base_origins, *self.settings.origins]
        return list(dict.fromkeys([*named, *self.approved_origins]))

    def origins_of_secret(self, words: str, name: str) -> list[str]:
        words = self.vault.hide(words) if name.startswith(TYPED) else words
        if name not in REFERENCE.findall(words) or name not in self.vault:
            raise Refused(f"The task names no secret {name}, or it has no value.")
        # It belongs to the site that was named last before it, or else to the first.
        before = [origins_in(words[: found.start()]) for found in REFERENCE.finditer(words) if found[1] == name]
        near = [origin for named in before for origin in named[-1:] or origins_in(words)[:1]]
        return self.settings.secret_origins.get(name) or [*near, *self.base_origins]

    @property
    def base_origins(self) -> list[str]:
        return [origin_of(self.settings.base_url)] if self.settings.base_url else []

    # The plan

    @property
    def unplanned(self) -> list[InstanceResult]:
        """The instances that are left to a model."""
        is_strict = self.settings.replay == "strict" and self.batch.sources
        return (
            [] if is_strict else [instance for instance in self.results.instances if not self.recordings.of(instance)]
        )

    def accept(self, plan: Plan) -> Plan:
        """The model's plans so far, once code has nothing against them."""
        self._require_unfrozen()
        return self.drafting.accept(plan, self.unplanned, self._amendments)

    def draft(self, plan: Plan | None) -> Plan:
        """From the model's plan for the instances that have no recording, the plan for all."""
        self._require_unfrozen()
        whole = self.drafting.complete(plan)
        self.record("plan.drafted", self._save("plan-draft", self._stored(whole)))
        self.drafted = [result_for(self.batch.instance(instance.id)) for instance in self.results.instances]
        whole.apply_to(self.drafted)
        return whole

    def plan_of(self, instance: Instance) -> CasePlan:
        plan = self.plan and self.plan.of(instance)
        assert plan
        return plan

    def require_clear(self) -> None:
        self._registry.require_clear()

    def freeze(self, plan: Plan, how: Literal["approved", "announced"]) -> None:
        stored = self._save("plan", self._stored(plan))
        self.record(f"plan.{how}", stored, durable=True)
        plan.apply_to(self.results.instances)
        self.plan, self.drafted = plan, []

    def add_step(self, instance: InstanceResult, step: Step, addition: Addition | None) -> None:
        step.addition = addition
        self.record("plan.revised", step.stored(self.vault), instance=instance.id)
        insert_step(instance, step)

    def _require_unfrozen(self) -> None:
        if self.plan:
            raise Refused("The plan is frozen and cannot be replaced.")

    def _stored(self, plan: Plan) -> dict[str, JsonValue]:
        return {"plans": [case_plan.stored(self.vault) for case_plan in plan.plans]}

    def _save(self, name: str, content: dict[str, JsonValue]) -> dict[str, JsonValue]:
        write_json(self.folder / f"{name}.json", {"version": FORMAT, "kind": name, **content})
        return content

    # Running and ending

    @property
    def has_waiting(self) -> bool:
        return bool(self.plan and self._next and not self._halt)

    @property
    def is_halted(self) -> bool:
        return bool(self._halt)

    @property
    def needs_another_worker(self) -> bool:
        """Not for a further row of a case that a model is doing, since its recording may soon serve that row."""
        if not (self.has_waiting and (instance := self._next)):
            return False
        is_served = self.recordings.of(instance) or self.recordings.drafts.has_any(instance.case)
        return bool(is_served or not self.recordings.is_recording or instance.case != self._latest_case)

    @property
    def may_have_more(self) -> bool:
        return self.has_waiting or self.results.part.on_demand

    def require_going_on(self) -> None:
        if self._halt:
            raise UserError(self._halt.reason)

    def demand(self, name: str) -> InstanceResult:
        """Make this instance the next, in a run that has only those that are asked for."""
        self._next = instance = result_for(self.batch.instance(name))
        if plan := self.plan and self.plan.of(instance):
            plan.apply_to(instance)
        return instance

    def next_instance(self) -> InstanceResult | None:
        while self.has_waiting and self.plan and (instance := self._next):
            self._next, self._latest_case = next(self._waiting, None), instance.case
            if self.plan.of(instance):
                return instance
            finding = Finding(status="BLOCKED", reason=_UNRECORDED)
            self.record("instance.finished", {"findings": [finding.stored()]}, instance=instance.id)
            settle(instance, [finding])
            self.finished += 1
        return None

    def halt(self, finding: Finding) -> None:
        """Start no further instance. Those that are left get this finding."""
        if not self._halt:
            self._halt = finding
            self.record("run.stopped", finding.stored(self.vault), durable=True)

    def quarantine(self, reason: Text) -> None:
        self._is_quarantined = True
        self._registry.impose(self.claim.resources, reason)
        self.record("run.quarantined", {"reason": reason.en}, durable=True)
        self.halt(Finding(status="BLOCKED", reason=reason))

    def seal(self, follower: Follower | None = None) -> tuple[Results, Path]:
        """Close the ledger, and write the results and the reports from it. This takes a while."""
        self._save_recordings()
        if not follower:  # A replay knows its passwords from the start.
            scrub(self.folder, self._ledger, self.batch, self.vault)
        unstarted = self._halt and self._halt.stored(self.vault)
        self.record("run.finished", {"complete": not self._is_quarantined, "unstarted": unstarted}, durable=True)
        results, report = follower.outcome() if follower else publish(self.folder)
        self.record("state.saved", {"sha256": digest_of(self.folder / "results.json")}, durable=True)
        if not self.results.part.on_demand:  # The runs of one pytest session are yet to be merged.
            prune(self.folder.parent, self.settings.keep_runs, self._registry, self.folder)
        self.claim.give_up()
        return results, report

    def _save_recordings(self) -> None:
        if not self.recordings.has_news:
            return
        try:
            with self._registry.recordings_lock():
                files = self.recordings.save()
            note = _SAVED.format(file=", ".join(map(str, files)))
        except (OSError, UserError) as error:
            note = _UNSAVED.format(error=error.text if isinstance(error, UserError) else error)
        self.record("replay.saved", {"en": note.en, "zh": note.zh})
