"""What a person may set about requests."""

from pydantic import Field

from handrail.core.support.clock import DAY
from handrail.core.support.settings import Settings

_LONGEST_MS = 7 * DAY * 1000


class RequestSettings(Settings):
    wait_ms: int = Field(default=120_000, ge=0, le=_LONGEST_MS)
    """How long a call waits while somebody can answer, before the agent goes on with other work."""
    open_ms: int = Field(default=DAY * 1000, ge=1000, le=_LONGEST_MS)
    """How long a request can be answered."""
