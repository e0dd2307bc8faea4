"""Hiding secrets in text that is stored or sent."""

import re
from collections.abc import Callable, Iterator

MASK = "***"

_NAMES = r"""
    password|passwd|passphrase|secret|token|authorization|cookie|(?:api|access|secret|private)[_-]?key
    |webhook[_-]?url|ping[_-]?url|apprise[_-]?urls|密码|密钥|令牌
"""

TOKENS = r"""(?ix: \b
    (?: (?:sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|pypi-|(?-i:AIza))[\w-]{16,}
      | AKIA[A-Z0-9]{16}\b
      | (?<!-)(?-i:eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+ ) )"""
"""Those that are known by their shape alone."""

# In each alternative, the last group is the secret.
_SECRETS = re.compile(
    rf"""
      (?:{_NAMES})(?:\\?["'])?\s?[=:：]\s?
          (?: \\?"(?:(?:bearer|basic)\s)?([^"\\\n]{{1,512}})\\?"
            | '(?:(?:bearer|basic)\s)?([^'\n]{{1,512}})'
            | ["']?(?:(?:bearer|basic)\s)?([^\s"'&;,，。]+) )
    | (?: \bbearer\s | /bot/v2/hook/ | --(?:password|passphrase|token|(?:client-)?secret|api-key)\ ["']?(?!-) )
          ([^\s"'&;,]+)
    | ://[^\s/:@]{{0,256}}: ([^\s/@]{{1,512}}) (?=@)
    | \bcurl\b[^\n]{{0,256}}?\s(?:-u|--user)\s?["']?[^\s:]{{1,256}}: ([^\s"'&;]+)
    | \b(?:mysql(?:dump|admin)?|mariadb|sshpass)\b[^\n]{{0,256}}?\s(?-i:-p)(?:(?<=sshpass\ -p)\ )?["']? ([^\s"'&;]+)
    | PRIVATE\ KEY-----(?:\\n|\s)* ((?:[\w+/=]{{16,}}(?:\\n|\s)*)+[\w+/=]*)
    | ({TOKENS})
    """,
    re.IGNORECASE | re.VERBOSE,
)

_LOOKED_UP = re.compile(r"\$\(|`|\$\{?[A-Z_]+\}?$")
_SYNTAX = re.compile(r"""[\s;&|<>`"'(]""")
"""What is masked as a secret and holds any of this could be code."""

_SHORTEST_KNOWN = 8
_known: dict[str, str] = {}


def keep_masked(name: str, value: str) -> None:
    """Have `mask` hide this value from now on, since a key may have no shape to know it by."""
    if len(value := value.strip()) >= _SHORTEST_KNOWN:
        _known[name] = value


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the text holds assigned secrets, passwords in addresses and options, keys, and well-known tokens."""
    return (found.span(found.lastindex or 0) for found in _SECRETS.finditer(text))


def mask(text: str, label: Callable[[str], str] = lambda secret: MASK) -> str:
    """Replace each secret with its label."""
    parts: list[str] = []
    done = 0
    for start, end in secret_spans(text):
        parts += text[done:start], label(text[start:end])
        done = end
    text = "".join(parts) + text[done:]
    for secret in [*_known.values()]:
        if secret in text:
            text = text.replace(secret, label(secret))
    return text


def mask_code(code: str, label: Callable[[str], str] = lambda secret: MASK, *, is_shell: bool) -> tuple[str, bool]:
    """For whoever is to approve it: the masked text, and whether that leaves out nothing that could run."""
    hidden: dict[str, str] = {}

    def hide(secret: str) -> str:
        if _LOOKED_UP.match(secret) and secret not in _known.values():  # `TOKEN=$(...)` holds a command.
            return secret[0] + mask(secret[1:], hide)
        return hidden.setdefault(secret, label(secret))

    shown = mask(code, hide)
    # In `token= rm x`, the word after the sign is the program.
    programs = (re.search(rf"(?:=\s|\n){re.escape(secret)}", shown) for secret in set(hidden.values()))
    return shown, not (any(map(_SYNTAX.search, hidden)) or (is_shell and any(programs)))
