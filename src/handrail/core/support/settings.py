"""Each feature's optional JSON settings file."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER, SETTINGS_SUFFIX
from handrail.core.support.files import fingerprint, private_folder, write_atomically

log = logging.getLogger(__name__)

_INVALID = Text("{file} is not valid: {reason}", "{file} 无效：{reason}")


class Settings(BaseModel):
    """Python names in code, camelCase keys in the file, and no unknown key."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


S = TypeVar("S", bound=Settings)


def settings_file(dsh_home: str | Path, store: str) -> Path:
    return Path(dsh_home, store + SETTINGS_SUFFIX)


def load_settings(model: type[S], file: Path) -> S:
    """The file's settings over the defaults. A bad file is reported by file, key and reason."""
    return validated(model, read_raw(file), file)


class Followed(Generic[S]):
    """A feature's settings as its file changes. While the file is invalid, the last valid ones stand."""

    def __init__(self, home: Path, store: str, read: Callable[[Path], S]) -> None:
        self.file = settings_file(home, store)
        self.problem: Text | None = None
        """What was wrong with the file at the last look."""
        self._home, self._read = home, read
        self._seen: tuple[int, ...] | None = None
        self._valid: S | None = None

    def current(self) -> S | None:
        """None if the file has never been valid."""
        try:
            seen = fingerprint(self.file.stat())
        except OSError:
            seen = ()
        if seen != self._seen:
            try:
                self._valid, self.problem = self._read(self._home), None
            except UserError as error:
                log.warning("%s", error)
                self.problem = error.text
            self._seen = seen
        return self._valid


def read_raw(file: Path) -> dict[str, Any]:
    """The file's keys and values, unchecked."""
    try:
        raw = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise invalid(file, Text("save it as UTF-8", "请保存为 UTF-8 编码")) from None
    except (OSError, ValueError, RecursionError) as error:
        raise invalid(file, str(error)) from None
    if not isinstance(raw, dict):
        raise invalid(file, Text("(top level): it must be a JSON object", "(top level)：必须是 JSON 对象"))
    return raw


def validated(model: type[S], raw: dict[str, Any], file: Path) -> S:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise invalid(file, explain(error)) from None


@contextmanager
def editing(file: Path) -> Iterator[dict[str, Any]]:
    """The file's keys and values, which are written back unless the block raises. Other edits wait."""
    with FileLock(private_folder(file.parent / OWN_FOLDER) / "settings.lock", timeout=10, mode=0o600):
        yield (raw := read_raw(file))
        write_atomically(file.resolve(), f"{json.dumps(raw, ensure_ascii=False, indent=2)}\n".encode())


def invalid(file: Path, reason: Text | str) -> UserError:
    return UserError(_INVALID.format(file=file, reason=reason))


def explain(error: ValidationError) -> str:
    """Each bad key with its reason, and without its value, which may be a secret."""
    return "; ".join(f"{'.'.join(map(str, fault['loc'])) or '(top level)'}: {fault['msg']}" for fault in error.errors())
