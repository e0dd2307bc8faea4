"""The base of everything that a run writes down, and the marks on the fields that may hold a secret."""

from typing import Annotated, Any, Protocol

from pydantic import BaseModel, ConfigDict, JsonValue, PlainSerializer, SerializationInfo
from pydantic.alias_generators import to_camel

from handrail.core.language import Text


class Redactor(Protocol):
    def redact(self, value: JsonValue) -> JsonValue: ...


def _redacted(value: Any, info: SerializationInfo[Any]) -> Any:
    plain = {"en": value.en, "zh": value.zh} if isinstance(value, Text) else value
    return info.context.redact(plain) if info.context else plain


Prose = Annotated[str, PlainSerializer(_redacted)]
Data = Annotated[JsonValue, PlainSerializer(_redacted)]
Reason = Annotated[Text, PlainSerializer(_redacted)]


class Storable(BaseModel):
    """Only marked fields are redacted, so a password such as `PASS` cannot spoil a status."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, extra="forbid", defer_build=True
    )

    def stored(self, redactor: Redactor | None = None, *, without: set[str] | None = None) -> dict[str, Any]:
        return self.model_dump(mode="json", context=redactor, exclude=without)
