"""The codes behind `/guard allow`: the person's way to let one exact call through, once."""

import hashlib
import itertools
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core.calls import ToolCall
from handrail.core.effects import Effect
from handrail.core.language import Text
from handrail.core.support.clock import Clock

LIFETIME_SECONDS = 600

_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_CODE_LENGTH = 6
_COMMENTARY = ("description", "justification", "timeoutMs")


@dataclass(slots=True)
class _Code:
    code: str
    conversation: str
    reason: Text
    issued: float


class Allowances:
    """Held in memory only: a restart forgets them, which loosens nothing."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._offered: dict[str, _Code] = {}
        """By the call's fingerprint, oldest first."""
        self._allowed: dict[str, _Code] = {}

    def offer(self, call: ToolCall, effects: Sequence[Effect], reason: Text) -> str:
        for old in list(itertools.takewhile(lambda key: not self._lasts(self._offered[key]), self._offered)):
            del self._offered[old]
        key = _fingerprint(call, effects)
        if key not in self._offered or not self._lasts(self._offered[key]):
            code = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in secrets.token_bytes(_CODE_LENGTH))
            self._offered[key] = _Code(code, call.session.conversation, reason, self._clock())
        return self._offered[key].code

    def allow(self, code: str, conversation: str) -> Text | None:
        """What the code lets through, or None if this conversation has no such code."""
        for key, offered in self._offered.items():
            if (offered.code, offered.conversation) == (code.lower(), conversation) and self._lasts(offered):
                self._allowed[key] = offered
                return offered.reason
        return None

    def holds(self, call: ToolCall, effects: Sequence[Effect]) -> bool:
        code = self._allowed.get(_fingerprint(call, effects)) if self._allowed else None
        return code is not None and self._lasts(code)

    def spend(self, call: ToolCall, effects: Sequence[Effect]) -> bool:
        self._allowed = {key: code for key, code in self._allowed.items() if self._lasts(code)}
        if not self._allowed or not self._allowed.pop(key := _fingerprint(call, effects), None):
            return False
        self._offered.pop(key, None)
        return True

    def _lasts(self, code: _Code) -> bool:
        return 0 <= self._clock() - code.issued < LIFETIME_SECONDS


def _fingerprint(call: ToolCall, effects: Sequence[Effect]) -> str:
    # An effect names its resolved targets, and the digest of any script that it comes from.
    args = {name: value for name, value in call.args.items() if name not in _COMMENTARY}
    exact = [call.session.conversation, call.cwd, call.tool, args, repr(tuple(effects))]
    return hashlib.sha256(json.dumps(exact, sort_keys=True).encode()).hexdigest()
