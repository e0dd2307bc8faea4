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
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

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

__all__ = ["Broken", "Case", "Instance", "InstanceResult", "Outcome", "Suite", "UserError", "report", "suites", "tidy"]

Place = str | os.PathLike[str]

_BAD_OPTION = Text("An option is not valid: {reason}", "选项无效：{reason}")
_BAD_SHARD = Text("A shard is i/n with i from 1 to n, as in 1/2.", "分片写作 i/n，i 从 1 到 n，例如 1/2。")
_NO_RUN = Text("There is no run {run}, here or in {folder}.", "找不到测试记录 {run}（当前目录和 {folder} 中都没有）。")


class Outcome:
    """How a run ended. All its text is redacted."""

    def __init__(self, results: Results, report: Path) -> None:
        self.totals = results.totals
        """Instances by status, checks passed and executed, and instances replayed and repaired."""
        self.passed = results.complete and self.totals["PASS"] == self.totals["instances"]
        """Every instance is PASS. A shard may have none."""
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
    """A case file, and how to run it. Bad input raises `UserError`, and a run that leaves no results `Broken`."""

    cases: Place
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
    """These four replace the settings of the same names."""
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

        return exported(self._submission(), self._settings())

    def unattended(self, *, on_demand: bool = False) -> Unattended:
        """The run itself, for a caller that shows its progress, stops it, or asks for one instance at a time."""
        return Unattended(find_dsh_home(self.dsh_home), self._submission(on_demand), self._settings())

    @cached_property
    def _workspace(self) -> Path:
        return Path(self.workspace or ".").resolve()

    @cached_property
    def _batch(self) -> Batch:
        data = workspace_file(self._workspace, os.fspath(self.data)) if self.data else None
        return read_batch(workspace_file(self._workspace, os.fspath(self.cases)), data)

    @property
    def _selection(self) -> Selection:
        return Selection(self.only, self.titles, self.tags)

    def _part(self, on_demand: bool = False) -> Part:
        if not 1 <= self.shard[0] <= self.shard[1]:
            raise UserError(_BAD_SHARD)
        if not self._selection:
            return Part(shard=self.shard, on_demand=on_demand)
        self._selection.require_in([self._batch])
        return Part(shard=self.shard, only=self._selection.positions(self._batch), on_demand=on_demand)

    def _submission(self, on_demand: bool = False) -> Submission:
        command = f"handrail test {os.fspath(self.cases)}" + (f" --data {os.fspath(self.data)}" if self.data else "")
        for option, names in (("only", self.only), ("title", self.titles), ("tag", self.tags)):
            command += "".join(f" --{option} {shlex.quote(name)}" for name in names)
        if self.shard[1] > 1:
            command += f" --shard {self.shard[0]}/{self.shard[1]}"
        return Submission(command, self._batch, self._workspace, self._part(on_demand))

    def _settings(self) -> RunSettings:
        chosen = {name: getattr(self, name) for name in ("replay", "audit", "base_url", "browser_endpoint")}
        saved = read_settings(find_dsh_home(self.dsh_home)).model_dump(by_alias=False)
        try:
            return RunSettings(**saved | {name: value for name, value in chosen.items() if value is not None})
        except ValidationError as error:
            raise UserError(_BAD_OPTION.format(reason=explain(error))) from None


def suites(*paths: Place, **options: Any) -> list[Suite]:
    """One for each case file among these files and folders that has a chosen case, with the data file of its name.

    The options are `Suite`'s. Every file is read first, so that a fault in one is known before any has run.
    """
    start = Path(options.get("workspace") or ".").resolve()
    files = [
        file for path in paths for file in (case_files(start / path) if (start / path).is_dir() else [start / path])
    ]
    data = set(map(data_beside, files))
    found = [
        Suite(_from(start, file), (beside := data_beside(file)) and _from(start, beside), **options)
        for file in dict.fromkeys(files)
        if file not in data
    ]
    selection = Selection(*(options.get(name, ()) for name in ("only", "titles", "tags")))
    selection.require_in([suite._batch for suite in found])
    if not selection:
        return found
    chosen = ((suite, selection.positions(suite._batch)) for suite in found)
    return [replace(suite, only=positions, titles=(), tags=()) for suite, positions in chosen if positions]


def _from(start: Path, file: Path) -> Path:
    return file.relative_to(start) if file.is_relative_to(start) else file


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
