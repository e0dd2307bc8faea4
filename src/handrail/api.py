"""Running plain-language tests from Python.

```python
outcome = Suite("cases.md", data="rows.csv", replay="strict").run(workers=4)
assert outcome.passed, outcome.summary
```
"""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from handrail.core.errors import UserError
from handrail.core.language import Language, Text
from handrail.core.places import find_dsh_home
from handrail.core.support.loop import LoopThread
from handrail.core.support.settings import explain
from handrail.testing.agent.announcements import closing_text
from handrail.testing.engine.run import Submission, runs_folder
from handrail.testing.errors import Broken
from handrail.testing.inputs import read_batch, workspace_file
from handrail.testing.inputs.folders import case_files, data_beside
from handrail.testing.inputs.joining import joined, joined_ids
from handrail.testing.inputs.selection import Selection
from handrail.testing.plan.batch import Batch, Case, Instance
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.settings import STORE, RunSettings, read_settings
from handrail.testing.store.history import publish, stored_instances
from handrail.testing.store.ledger import LEDGER
from handrail.testing.store.merging import merge
from handrail.testing.store.quarantine import RunRegistry
from handrail.testing.store.results import InstanceResult, Part, Results
from handrail.testing.store.retention import prune
from handrail.unattended import Unattended

__all__ = ["Broken", "Case", "Instance", "InstanceResult", "Outcome", "Suite", "UserError", "report", "tidy"]

Place = str | os.PathLike[str]

_SETTINGS = (
    "replay", "audit", "base_url", "browser_endpoint", "retries", "trace", "headed", "viewport", "device", "locale",
)  # fmt: skip

_ONE_FILE = Text(
    "--data and --export go with one case file. With several, each takes the .csv or .tsv of its own name.",
    "--data 和 --export 只能用于单个用例文件。有多个文件时，各自使用同名的 .csv 或 .tsv。",
)
_BAD_OPTION = Text("An option is not valid: {reason}", "选项无效：{reason}")
_BAD_SHARD = Text("A shard is i/n with i from 1 to n, as in 1/2.", "分片写作 i/n，i 从 1 到 n，例如 1/2。")
_NO_RUN = Text("There is no run {run}, here or in {folder}.", "找不到测试记录 {run}（当前目录和 {folder} 中都没有）。")


class Outcome:
    """How a run ended. All its text is redacted."""

    def __init__(self, results: Results, report: Path) -> None:
        self.totals = results.totals
        """Instances by status, checks passed and executed, and instances replayed and repaired."""
        self.passed = results.complete and self.totals["PASS"] + self.totals["FLAKY"] == self.totals["instances"]
        """Every instance is PASS or, with retries, FLAKY. A shard may have none."""
        self.complete = results.complete
        self.model_calls = results.model_calls
        self.report, self.folder = report, report.parent
        self.results_file = report.with_name(report.name.replace("report", "results")).with_suffix(".json")
        self.summary = closing_text(results, report)

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1 if self.totals["FAIL"] else 3

    def instances(self) -> Iterator[InstanceResult]:
        """With their steps and checks, read from the disk."""
        return stored_instances(self.results_file)


