"""Telling a process from a later one that has its id."""

import psutil


def start_of(process: psutil.Process) -> str:
    # On Linux the time of a start is counted from that of the boot, which moves when the clock is set.
    return f"{process.create_time() - (psutil.boot_time() if psutil.LINUX else 0):.2f}"
