"""Which evidence travels inside the report, and which stays in the run folder."""

import base64
import hashlib
import itertools
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Literal

from handrail.testing.report.spool import Spool
from handrail.testing.store.results import Evidence, InstanceResult

BUDGET = 12 * 2**20
"""Bytes of evidence in one report. Base64 adds a third."""

Place = tuple[int, int] | Literal["folder", "missing", "damaged"]
"""Where a file starts and ends in the embedded text, or why it is not there."""


class Attachments:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._room = BUDGET
        self._by_urgency = [Spool(folder) for _ in range(3)]
        self._length = 0
        self.embedded = Spool(folder)
        """In base64."""
        self.places: dict[str, Place] = {}

    def add(self, instance: InstanceResult) -> list[str]:
        """The paths of its evidence. That of checks that went wrong comes first, and that of a pass last."""
        has_passed, evidence = (
            instance.status == "PASS",
            {evidence.path: evidence.sha256 for evidence in _evidence_of(instance)},
        )
        wrong = {evidence.path for check in instance.checks if check.status != "PASS" for evidence in check.evidence}
        wrong |= {
            step.diagnosis.screenshot.path for step in instance.steps if step.diagnosis and step.diagnosis.screenshot
        }
        for path, digest in evidence.items():
            self._by_urgency[2 if has_passed else 0 if path in wrong else 1].add(f"{digest} {path}".encode())
        return list(evidence)

    def place(self) -> None:
        """Once every instance has been added."""
        for line in itertools.chain(*self._by_urgency):
            digest, _, path = line.decode().partition(" ")
            if path not in self.places:
                self.places[path] = self._place(path, digest)

    def counts(self) -> dict[str, int]:
        places = list(self.places.values())
        return {
            "budget": BUDGET,
            "embedded": sum(isinstance(place, tuple) for place in places),
            "folder": places.count("folder"),
            "lost": places.count("missing") + places.count("damaged"),
        }

    def _place(self, path: str, digest: str) -> Place:
        # Windows' rules know both separators, and drives too.
        relative = PureWindowsPath(path)
        if relative.anchor or ".." in relative.parts:
            return "missing"
        file = self._folder / path
        try:
            if file.stat().st_size > self._room:
                return "folder"
            data = file.read_bytes()
        except (OSError, ValueError):
            return "missing"
        return self._embed(data) if hashlib.sha256(data).hexdigest() == digest else "damaged"

    def _embed(self, data: bytes) -> Place:
        start, text = self._length, base64.b64encode(data)
        self.embedded.add(text)
        self._length += len(text)
        self._room -= len(data)
        return start, self._length


def _evidence_of(instance: InstanceResult) -> Iterator[Evidence]:
    yield from (evidence for evidence in instance.evidence if evidence not in instance.traces)
    yield from (evidence for check in instance.checks for evidence in check.evidence)
