"""Making every profile of a home load Handrail, and taking that back."""

import json
import re
import shutil
import stat
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.nodes import SequenceNode

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER
from handrail.core.support.files import write_atomically
from handrail.dsh.patches import BRIDGE, BRIDGE_ID, PATCH_FILE, Row, bridge_row, inserted, read_rows

_SHARED_ROW = Text(
    '{file} inserts "handrail" together with other plugins. Remove that entry by hand.',
    '{file} 将 "handrail" 与其他插件写在同一个 insert 中，请手动删除该条目。',
)
_NOT_OURS = Text(
    "{folder} is not empty. Choose a new folder for the bundle.", "{folder} 不是空文件夹，请为插件包选择一个新文件夹。"
)


def install(home: Path) -> Path:
    """Copy the bridge into the home and add its row to the home's patch file, which is returned."""
    file, bridge = home / PATCH_FILE, home / OWN_FOLDER / "bridge"
    text = _without_our_row(file) if file.exists() else ""
    _copy_bridge(bridge)
    _save(file, _with_row(text, bridge_row(str(bridge / "index.js"), file)))
    return file


def uninstall(home: Path) -> bool:
    """Take the row and the bridge out again, leaving all data. False if there was no row."""
    file = home / PATCH_FILE
    if found := installed_row(home) is not None:
        text = _without_our_row(file)
        if text.strip() or file.is_symlink():
            _save(file, text if _compose(text) else f"{text}[]\n")
        else:
            file.unlink()
    shutil.rmtree(home / OWN_FOLDER / "bridge", ignore_errors=True)
    return found


def installed_row(home: Path) -> Row | None:
    file = home / PATCH_FILE
    entries = inserted(read_rows(file)) if file.exists() else []
    return next((entry for entry in entries if entry.get("id") == BRIDGE_ID), None)


def is_outdated(home: Path) -> bool:
    """Whether the installed bridge differs from this package's."""
    copies = ((file, home / OWN_FOLDER / "bridge" / file.name) for file in BRIDGE.iterdir())
    return not all(copy.is_file() and copy.read_bytes() == file.read_bytes() for file, copy in copies)


def write_bundle(folder: Path) -> None:
    """Write a plugin package that the desktop app can add."""
    package = json.loads((BRIDGE / "package.json").read_bytes())
    if folder.exists() and any(folder.iterdir()) and not (folder / "sidecar.js").exists():
        raise UserError(_NOT_OURS.format(folder=folder))
    _copy_bridge(folder)
    package["dsh"] = {**package.get("dsh", {}), "bundle": {"patch": f"./{PATCH_FILE}"}}
    rows = [bridge_row(package["name"], folder / PATCH_FILE)]
    for name, content in (("package.json", package), (PATCH_FILE, rows)):
        write_atomically(folder / name, json.dumps(content, indent=2).encode())


def _copy_bridge(folder: Path) -> None:
    for file in BRIDGE.iterdir():
        write_atomically(folder / file.name, file.read_bytes())


# The user's file is edited as text, at positions that the parser gives. Loading and dumping it would restyle it.


def _compose(text: str) -> SequenceNode | None:
    rows: SequenceNode | None = YAML(typ="base").compose(text)
    return rows


def _with_row(text: str, row: Row) -> str:
    ours, rows = json.dumps(row, ensure_ascii=False), _compose(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    if rows is None:
        return f"{text}- {ours}{newline}"
    start = rows.start_mark.index
    if rows.flow_style:
        return f"{text[: start + 1]}{ours}{',' if rows.value else ''}{text[start + 1 :]}"
    return f"{text[:start]}- {ours}{newline}{' ' * rows.start_mark.column}{text[start:]}"


def _without_our_row(file: Path) -> str:
    ids = [[entry.get("id") for entry in inserted([row])] for row in read_rows(file)]
    text = file.read_bytes().decode()
    if any(BRIDGE_ID in row and len(row) > 1 for row in ids):
        raise UserError(_SHARED_ROW.format(file=file))
    rows = _compose(text)
    if rows is None or [BRIDGE_ID] not in ids:
        return text
    node = rows.value[ids.index([BRIDGE_ID])]
    before, last = text[: node.start_mark.index], node
    # A block's own end lies beyond the comments that follow it.
    while isinstance(last.value, list) and not last.flow_style:
        last = last.value[-1] if isinstance(last, SequenceNode) else last.value[-1][1]
    after = text[last.end_mark.index :]
    if rows.flow_style:
        return before + re.sub(r"^\s*,", "", after)
    return re.sub(r"-\s+\Z", "", before) + re.sub(r"^ *\r?\n *", "", after)


def _save(file: Path, text: str) -> None:
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o600
    write_atomically(file.resolve(), text.encode(), mode)