@dataclass(frozen=True)
class Suite:
    """Case files, and how to run them. Bad input raises `UserError`, and a run that leaves no results `Broken`."""

    cases: Place | Sequence[Place]
    """A file, a folder, or several of them. With more than one file, each takes the data file of its own name."""
    data: Place | None = None
    _: KW_ONLY
    only: Sequence[str] = ()
    """Ids of cases or instances, such as `c2`, `c2r3` or the case's own `TC-7`."""
    titles: Sequence[str] = ()
    tags: Sequence[str] = ()
    """With `only`, `titles` and `tags`, a case must fit one of each that is given. A part of a title is enough."""
    shard: tuple[int, int] = (1, 1)
    replay: Literal["repair", "strict", "record", "off"] | None = None
    audit: bool | None = None
    base_url: str | None = None
    browser_endpoint: str | None = None
    retries: int | None = None
    trace: bool | None = None
    headed: bool | None = None
    viewport: str | None = None
    device: str | None = None
    locale: str | None = None
    """Each field from `replay` to `locale` overrides the saved setting of that name, unless it is None."""
    model: str | None = None
    """`PROVIDER/MODEL`, in place of DSH's default."""
    workspace: Place | None = None
    """Where paths start, and runs are kept. By default the current folder."""
    dsh_home: Place | None = None

    def instances(self) -> list[Instance]:
        """Every case with every row. It contacts nothing."""
        return list(self._part().of(self._batch))

    def assertions(self, language: Language = "en") -> dict[str, list[tuple[str, str]]]:
        """For each instance that has a recording: the person's words for each check, and what is asserted for them."""
        submission = self._submission()
        vault, settings = submission.vault_from(os.environ), self._settings().model_copy(update={"replay": "strict"})
        recordings = RecordingStore(submission.batch, submission.part, vault, settings)
        return {
            instance.id: [(quote, said.of(language)) for quote, said in recording.assertions(instance.params)]
            for instance in submission.part.of(submission.batch)
            if (recording := recordings.of(instance))
        }

    @property
    def notes(self) -> list[Text]:
        """What was left out of the files, or taken as background."""
        return self._batch.notes

    def case_of(self, instance: Instance) -> Case:
        """With its id, title, tags, preconditions, steps and expectations."""
        return self._batch.cases[instance.case - 1]

    def line_of(self, instance: Instance) -> int:
        """Where its case begins in the file."""
        return self.case_of(instance).line

    def run(self, workers: int = 1) -> Outcome:
        unattended = self.unattended()
        with closing(LoopThread()) as loop:
            return Outcome(*loop.wait(unattended.run_all(workers), unattended.stop))

    async def run_async(self, workers: int = 1) -> Outcome:
        return Outcome(*await self.unattended().run_all(workers))

    def export(self) -> str:
        """The recorded cases as the source of a pytest module that needs only Playwright and httpx2."""
        from handrail.testing.replay.export import exported

        if self.is_of_several_files:
            raise UserError(_ONE_FILE)
        return exported(self._submission(), self._settings())

    def unattended(self, *, on_demand: bool = False) -> Unattended:
        """The run itself, for a caller that shows its progress, stops it, or asks for one instance at a time."""
        return Unattended(find_dsh_home(self.dsh_home), self._submission(on_demand), self._settings(), self.model)

    @cached_property
    def _workspace(self) -> Path:
        return Path(self.workspace or ".").resolve()

    @cached_property
    def _places(self) -> list[str]:
        places = [self.cases] if isinstance(self.cases, str | os.PathLike) else self.cases
        return [os.fspath(place) for place in places]

    @cached_property
    def is_of_several_files(self) -> bool:
        """Its instances then have a `place`."""
        return len(self._places) != 1 or os.path.isdir(self._workspace / self._places[0])

    @cached_property
    def _batches(self) -> list[Batch]:
        """The files that have a selected case. All are read first, so that a fault in one shows before any has run."""
        read = [read_batch(cases, data) for cases, data in self._files()]
        if self._selection:
            self._selection.require_in(read)
        return [batch for batch in read if not self._selection or self._selection.positions(batch)]

    @cached_property
    def _batch(self) -> Batch:
        return joined(self._batches, self._workspace) if self.is_of_several_files else self._batches[0]

    def _files(self) -> list[tuple[Path, Path | None]]:
        def inside(place: Place) -> Path:
            return workspace_file(self._workspace, os.fspath(place))

        if not self.is_of_several_files:
            data = inside(self.data) if self.data else None
            return [(inside(self._places[0]), data)]
        if self.data or not self._places:
            raise UserError(_ONE_FILE)
        named = (self._workspace / place for place in self._places)
        files = [file for path in named for file in (case_files(path) if os.path.isdir(path) else [path])]
        pairs = {inside(file): (beside := data_beside(file)) and inside(beside) for file in files}
        tables = set(pairs.values())
        return [pair for pair in pairs.items() if pair[0] not in tables]

    @property
    def _selection(self) -> Selection:
        return Selection(self.only, self.titles, self.tags)

    def _part(self, on_demand: bool = False) -> Part:
        if not 1 <= self.shard[0] <= self.shard[1]:
            raise UserError(_BAD_SHARD)
        if not self._selection:
            return Part(shard=self.shard, on_demand=on_demand)
        chosen = joined_ids(self._batches, list(map(self._selection.positions, self._batches)))
        return Part(shard=self.shard, only=list(chosen), on_demand=on_demand)

    def _submission(self, on_demand: bool = False) -> Submission:
        command = f"handrail test {' '.join(self._places)}" + (f" --data {os.fspath(self.data)}" if self.data else "")
        for option, names in (("only", self.only), ("title", self.titles), ("tag", self.tags)):
            command += "".join(f" --{option} {shlex.quote(name)}" for name in names)
        if self.shard[1] > 1:
            command += f" --shard {self.shard[0]}/{self.shard[1]}"
        if self.model:
            command += f" --model {shlex.quote(self.model)}"
        batch = self._batches if self.is_of_several_files else self._batch
        return Submission(command, batch, self._workspace, self._part(on_demand))

    def _settings(self) -> RunSettings:
        chosen = {name: getattr(self, name) for name in _SETTINGS}
        saved = read_settings(find_dsh_home(self.dsh_home)).model_dump(by_alias=False)
        try:
            return RunSettings(**saved | {name: value for name, value in chosen.items() if value is not None})
        except ValidationError as error:
            raise UserError(_BAD_OPTION.format(reason=explain(error))) from None


def report(*runs: Place, workspace: Place | None = None, dsh_home: Place | None = None) -> Outcome:
    """Rebuild one run's report, or merge runs of the same cases into a new folder. Each is an id or a folder."""
    home, start = find_dsh_home(dsh_home), Path(workspace or ".").resolve()
    kept, registry, folders = runs_folder(start, read_settings(home)), RunRegistry(home / STORE), []
    for run in runs or [""]:
        folder = next((path.resolve() for path in (start / run, kept / run) if (path / LEDGER).is_file()), None)
        if folder is None:
            raise UserError(_NO_RUN.format(run=run, folder=kept))
        registry.require_inactive(folder.name)
        folders.append(folder)
    if len(folders) == 1:
        return Outcome(*publish(folders[0], "-rebuilt", whole=False))
    return Outcome(*merge(folders, kept))


def tidy(*, workspace: Place | None = None, dsh_home: Place | None = None) -> None:
    """Remove the runs past `keepRuns`, as the end of a run does."""
    home = find_dsh_home(dsh_home)
    settings = read_settings(home)
    if (kept := runs_folder(Path(workspace or ".").resolve(), settings)).is_dir():
        prune(kept, settings.keep_runs, RunRegistry(home / STORE))
