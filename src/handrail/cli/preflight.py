"""What is checked before a host is started."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from handrail import __version__
from handrail.core.checks import blocker_of
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER, SETTINGS_SUFFIX, find_dsh_home

if TYPE_CHECKING:
    import psutil

MEND_HOME = Text(
    "repair its owner and permissions, or choose another folder with --dsh-home",
    "修复其所有者和权限，或用 --dsh-home 另选一个文件夹",
)
MEND_PORT = Text(
    "if DSH is running already, use its page; else choose a port with `handrail web --port N`",
    "如果 DSH 已在运行，请直接使用它的页面；否则用 `handrail web --port N` 另选一个端口",
)
_DEFAULT_PORT = 3080
_TAKEN = Text("port {port} is not available ({reason})", "端口 {port} 不可用（{reason}）")
_UNWRITABLE = Text(
    "DSH keeps its data in {home}, but {folder} cannot be written", "DSH 的数据保存在 {home}，但无法写入 {folder}"
)


def unwritable(home: Path) -> Text | None:
    """Why the host could not keep its data there. One run with sudo leaves folders that belong to root."""
    folders = home, *(home / name for name in (OWN_FOLDER, "profiles", "sessions"))
    blocker = next(filter(None, map(blocker_of, folders)), None)
    return _UNWRITABLE.format(home=home, folder=blocker) if blocker else None


def taken_port(home: Path, chosen: int | None = None) -> Text | None:
    """Why the web app could not listen. A patch file may set another default, which is left to the host."""
    import socket

    from handrail.dsh.patches import patch_files

    if chosen is None and any(b"webserver" in file.read_bytes() for file in patch_files(home)):
        return None
    port = _DEFAULT_PORT if chosen is None else chosen
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        return _TAKEN.format(port=port, reason=os.strerror(error.errno or 0))
    return None


def other_hosts(home: Path) -> list["psutil.Process"]:
    """The running processes of any DSH but the bundled one that use this home."""
    import psutil

    from handrail.dsh.launch import is_bundled
    from handrail.guard.storage import liveness

    found = []
    for process in liveness.dsh_processes():
        with suppress(psutil.Error):
            its_home = Path(process.environ().get("DSH_HOME") or "~/.dsh").expanduser()
            if its_home.resolve() == home.resolve() and not is_bundled(process.exe()):
                found.append(process)
    return found


def checked_home(explicit: Path | None) -> Path:
    """The DSH home, once it is known to be writable and its settings files good."""
    home = find_dsh_home(explicit)
    if flaw := unwritable(home):
        raise UserError(Text("{flaw}: {fix}.", "{flaw}：请{fix}。").format(flaw=flaw, fix=MEND_HOME))
    if files := sorted(home.glob(f"*{SETTINGS_SUFFIX}")):
        _check_settings(home, files)
    return home


def _check_settings(home: Path, files: list[Path]) -> None:
    """Loading their models takes longer than all the rest, so files that have passed are not checked again."""
    from handrail.core.support.files import fingerprint, write_atomically

    passed = home / OWN_FOLDER / "launch" / "settings-checked"
    state = repr([__version__, *((file.name, fingerprint(file.stat())) for file in files if file.exists())]).encode()
    if not (passed.exists() and passed.read_bytes() == state):
        from handrail import app

        app.check_settings(home)
        write_atomically(passed, state, durable=False)
