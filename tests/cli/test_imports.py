"""A command starts without importing what it does not use."""

import re
import sys

import pytest

from handrail.rehearsal import ScriptedModel
from tests.host.harness import handrail

PYDANTIC = {"pydantic", "pydantic_core", "annotated_types", "typing_extensions", "typing_inspection"}


def imported(*args, env):
    done = handrail(*args, env={**env, "PYTHONVERBOSE": "1"})
    assert done.returncode == 0
    return set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))


def libraries(modules):
    tops = {module.partition(".")[0] for module in modules if not module.startswith("_")}
    return tops - sys.stdlib_module_names - {"handrail", "sitecustomize"}


def below(package, modules):
    return {module.split(".")[package.count(".") + 1] for module in modules if module.startswith(f"{package}.")}


def test_help(world):
    modules = imported("--help", env=world.env)
    assert libraries(modules) == {"click"}
    assert below("handrail", modules) == {"cli", "core"}
    assert not modules & {"asyncio", "sqlite3", "handrail.core.effects"}


@pytest.mark.heavy
def test_run(own_world):
    with ScriptedModel() as model:
        modules = imported("run", model.script("Hello.").prompt, env=own_world.env | model.env)
    assert libraries(modules) == {"click", "deepseek_harness_runtime"}


def test_check(world):
    modules = imported("check", "ls", env=world.env)
    assert libraries(modules) <= PYDANTIC | {"click", "filelock", "psutil", "zstandard"}
    assert below("handrail", modules) == {"app", "cli", "core", "dsh", "effects", "guard"}
    assert below("handrail.dsh", modules) == {"call_kinds"}
    assert below("handrail.effects", modules) & {"bash", "cmd", "javascript", "powershell", "python"} == {"bash"}
    assert not below("handrail.guard", modules) & {"feature", "views"}
