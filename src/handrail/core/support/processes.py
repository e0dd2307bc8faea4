"""Telling a process from a later one that has its id."""

import psutil


def start_of(process: psutil.Process) -> str:
    # On Linux the time of a start is counted from that of the boot, which moves when the clock is set.
    return f"{process.create_time() - (psutil.boot_time() if psutil.LINUX else 0):.2f}"


def process_name(pid: int) -> str:
    """It names one process for good, although ids are used again."""
    return f"{pid}@{start_of(psutil.Process(pid))}"


def is_alive(name: str) -> bool:
    try:
        pid = int(name.partition("@")[0])
        return process_name(pid) == name and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError):
        return False
