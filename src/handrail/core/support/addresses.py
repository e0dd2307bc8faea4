"""Telling this machine's own addresses, which no phone and no proxy can reach."""

import ipaddress
from urllib.parse import urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")


def is_loopback(address: str) -> bool:
    try:
        host = urlsplit(address).hostname or ""
        if host.rpartition(".")[2] == "localhost":
            return True
        number = ipaddress.ip_address(host)
    except ValueError:
        return False
    return number.is_loopback or number.is_unspecified
