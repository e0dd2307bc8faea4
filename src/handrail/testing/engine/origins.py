"""Which sites a test may contact: those that the person or the settings name."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

from handrail.testing.errors import Refused

URL = re.compile(r"https?://[^\s<>\"'`\\\u2018-\u201f\u3000-\u303f\uff00-\uffef]+", re.IGNORECASE)
_START = re.compile(r"https?://(?:[^\s/@]+@)?(?:\[[\da-f:]+\]|[a-z\d_-]+(?:\.[a-z\d_-]+)*)(?::\d+)?", re.IGNORECASE)
_BARE = re.compile(r"(?<![\w@./-])(?:localhost(?::\d+)?|www(?:\.[a-z\d-]+){2,})", re.I | re.ASCII)
_BARE_IP = re.compile(r"(?<![\w@./-])\d+(?:\.\d+){3}(?::\d+|(?=/(?!\d)))", re.ASCII)
_DEFAULT_PORTS = {"http": 80, "https": 443}


@lru_cache(maxsize=64)
def origin_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise Refused(f"{url[:200]} is not an address.") from None
    # A browser reads a backslash as a slash, and so would find another host in the address.
    if parts.scheme not in _DEFAULT_PORTS or not host or "\\" in parts.netloc:
        raise Refused(f"{url[:200]} is not an http or https address.")
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def origins_in(text: str) -> list[str]:
    """In the order of the text. `localhost:3000` and `www.example.com` count without their scheme.

    An IP address is as often something to type into a form. It needs a port or a path, and no URL beside it.
    """
    found = [(start.start(), start[0]) for start in _START.finditer(text)]
    for bare in [*_BARE.finditer(text), *(() if found else _BARE_IP.finditer(text))]:
        found.append((bare.start(), f"{'https' if bare[0].lower().startswith('www') else 'http'}://{bare[0]}"))
    return [origin for _, url in sorted(found) if (origin := origin_or_none(url))]


def origin_or_none(url: str) -> str | None:
    try:
        return origin_of(url)
    except Refused:
        return None
