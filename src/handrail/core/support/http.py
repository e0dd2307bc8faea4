"""The HTTP client. It is httpx2 because httpx cannot read the `[::1]` that DSH adds to `NO_PROXY`."""

import httpx2

from handrail.core.support.addresses import LOOPBACK

# A proxy from the environment cannot reach this machine's own ports.
_DIRECT = {f"all://{host}": None for host in LOOPBACK}


def http_client() -> httpx2.AsyncClient:
    """It has no time limit of its own."""
    return httpx2.AsyncClient(timeout=None, mounts=_DIRECT)
