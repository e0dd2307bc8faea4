"""Each feature's optional JSON settings file."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER, SETTINGS_SUFFIX
from handrail.core.support.files import fingerprint, private_folder, write_atomically

log = logging.getLogger(__name__)

_INVALID = Text("{file} is not valid: {reason}", "{file} 无效：{reason}")
_REQUIRED = Text("this is required", "此项必填")
_WHOLE = Text("give a whole number", "请输入整数")
_NUMBER = Text("give a number", "请输入数字")
_LIST = Text("it must be a list", "必须是列表")
_OBJECT = Text("it must be a JSON object", "必须是 JSON 对象")
_SWITCH = Text("it must be true or false", "必须是 true 或 false")
_UNFIT = Text("it is not written as this setting needs", "格式不符合该设置的要求")
_REASONS = {
    **dict.fromkeys(("missing", "string_too_short", "too_short"), _REQUIRED),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), _WHOLE),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), _NUMBER),
    **dict.fromkeys(("list_type", "tuple_type"), _LIST),
    **dict.fromkeys(("dict_type", "model_type"), _OBJECT),
    **dict.fromkeys(("bool_type", "bool_parsing"), _SWITCH),
    "string_type": Text("it must be text", "必须是文本"),
    "extra_forbidden": Text("Handrail has no such setting", "Handrail 没有这项设置"),
    "literal_error": Text("it must be {expected}", "必须是 {expected} 之一"),
    "greater_than": Text("it must be more than {gt}", "必须大于 {gt}"),
    "greater_than_equal": Text("it must be at least {ge}", "不能小于 {ge}"),
    "less_than_equal": Text("it must be at most {le}", "不能大于 {le}"),
    "string_too_long": Text("it may have {max_length} characters", "最多 {max_length} 个字符"),
    "too_long": Text("it may have {max_length} entries", "最多 {max_length} 项"),
}
"""By the type of pydantic's error."""


class BadValue(ValueError):
    """How a validator refuses, in both languages."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(en)
        self.text = Text(en, zh)


class Problem(NamedTuple):
    key: str
    """With dots between the levels, and empty for the file as a whole."""
    reason: Text
    limits: tuple[tuple[str, object], ...] = ()
    """What the reason names, kept apart so that a form can give it in its own unit."""

    @property
    def text(self) -> Text:
        return self.reason.format(**dict(self.limits)) if self.limits else self.reason


class InvalidSettings(UserError):
    def __init__(self, file: Path, problems: Sequence[Problem]) -> None:
        keyed = (Text.lines(problem.key or "(top level)", problem.text, separator=": ") for problem in problems)
        super().__init__(_INVALID.format(file=file, reason=Text.lines(*keyed, separator="; ")))
        self.problems = problems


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
    except json.JSONDecodeError as error:
        where = Text(str(error), f"第 {error.lineno} 行第 {error.colno} 列不是有效的 JSON")
        raise invalid(file, where) from None
    except (OSError, ValueError, RecursionError) as error:
        raise invalid(file, str(error)) from None
    if not isinstance(raw, dict):
        raise invalid(file, Text("(top level): it must be a JSON object", "(top level)：必须是 JSON 对象"))
    return raw


def validated(model: type[S], raw: dict[str, Any], file: Path) -> S:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise InvalidSettings(file, [*map(_problem, error.errors())]) from None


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


def _problem(error: ErrorDetails) -> Problem:
    key, context = ".".join(map(str, error["loc"])), error.get("ctx", {})
    if reason := _REASONS.get(error["type"]):
        return Problem(key, reason, tuple(context.items()))
    if isinstance(cause := context.get("error"), BadValue):
        return Problem(key, cause.text)
    return Problem(key, Text(str(cause), _UNFIT.zh) if cause else _UNFIT)
