"""Telling secrets, and hiding them in text that is stored or sent."""

import re
from collections.abc import Callable, Iterator

MASK = "***"

SECRET_WORDS = r"pass(?:word|wd|phrase)|pwd|token|secret|api[ _-]?key|密码|口令|令牌|密钥"
"""What people call a secret in a sentence."""

SECRET_NAME = (
    rf"(?:{SECRET_WORDS}|authorization|cookie|credential|(?<=[a-z\d][_.-])(?:pass|pw|auth)"
    r"|(?:access|secret|private|master|signing|encryption|app|account|license)[_-]?key(?:[_-]?base)?)"
)
"""How the name of a variable, key, option or header that holds one ends."""

SECRET_FILE = re.compile(
    r"\.env.*|.*\.env|id_\w+|ssh_host_\w+_key|.*\.(pem|key|ppk|p8|p12|pfx|jks|keystore|kdbx|gpg|asc|tfvars|tfstate)"
    r"|.*(credential|secret|password|service.?account|api.?key|private.?key)s?([._-].*)?|tokens?\.(json|txt)"
    r"|[._](npmrc|pypirc|netrc|pgpass|htpasswd|git|ssh|aws|gnupg|kube|docker|dsh)|kubeconfig",
    re.IGNORECASE,
)
"""The names of files and folders in which secrets tend to be kept."""

_PASSWORD_OPTIONS = {
    r"mysql(?:dump|admin)?|mariadb|7za?": "-p",
    r"sshpass|mongo(?:sh|dump|restore|export|import)?|twine|\w+(?:\ registry)?\ login": r"-p\ ?",
    r"(?:redis|valkey|keydb)-cli": r"-a\ ",
    r"sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip": r"-P\ ?",
    r"ldap\w+": r"-w\ ",
}
"""Programs, and the short option that gives them a password."""
_AFTER_OPTIONS = "|".join(
    rf"\b(?:{programs})\b[^\n;&|]{{0,256}}?\s(?-i:{option})" for programs, option in _PASSWORD_OPTIONS.items()
)

TOKENS = r"""(?ix: \b
    (?: (?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|pypi-|(?-i:AIza))[\w-]{16,}
      | (?:hf|gsk|sbp|dop_v1|shpat)_[a-z\d]{20,}
      | (?-i:A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z\d]{12,20}|AKID[A-Za-z\d]{32})\b
      | (?<!-)(?-i:eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+ ) )"""
"""Those that are known by their shape alone."""

# In each alternative, the last group is the secret.
_SECRETS = re.compile(
    rf"""
      (?:(?!(?<![\w-])pwd=[/$]|(?<=old)pwd){SECRET_NAME}|(?:webhook|ping|apprise)[_-]?urls?)(?:\\?["'])?\s?[=:：]\s?
          (?: \\?"(?:(?:bearer|basic)\s)?([^"\\\n]{{1,512}})\\?"
            | '(?:(?:bearer|basic)\s)?([^'\n]{{1,512}})'
            | ["']?(?:(?:bearer|basic)\s)?([^\s"'&;,，。]+) )
    | (?: \bbearer\s | /bot/v2/hook/ | --(?:pass|(?!no-)[a-z-]{{0,24}}?{SECRET_NAME})\ ["']?(?!-) )
          ([^\s"'&;,]+)
    | ://[^\s/:@]{{0,256}}: ([^\s/@]{{1,512}}) (?=@)
    | \bcurl\b[^\n]{{0,256}}?\s(?:-u|--user)\s?["']?[^\s:]{{1,256}}: ([^\s"'&;]+)
    | (?:{_AFTER_OPTIONS})["']? ([^\s"'&;]+)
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
