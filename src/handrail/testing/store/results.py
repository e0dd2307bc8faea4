"""What happened in a run. The ledger records each change to these, and `results.json` is their final state."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import Field, JsonValue, computed_field

from handrail.core.language import Language
from handrail.testing.plan.batch import Batch, Instance
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.store.storable import Data, Prose, Reason, Storable

FORMAT = 2


Status = Literal["PASS", "FLAKY", "FAIL", "ERROR", "INCONCLUSIVE", "BLOCKED", "CANCELLED", "SKIPPED"]
StepStatus = Literal["PENDING", "RUNNING", "SUCCEEDED", "ERROR", "BLOCKED", "CANCELLED", "SKIPPED"]
CheckStatus = Literal["NOT_RUN", "PASS", "FAIL", "INCONCLUSIVE", "ERROR"]
Phase = Literal["setup", "business", "cleanup"]

MediaType = Literal["application/json", "image/jpeg", "application/zip"]

Time = str
"""ISO 8601 with a zone."""


class Evidence(Storable):
    path: str
    """Relative to the run folder, with forward slashes. Named by content, so it is stored once."""
    media_type: MediaType
    sha256: str
    size: int


class Element(Storable):
    """What an action or a capture found on the page."""

    role: str
    name: Prose
    locator: Prose
    """Playwright code that finds it again."""


class Operation(Storable):
    """One real click, input or request."""

    id: int
    call: int
    action: str
    """`request`, or a browser action such as `navigate`, `click` or `type`."""
    description: Prose
    input: Data
    """The action's own keys (`url`, `target`, `text`, `key`, `options`, `files`, ...), or a request's (`method`, `url`,
    `headers`, `json`, `form`, `body`, `auth`). References to earlier values are filled in; those to secrets are not."""
    template: Data = None
    """The input before those references were filled in, if it had any."""
    element: Element | None = None
    writes: bool
    """It may have changed the application."""
    state: Literal["unsent", "unknown", "succeeded", "error"] = "unsent"
    """`unknown` from the moment that it is sent until its outcome is known."""
    outcome: Prose = ""
    """A request's status, or the error."""
    sent: Time | None = None
    ended: Time | None = None


class Capture(Storable):
    """One attempt to read a value. One that succeeded is an observation."""

    id: int
    call: int
    output: str
    """Its name. References to it are `<step>.<output>.<path>`."""
    kind: str
    why: Prose
    source: Data
    """Where it read: a page target, or a request."""
    element: Element | None = None
    state: Literal["configured", "failed", "observed"] = "configured"
    error: Prose = ""
    evidence: list[Evidence] = Field(default_factory=list)
    """The value as JSON, then for a page a screenshot."""


class Repair(Storable):
    """A recorded element that was gone, and how the model found it."""

    problem: Prose
    diff: Prose
    """The old target after `-`, and the new one after `+`."""


class Binding(Storable):
    call: int | None
    """None in a replay, where only actions and captures are calls."""
    actual: Prose
    """A reference, such as `s2.issues.body.0.title`."""
    comparator: str
    expected: Data = None
    """As it was planned."""
    expected_from: Prose | None = None
    """A reference, if the expected side is another observation."""
    plus: float = 0
    tolerance: float | None = None
    unit: Prose | None = None
    every: bool = False
    source: Literal["text", "row", "observation"]
    """Where the expected side comes from."""


class Check(Storable):
    id: int
    """From 1 within its step."""
    text: Prose
    """The person's words."""
    assertion: Reason | None = None
    """What is computed for them. A version 1 run has none."""
    inferred: bool = False
    """The words give no value, and the model named the evidence after seeing the page."""
    planned: PlannedCheck | None = Field(default=None, exclude=True)
    """With its row's values. Only a run that is going on has it."""
    required: bool = True
    binding: Binding | None = None
    status: CheckStatus = "NOT_RUN"
    actual: Data = None
    expected: Data = None
    """The operands as compared. A long one is cut, and is whole in the evidence."""
    reason: Reason | None = None
    evidence: list[Evidence] = Field(default_factory=list)
    audit: Literal["caught", "missed"] | None = None
    """In an audit, whether some other value would have failed it."""


class Call(Storable):
    """One use of a test tool."""

    id: int
    """From 1 within its instance, in one sequence with operations and captures."""
    tool: str
    state: Literal["registered", "dispatched", "succeeded", "refused", "error"] = "registered"
    error: Prose = ""


class Addition(Storable):
    """Why a step is there that the plan did not have."""

    revision: int
    source: Prose
    """The person's words that it rests on."""
    after: str
    post_hoc: bool


class Diagnosis(Storable):
    """How the browser stood when a step went wrong."""

    screenshot: Evidence | None = None
    console: list[Prose] = Field(default_factory=list)
    """The errors that its pages have logged or thrown."""
    requests: list[Prose] = Field(default_factory=list)
    """Those that failed, got an error status or are still unanswered."""


