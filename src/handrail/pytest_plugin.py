"""Case files as pytest tests, one for each instance. pytest loads this for every project, so it imports little."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from handrail.core.places import REPLAY_SUFFIX

if TYPE_CHECKING:
    from handrail.testing.plan.batch import Instance
    from handrail.unattended import Unattended

_SUFFIXES = (".md", ".markdown", ".txt", ".xlsx", ".xlsm", ".xls", ".csv", ".tsv", ".feature", ".yaml", ".yml")
_SUFFIXES_IF_NAMED = (".md", ".markdown", ".xlsx", ".xlsm", ".xls")
"""Naming such a file on the command line is enough. Other plugins collect text, YAML and feature files."""
_REPLAYS = pytest.StashKey["Replays"]()
_RUNS = pytest.StashKey[list[tuple[str, str]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("handrail", "tests in plain words")
    group.addoption("--handrail-repair", action="store_true", help="let a model repair a step whose element has moved")
    group.addoption("--handrail-audit", action="store_true", help="confirm that each check can fail")
    group.addoption("--handrail-base-url", help="the application that a case means if it names none")
    group.addoption("--handrail-trace", action="store_true", help="keep a Playwright trace of each browser instance")
    group.addoption("--handrail-headed", action="store_true", help="show the browser")
    group.addoption("--handrail-retries", type=int, help="times to replay a failed case again; a pass then warns")
    parser.addini("handrail_cases", "case files to collect even if they have no replay file", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "handrail: an instance of a test in plain words")
    config.stash[_RUNS] = []


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "CaseFile | None":
    if file_path.suffix.lower() not in _SUFFIXES:
        return None
    is_named = file_path.suffix.lower() in _SUFFIXES_IF_NAMED and parent.session.isinitpath(file_path)
    is_listed = any(map(file_path.match, parent.config.getini("handrail_cases")))
    if is_named or is_listed or file_path.with_name(file_path.name + REPLAY_SUFFIX).exists():
        return CaseFile.from_parent(parent, path=file_path)
    return None


class CaseFile(pytest.File):
    def collect(self) -> Iterator["CaseItem"]:
        from handrail.api import Suite, UserError
        from handrail.testing.inputs.folders import data_beside

        option, root = self.config.option, _workspace(self.config)
        self.suite = Suite(
            self.path,
            data_beside(self.path),
            replay="repair" if option.handrail_repair else "strict",
            audit=option.handrail_audit or None,
            base_url=option.handrail_base_url,
            trace=option.handrail_trace or None,
            headed=option.handrail_headed or None,
            retries=option.handrail_retries,
            workspace=root if self.path.resolve().is_relative_to(root) else self.path.parent,
        )
        try:
            instances = self.suite.instances()
        except UserError as error:
            raise self.CollectError(str(error)) from None
        return (CaseItem.from_parent(self, name=_name_of(instance), instance=instance) for instance in instances)


def _name_of(instance: "Instance") -> str:
    """Like a test with parameters, so that `cases.md::c2` selects it too. A title may hold a password."""
    from handrail.testing.secrets.secret_extraction import SecretExtractor

    label = " ".join(SecretExtractor().text(instance.label).replace("::", ":").split())
    return f"{instance.id}[{label[:80]}]" if label else instance.id


class CaseItem(pytest.Item):
    parent: CaseFile

    def __init__(self, *, instance: "Instance", **node: Any) -> None:
        super().__init__(**node)
        self._position, self._line = instance.id, self.parent.suite.line_of(instance)
        self.extra_keyword_matches.update(instance.tags)
        self.user_properties += [("tag", tag) for tag in instance.tags]
        self.add_marker("handrail")

    def runtest(self) -> None:
        if _REPLAYS not in self.config.stash:
            self.config.stash[_REPLAYS] = Replays()
        status, problem = self.config.stash[_REPLAYS].run(self.parent, self._position)
        if status == "FLAKY":
            self.warn(pytest.PytestWarning(problem))
        elif status != "PASS":
            pytest.fail(problem, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, f"{self.path.name}::{self.name}"


class Replays:
    """This process's run of each case file."""

    def __init__(self) -> None:
        from handrail.core.support.loop import LoopThread

        self._loop = LoopThread()
        self._runs: dict[Path, Unattended] = {}
        self._done: set[tuple[Path, str]] = set()
        self._latest: Unattended | None = None
        self._sealed: list[tuple[str, str]] = []

    def run(self, file: CaseFile, name: str) -> tuple[str, str]:
        """The instance's status and, unless it has passed, what happened."""
        from handrail.api import UserError
        from handrail.testing.agent.announcements import result_lines
        from handrail.testing.store.history import redacted

        try:
            if (file.path, name) in self._done:  # Another plugin runs it again, and a rerun is a new run.
                self._seal(file.path, label=f"{file.path} (first try {len(self._sealed)})")
            if file.path not in self._runs:
                self._runs[file.path] = file.suite.unattended(on_demand=True)
            unattended = self._runs[file.path]
            if self._latest and self._latest is not unattended:
                self._loop.wait(self._latest.rest(), self._latest.stop)
            self._latest = unattended
            self._done.add((file.path, name))
            instance = self._loop.wait(unattended.run_one(name), unattended.stop)
        except UserError as error:
            return "ERROR", str(error)
        if instance.status == "PASS" or not (run := unattended.run):
            return instance.status, ""
        return instance.status, "\n".join(result_lines(redacted(instance, run.vault), run.results.language)).strip()

    def close(self) -> list[tuple[str, str]]:
        """Each case file with its run's folder."""
        for file in list(self._runs):
            self._seal(file, label=str(file))
        self._loop.close()
        return self._sealed

    def _seal(self, file: Path, label: str) -> None:
        self._done = {outcome for outcome in self._done if outcome[0] != file}
        if (unattended := self._runs.pop(file)).run:
            _, report = self._loop.wait(unattended.seal(), unattended.stop)
            self._sealed.append((label, str(report.parent)))


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if _REPLAYS in config.stash:
        config.stash[_RUNS] += config.stash[_REPLAYS].close()
    if hasattr(config, "workeroutput"):
        config.workeroutput["handrail"] = config.stash[_RUNS]


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """An xdist worker has finished."""
    node.config.stash[_RUNS] += getattr(node, "workeroutput", {}).get("handrail", [])


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if not config.stash[_RUNS] or hasattr(config, "workeroutput"):
        return
    from handrail.api import UserError, report, tidy

    folders = defaultdict(list)
    for file, folder in config.stash[_RUNS]:
        folders[file].append(folder)
    terminalreporter.section("Handrail reports")
    for file, runs in folders.items():
        try:
            where = report(*runs, workspace=_workspace(config)).report if runs[1:] else Path(runs[0], "report.html")
            terminalreporter.line(f"{file}: {where}")
        except UserError as error:  # Its workers ran on other machines, or each ran every test.
            terminalreporter.line(f"{file}: {error}")
    tidy(workspace=_workspace(config))


def _workspace(config: pytest.Config) -> Path:
    return config.invocation_params.dir.resolve()
