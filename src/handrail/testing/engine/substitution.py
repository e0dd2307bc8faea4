"""Putting secrets, earlier values and generated ones into what is about to be sent."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from urllib.parse import quote

from pydantic import JsonValue

from handrail.testing.assertions.expectations import Observations
from handrail.testing.assertions.observations import STEP_ID, Missing, Reference
from handrail.testing.assertions.values import as_text
from handrail.testing.engine.origins import origin_or_none
from handrail.testing.errors import Refused
from handrail.testing.plan.generated import GENERATED, Generated
from handrail.testing.secrets.vault import REFERENCE, Vault

_ANY_REFERENCE = re.compile(rf"{REFERENCE.pattern}|\$\{{({STEP_ID}\.[^{{}}]+)\}}|{GENERATED.pattern}")


@dataclass(frozen=True, slots=True)
class Substitution:
    """For one destination. With no `origin`, secrets stay references, which is how an input is recorded."""

    vault: Vault
    observations: Observations
    generated: Generated
    origins_of_secret: Callable[[str], Collection[str]]
    origin: str | None = None
    origins_of_token: Callable[[str], Collection[str]] = lambda _: ()
    """Where a secret in a reply's field of this name may go, besides the site that gave it."""

    def text(self, text: str) -> str:
        """In one pass, so that a value from a page can never name a secret."""
        return _ANY_REFERENCE.sub(lambda found: as_text(self._value(found)), text)

    def address(self, url: str) -> str:
        """A value stays one part of the address, unless it is all of it."""

        def part(found: re.Match[str]) -> str:
            value = as_text(self._value(found))
            return value if found[0] in (url, value) else quote(value, safe="")

        return _ANY_REFERENCE.sub(part, url)

    def data(self, value: JsonValue) -> JsonValue:
        """A text that is one reference and nothing else takes that value's type."""
        match value:
            case str():
                return self._value(whole) if (whole := _ANY_REFERENCE.fullmatch(value)) else self.text(value)
            case list():
                return [self.data(item) for item in value]
            case dict():
                return {key: self.data(item) for key, item in value.items()}
        return value

    def _value(self, found: re.Match[str]) -> JsonValue:
        if name := found[1]:
            if self.origin is None:
                return found[0]
            if self.origin not in (allowed := self.origins_of_secret(name)):
                raise Refused(
                    f"{found[0]} may not be sent to {self.origin}, only to {', '.join(allowed) or 'no site'}. "
                    "Otherwise fail the step and say that the person can set secretOrigins in testing.config.json."
                )
            return self.vault.value(name)
        if name := found[3]:
            return self.generated.value(name)
        reference = Reference.parse(found[2], "")
        try:
            value = self.observations[reference.key].at(reference.path)
        except (KeyError, Missing):
            raise Refused(f"{reference} has not been observed in this instance.") from None
        self._require_allowed_destination(reference, value)
        return value

    def _require_allowed_destination(self, reference: Reference, value: JsonValue) -> None:
        request = self.observations[reference.key].capture.source
        home = origin_or_none(self.vault.reveal(str(request.get("url")))) if isinstance(request, dict) else None
        name = reference.path[-1] if reference.path else ""
        is_away = home and self.origin not in (None, home, *self.origins_of_token(name))
        if is_away and self.vault.redact(value) != value:
            raise Refused(
                f"{reference} is a secret from {home}, and may not be sent to {self.origin}. Fail the step, and say "
                f"that the person can list that site under {name!r} in secretOrigins, in testing.config.json."
            )
