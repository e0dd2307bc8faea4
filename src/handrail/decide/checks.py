"""What decision mode depends on. No backend is contacted: `handrail calibrate` does that."""

import importlib.util
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from handrail.core.checks import REPAIR_FOLDER, Check, blocker_of
from handrail.core.language import Text
from handrail.decide.backends import KEY_NAMES
from handrail.decide.settings import STORE, DecideSettings, read_settings

_EVERYWHERE = Text("every conversation is in decision mode", "所有对话都使用决策模式")
_BY_PRESET = Text(
    "only conversations that use the JEV preset are in decision mode", "只有选用 JEV 预设的对话使用决策模式"
)
_SHADOW = Text("{scope}; its checks are only recorded", "{scope}；授权检查只做记录")
_SDK = Text("typesafe-sdk is installed", "已安装 typesafe-sdk")
_NO_SDK = Text("typesafe-sdk is missing", "缺少 typesafe-sdk")
_REINSTALL = Text("install Handrail again", "重新安装 Handrail")
_MAY_ALLOW = Text("{backend}, which may allow, ask and deny", "{backend}，可以放行、询问和拒绝")
_MAY_NOT_ALLOW = Text("{backend}, which may only ask and deny", "{backend}，只能询问和拒绝")
_NO_KEY = Text("{key} is not set, so risky calls follow onGateFailure", "未设置 {key}，高风险调用按 onGateFailure 处理")
_NOT_IN_ENVIRONMENT = Text(
    "{key} is not in the environment, and a saved one cannot be read from here",
    "环境变量中没有 {key}，而这里读不到已保存的密钥",
)
_SET_KEY = Text(
    'save it in the web app (Settings, Models) or set the variable; or choose the backend "model"',
    '在网页应用（设置 → 模型）中保存，或设置该环境变量；也可以改用 "model" 后端',
)
_UNLESS_SAVED = Text("nothing, if you have saved it. Otherwise {fix}", "已保存则无需处理。否则请{fix}")
_READ_ONLY = Text("{folder} cannot be written, so no ledger is kept", "{folder} 无法写入，不会留下台账")


def checks(home: Path, keys: Mapping[str, str] | None = None) -> Iterator[Check]:
    """`keys` are the host's, if one is there to ask. Otherwise only the environment can be seen."""
    settings, folder = read_settings(home), home / STORE
    scope = _EVERYWHERE if settings.enabled else _BY_PRESET
    yield Check("mode", _SHADOW.format(scope=scope) if settings.shadow else scope)
    yield Check("sdk", _SDK) if importlib.util.find_spec("typesafe_sdk") else Check("sdk", _NO_SDK, _REINSTALL)
    yield _backend(settings, keys)
    if settings.ledger and folder.exists() and blocker_of(folder):
        yield Check("ledger", _READ_ONLY.format(folder=folder), REPAIR_FOLDER)


def _backend(settings: DecideSettings, keys: Mapping[str, str] | None) -> Check:
    known = keys or os.environ
    for name in settings.backends:
        if name in ("model", "local") or known.get(KEY_NAMES[name]):
            return Check("backend", (_MAY_ALLOW if settings.may_allow(name) else _MAY_NOT_ALLOW).format(backend=name))
    key = KEY_NAMES[settings.backend]
    if keys:
        return Check("backend", _NO_KEY.format(key=key), _SET_KEY)
    return Check("backend", _NOT_IN_ENVIRONMENT.format(key=key), _UNLESS_SAVED.format(fix=_SET_KEY), optional=True)
