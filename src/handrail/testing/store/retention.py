"""Making run folders, and removing the oldest."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import RUN_FOLDER
from handrail.core.support.files import write_atomically
from handrail.core.support.paths import is_link
from handrail.testing.store.quarantine import RunRegistry

_EXPORTS = r"actual-steps(?:-rebuilt)?\.json|manual-cases(?:-rebuilt)?\.md"
_OURS = re.compile(
    rf"(?:input|plan|plan-draft|quarantine|results(?:-rebuilt)?)\.json|events\.jsonl|conversation\.txt|{_EXPORTS}"
    r"|junit(?:-rebuilt)?\.xml|report(?:-rebuilt)?\.html"
    rf"|evidence/(?:[\da-f]{{20}}\.(?:json|jpg|zip)|c[\dr]+\.mp4)|instances/c[\dr]+/(?:{_EXPORTS})"
)
_OUR_FOLDERS = re.compile(r"evidence|instances(?:/c[\dr]+)?")

_UNWRITABLE = Text(
    "No run can be kept in {runs}: {error}. Put that right, or set outputDir in testing.config.json.",
    "无法在 {runs} 中保存测试记录：{error}。请解决该问题，或在 testing.config.json 中设置 outputDir。",
)


def new_run_folder(runs: Path, now: float) -> Path:
    folder = runs / f"run-{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    try:
        # Pictures are not redacted, so none may be committed by chance.
        write_atomically(folder / ".gitignore", b"*\n", durable=False)
    except OSError as error:
        raise UserError(_UNWRITABLE.format(runs=runs, error=error)) from None
    return folder


def prune(runs: Path, keep: int, registry: RunRegistry, latest: Path | None = None) -> None:
    """Only runs that have their report count, so one that is going on elsewhere is safe too."""
    ended = []
    for folder in runs.iterdir():
        with suppress(OSError):
            if RUN_FOLDER.fullmatch(folder.name) and not is_link(str(folder)) and _is_ours(folder):
                ended.append((folder == latest, folder.name[:19], (folder / "report.html").stat().st_mtime_ns, folder))
    for *_, folder in sorted(ended)[:-keep]:
        if not registry.is_needed(folder):
            with suppress(OSError):  # What is in use is left to the next time.
                _remove(folder)


def _is_ours(folder: Path) -> bool:
    with (folder / "results.json").open("rb") as results:
        return f'"id": "{folder.name}"'.encode() in results.read(200)


def _remove(run: Path) -> None:
    """Whatever else somebody has put there stays, with the folders that hold it."""
    # The files that mark it as a run go last.
    for path in sorted(_written(run, run), key=lambda path: path.name in ("report.html", "results.json")):
        if not path.is_dir():
            path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()
    if {path.name for path in run.iterdir()} <= {".gitignore"}:
        (run / ".gitignore").unlink(missing_ok=True)
        run.rmdir()


def _written(folder: Path, run: Path) -> Iterator[Path]:
    """Each folder after its files."""
    for path in folder.iterdir():
        name = path.relative_to(run).as_posix()
        if is_link(str(path)):
            continue
        if path.is_dir() and _OUR_FOLDERS.fullmatch(name):
            yield from (*_written(path, run), path)
        elif path.is_file() and _OURS.fullmatch(name):
            yield path
