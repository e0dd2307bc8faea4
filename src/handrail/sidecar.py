"""The resident process that the bridge starts. It serves on its standard streams and ends with them."""

import asyncio
import ctypes
import logging
import os
import sys
import threading

from handrail import app
from handrail.core.support.children import overhear_interrupts
from handrail.dsh.rpc import Peer
from handrail.dsh.service import Service

_SECONDS_TO_FINISH = 4
_M_ARENA_MAX = -8


def _limit_lifetime() -> None:
    """Once the host is gone, no stuck thread may keep this process alive."""
    timer = threading.Timer(_SECONDS_TO_FINISH, os._exit, [1])
    timer.daemon = True
    timer.start()


def _share_one_heap() -> None:
    """glibc gives threads up to eight heaps for each core, and every one of them keeps the memory that it frees."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


def _take_the_wire() -> Peer:
    """Move the wire off the standard streams, where a stray `print` or a child process could damage it."""
    peer = Peer(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return peer


async def _serve() -> None:
    peer = _take_the_wire()
    service = Service(peer, app.assemble)
    await peer.serve(service.methods, at_end=_limit_lifetime)
    await service.close(is_sidecar=True)


if __name__ == "__main__":
    overhear_interrupts()  # On Windows it shares the host's console, and must outlast it to say goodbye.
    _share_one_heap()
    logging.basicConfig(format="handrail: %(message)s")
    asyncio.run(_serve())
