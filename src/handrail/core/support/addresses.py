"""Telling this machine's own addresses, which no phone and no proxy can reach."""

from urllib.parse import urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    return host in LOOPBACK or f"[{host}]" in LOOPBACK or host.startswith("127.")