class Step(Storable):
    id: str
    """`p1` is the first step of the set-up, `s1` of the business steps and `z1` of the clean-up. `x1` was added."""
    phase: Phase
    text: Prose
    addition: Addition | None = None
    kind: Literal["browser", "api"] | None = None
    origins: list[Prose] = Field(default_factory=list)
    why: Prose = ""
    """The reason for that kind and those origins."""
    role: Prose = ""
    """Whose browser it used, if the case says."""
    status: StepStatus = "PENDING"
    reason: Reason | None = None
    started: Time | None = None
    ended: Time | None = None
    replayed: bool = False
    """It was done from a recording."""
    repairs: list[Repair] = Field(default_factory=list)
    checks: list[Check] = Field(default_factory=list)
    calls: list[Call] = Field(default_factory=list)
    operations: list[Operation] = Field(default_factory=list)
    captures: list[Capture] = Field(default_factory=list)
    diagnosis: Diagnosis | None = None

    @property
    def outcome(self) -> StepStatus | CheckStatus:
        """What a person is shown. A step that was carried out has not succeeded while a required check is unmet."""
        required = (check.status for check in self.checks if check.required)
        unmet = (status for status in required if status in ("FAIL", "ERROR", "INCONCLUSIVE"))
        return next(unmet, self.status) if self.status == "SUCCEEDED" else self.status

    @property
    def went_wrong(self) -> bool:
        has_failed = any(check.status in ("FAIL", "ERROR") for check in self.checks)
        return bool(self.started) and (has_failed or self.status in ("ERROR", "BLOCKED"))


class Finding(Storable):
    status: Status | Literal["WARNING"]
    step: str | None = None
    reason: Reason


class Recording(Storable):
    """An instance's video. It is no evidence: no verdict depends on it."""

    state: Literal["complete", "partial", "failed"]
    reason: Reason | None = None
    path: str | None = None
    seconds: float | None = None
    sha256: str | None = None
    size: int | None = None


class Attempt(Storable):
    """A try that did not pass, and was followed by another."""

    status: Status
    issues: list[Finding]
    steps: list[Step]


class InstanceResult(Instance):
    name: Prose = ""
    approach: Prose = ""
    """Both are empty, like `steps`, if no plan was frozen."""
    steps: list[Step] = Field(default_factory=list)
    """In the order of running."""
    started: Time | None = None
    ended: Time | None = None
    status: Status = "INCONCLUSIVE"
    issues: list[Finding] = Field(default_factory=list)
    """The finding that decides the status comes first."""
    recording: Recording | None = None
    unrecorded: Reason | None = None
    """Why it left no recording, although it passed."""
    browser: str = ""
    """Its name and version, and what it was set up as."""
    attempts: list[Attempt] = Field(default_factory=list)
    traces: list[Evidence] = Field(default_factory=list)
    """Playwright's, one for each browser of each attempt."""

    @property
    def evidence(self) -> Iterator[Evidence]:
        for step in itertools.chain(self.steps, *(attempt.steps for attempt in self.attempts)):
            yield from (kept for capture in step.captures for kept in capture.evidence)
            if step.diagnosis and step.diagnosis.screenshot:
                yield step.diagnosis.screenshot
        yield from self.traces

    @property
    def checks(self) -> Iterator[Check]:
        return (check for step in self.steps for check in step.checks)

    @property
    def tally(self) -> list[str]:
        """The totals that it counts towards, once for each time."""
        counted = ["instances", self.status]
        if any(step.replayed for step in self.steps):
            counted.append("replayed")
        if any(step.repairs for step in self.steps):
            counted.append("repaired")
        for check in self.checks:
            counted.append("checks")
            if check.status != "NOT_RUN":
                counted.append("checksExecuted")
            if check.status == "PASS":
                counted.append("checksPassed")
            if check.audit:
                counted.append("checksAudited")
        return counted

    @computed_field  # type: ignore[prop-decorator]
    @property
    def revisions(self) -> list[int]:
        return [step.addition.revision for step in self.steps if step.addition]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def required_checks(self) -> list[str]:
        return [f"{step.id}.{check.id}" for step in self.steps for check in step.checks if check.required]


class Part(Storable):
    """Which of a batch's instances a run has."""

    shard: tuple[int, int] = (1, 1)
    """The first of every n, the second, and so on."""
    only: list[str] | None = None
    """Ids of cases or instances."""
    on_demand: bool = False
    """Only those that were asked for while it ran."""

    def of(self, batch: Batch) -> Iterator[Instance]:
        return map(batch.instance, self._ids(batch))

    def count(self, batch: Batch) -> int:
        return sum(1 for _ in self._ids(batch))

    def _ids(self, batch: Batch) -> Iterator[str]:
        only = self.only and set(self.only)
        chosen = (name for name in batch.ids() if not only or name in only or name.partition("r")[0] in only)
        return itertools.islice(chosen, self.shard[0] - 1, None, self.shard[1])


class Results(Storable):
    version: int = FORMAT
    id: str
    command: Prose
    language: Language
    batch: Batch
    part: Part = Field(default_factory=Part)
    versions: dict[str, str]
    settings: dict[str, JsonValue]
    started: Time
    ended: Time | None = None
    """For an incomplete run, the time of its last record."""
    complete: bool = False
    """The run came to its end, with every call settled."""
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    replay_note: Reason | None = None
    """What became of the replay file, if the run had anything to put into it."""
    instances: list[InstanceResult] = Field(default_factory=list)
    omitted: Counter[str] = Field(default_factory=Counter, exclude=True)
    """The totals of further instances, which are only on the disk."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def totals(self) -> dict[str, int]:
        """Instances by status, each once; checks passed, executed and planned; instances replayed and repaired."""
        counts = self.omitted + Counter(name for instance in self.instances for name in instance.tally)
        names = (
            "instances",
            *get_args(Status),
            "checksPassed",
            "checksExecuted",
            "checks",
            "checksAudited",
            "replayed",
            "repaired",
        )
        return {name: counts[name] for name in names}

    @property
    def all_passed(self) -> bool:
        totals = self.totals
        return 0 < totals["PASS"] == totals["instances"]
