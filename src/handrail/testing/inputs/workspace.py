"""From a path as someone typed it to a file inside the workspace."""

import os
import stat
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.paths import NATIVE

_NOT_A_PATH = Text(
    "{spelled!r} is not a path. Name a file in the workspace {workspace}.",
    "{spelled!r} 不是路径。请给出工作区 {workspace} 中的文件。",
)
_OUTSIDE = Text(
    "{spelled} leads to {path}, outside the workspace {workspace}. Copy the file into the workspace.",
    "{spelled} 指向 {path}，不在工作区 {workspace} 内。请把文件复制到工作区中。",
)
_MISSING = Text(
    "There is no file {path}. Check the name; a relative path starts at the workspace {workspace}.",
    "文件 {path} 不存在。请检查文件名；相对路径从工作区 {workspace} 算起。",
)
_UNREACHABLE = Text(
    "{path} cannot be reached ({reason}). Name a readable file in the workspace {workspace}.",
    "无法访问 {path}（{reason}）。请给出工作区 {workspace} 中可读的文件。",
)
_NOT_A_FILE = Text(
    "{path} is not a regular file. Name a file in the workspace {workspace}.",
    "{path} 不是普通文件。请给出工作区 {workspace} 中的文件。",
)


def workspace_file(workspace: Path, spelled: str) -> Path:
    """The resolved regular file. A relative path starts at the workspace, and no path may lead out of it."""
    root = NATIVE.resolve(str(workspace.absolute()))
    path = spelled

    def refused(problem: Text, reason: str | None = None) -> UserError:
        return UserError(problem.format(spelled=spelled, path=path, workspace=root, reason=reason))

    if not spelled or "\0" in spelled:
        raise refused(_NOT_A_PATH)
    try:
        path = NATIVE.resolve(spelled, root)
        # Resolving gives up at a loop of links, so `loop/../link` comes back with its last link not followed.
        again = NATIVE.resolve(path)
        if again != path and NATIVE.contains(root, again):
            raise refused(_MISSING)
        path = again
        if not NATIVE.contains(root, path):
            raise refused(_OUTSIDE)
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        raise refused(_MISSING) from None
    except OSError as error:
        raise refused(_UNREACHABLE, error.strerror) from None
    except ValueError:
        raise refused(_NOT_A_PATH) from None
    if not stat.S_ISREG(mode):
        raise refused(_NOT_A_FILE)
    return Path(path)
