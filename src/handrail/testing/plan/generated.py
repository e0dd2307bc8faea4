"""Values that are fresh for each instance, and the same within it. Exported tests get a copy."""

import re
import secrets
import string
import time
from contextlib import suppress
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

GENERATED = re.compile(r"\$\{(unique|timestamp|today(?:[+-]\d{1,4})?|random(?::[1-9]\d?)?)\}")

_SURELY_GENERATED = 6
"""A value of this length does not turn up elsewhere by chance."""


class Generated:
    def __init__(self, timezone: str = "") -> None:
        """`timezone` is the browser's, if that is not the machine's."""
        self._timezone = timezone
        self._values: dict[str, str] = {}

    def fill(self, text: str) -> str:
        return GENERATED.sub(lambda found: self.value(found[1]), text)

    def value(self, name: str) -> str:
        if name not in self._values:
            self._values[name] = _fresh(name, self._timezone)
        return self._values[name]

    def generalise(self, text: str) -> str:
        """Put the placeholders back where the text, copied from a page, holds generated values."""
        for name, value in self._values.items():
            if len(value) >= _SURELY_GENERATED:
                text = text.replace(value, f"${{{name}}}")
        return text


def _today(timezone: str) -> date:
    with suppress(ValueError, OSError, ZoneInfoNotFoundError):  # The browser reports a zone that does not exist.
        return datetime.now(ZoneInfo(timezone) if timezone else None).date()
    return date.today()


def _fresh(name: str, timezone: str) -> str:
    if name == "unique":
        return "".join(secrets.choice(string.ascii_lowercase) for _ in range(8))
    if name == "timestamp":
        return str(time.time_ns() // 10**6)
    if name.startswith("today"):
        return (_today(timezone) + timedelta(int(name.removeprefix("today") or 0))).isoformat()
    least = 10 ** (int(name.partition(":")[2] or 6) - 1)
    return str(least + secrets.randbelow(9 * least))
