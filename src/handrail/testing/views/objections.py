"""Settings that would load, and then fail the next run."""

import importlib.util
import os
import shutil

from handrail.core.checks import install_library
from handrail.core.language import Text

_ESCAPES = Text(
    "It leads outside the workspace. To keep runs elsewhere, give an absolute path.",
    "该路径指向工作区之外。若要把测试记录放在别处，请填写绝对路径。",
)
_NO_VIDEO = Text("Video needs PyAV. To install it, {fix}.", "录制视频需要 PyAV。请{fix} 安装。")
_NO_PROGRAM = Text("There is no such program.", "找不到这个程序。")


def _output_folder(path: object) -> Text | None:
    return _ESCAPES if os.path.normpath(str(path)).split(os.sep)[0] == os.pardir else None


def _video(is_on: object) -> Text | None:
    return _NO_VIDEO.format(fix=install_library("av")) if is_on and not importlib.util.find_spec("av") else None


def _browser(path: object) -> Text | None:
    return None if shutil.which(os.path.expanduser(str(path))) else _NO_PROGRAM


OBJECTIONS = {"outputDir": _output_folder, "recording": _video, "browserPath": _browser}
