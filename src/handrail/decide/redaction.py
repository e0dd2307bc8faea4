"""What is hidden from a backend. Each value gets a label of its own, so that two hosts stay two."""

import ipaddress
import re
from contextlib import suppress
from pathlib import Path

from handrail.core.support.masking import mask, mask_code

MOST_STATE = 16_000

_CUT = "\n[...]\n"
_PRIVATE = re.compile(
    r"""
      (?<![\w.+-]) (?P<login> [\w.+-]{1,64} ) (?=@[\w.-]{1,253}:\S)
    | (?<![\w.+-]) (?P<email> [\w.+-]{1,64} @ [\w.-]{1,253} \.[a-z]{2,24} ) \b
    | (?<![\w.]) (?P<address> \d{1,3}(?:\.\d{1,3}){3} | f[cde][0-9a-f]{2}:[0-9a-f:]{2,36} ) (?!\w|\.\d)
    | (?<![\w.-]) (?P<host> \w[\w.-]{0,252} \.(?:internal|intranet|local|localdomain|lan|corp|svc|home\.arpa) )
        (?![\w-]|\.\w)
    | (?<![\w.]) (?P<homes> /home/ | /Users/ | [a-z]:[\\/]{1,2}Users[\\/]{1,2} )
        (?: (?P<account> [^\s\\/"'`;&|<>()\u3000-\u9fff\uff00-\uffef]{1,64} | [\u3040-\u9fff]{1,8}\w* (?=[\\/"']) )
          | (?P<unspaced> [\u3040-\u9fff]+\w* ) )
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# A secret runs to the next space, and Chinese has none. What follows may be a withdrawal.
_SENTENCE = re.compile(r"[，。；！？、）]|(?<=[!-~])[\u4e00-\u9fff]")
_REFUSAL = re.compile(r"(?i:no|not|none|never|don|denied|revoked|withdrawn|cancell?ed)\W?|[请先都千万]*[不别勿禁].*")


class Redactor:
    """Use one for all the parts of a state, so that they agree on the labels."""

    def __init__(self, paths: str = "") -> None:
        """`paths` is text with no sentences in it, which shows where the account names in it end."""
        self.has_hidden_words = False
        """Chinese has no spaces, so the rest of a sentence may have been masked with an account name."""
        self._accounts = {found[str(found.lastgroup)] for found in _PRIVATE.finditer(paths) if found["homes"]}
        self._labels: dict[str, str] = {}
        self._home = re.compile(rf"(?<![\w.]){re.escape(str(Path.home()))}(?![\w.-])", re.ASCII)

    def __call__(self, text: str) -> str:
        return _PRIVATE.sub(self._hide, mask(self._without_home(text), self._hide_secret))

    def code(self, text: str, *, is_shell: bool) -> tuple[str, bool]:
        """The masked code, and whether masking has left all that could run visible."""
        masked, is_whole = mask_code(self._without_home(text), self._hide_secret, is_shell=is_shell)
        return _PRIVATE.sub(self._hide, masked), is_whole

    def _without_home(self, text: str) -> str:
        return self._home.sub("~", text.encode(errors="replace").decode())

    def _label(self, kind: str, value: str) -> str:
        return self._labels.setdefault(value, f"<{kind}-{len(self._labels) + 1}>")

    def _hide_secret(self, value: str) -> str:
        end = found.start() if (found := _SENTENCE.search(value)) else len(value)
        return value if not end or _REFUSAL.fullmatch(value) else self._label("secret", value[:end]) + value[end:]

    def _hide(self, found: re.Match[str]) -> str:
        kind = str(found.lastgroup)
        if kind == "address" and not _is_private(found[kind]):
            return found[kind]
        if kind == "unspaced":
            return found["homes"] + self._hide_account(found[kind])
        return (found["homes"] or "") + self._label(kind, found[kind].lower() if kind == "host" else found[kind])

    def _hide_account(self, words: str) -> str:
        name = max(filter(words.startswith, self._accounts), key=len, default=words)
        self.has_hidden_words |= name not in self._accounts
        return self._label("account", name) + words.removeprefix(name)


def _is_private(text: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(text)
        return not (address.is_global or address.is_loopback or address.is_unspecified)
    return False


def advisory_state(text: str) -> str:
    """Masked, and if it is too long, cut to its first 70% and its end."""
    text, room = Redactor()(text), MOST_STATE - len(_CUT)
    head = room * 7 // 10
    return text if len(text) <= MOST_STATE else text[:head] + _CUT + text[head - room :]
