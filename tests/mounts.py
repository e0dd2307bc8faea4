"""Real mounts, for tests of disks that are full, read-only or do not answer."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path


def passed_with_its_own_mounts(request, tmp_path):
    """Runs the test again in a user namespace, where anyone may mount and nobody else sees it. False in that run."""
    if os.environ.get("HAS_OWN_MOUNTS"):
        return False
    pytest = [sys.executable, "-m", "pytest", "-q", "--basetemp", tmp_path / "own", request.node.nodeid]
    env, root = os.environ | {"HAS_OWN_MOUNTS": "1"}, request.config.rootpath
    subprocess.run(["unshare", "--map-root-user", "--mount", *pytest], env=env, cwd=root, check=True)
    return True


def mount(*args, **options):
    subprocess.run(["mount", *args], check=True, **options)


@contextmanager
def hanging(folder):
    """Covers the folder with a FUSE file system whose server never answers, like a share whose machine is off."""
    with open("/dev/fuse", "r+b", buffering=0) as device:
        options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0"
        mount("-i", "-t", "fuse", "-o", options, "silent", folder, pass_fds=[device.fileno()])
        yield
    subprocess.run(["umount", "--lazy", "--no-canonicalize", folder], check=True)


def waiting_for_a_mount(process):
    """How many of its threads are stuck in the kernel, waiting for a disk."""
    count = 0
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with suppress(OSError):
            count += "State:\tD" in (thread / "status").read_text()
    return count
