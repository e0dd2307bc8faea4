"""A command starts without importing what it does not use."""

import re
import sys

from tests.host.harness import handrail

TYPER = {"typer", "annotated_doc", "shellingham", "typing_extensions"}
PYDANTIC = {"pydantic", "pydantic_core", "annotated_types", "typing_inspection"}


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
    assert libraries(modules) <= TYPER
    assert below("handrail", modules) == {"cli", "core"}
    assert not modules & {"asyncio", "sqlite3", "handrail.core.effects"}


def test_check(world):
    modules = imported("check", "ls", env=world.env)
    assert libraries(modules) <= TYPER | PYDANTIC | {"filelock", "psutil", "zstandard"}
    assert below("handrail", modules) == {"app", "cli", "core", "effects", "guard"}
    assert below("handrail.effects", modules) & {"bash", "cmd", "javascript", "powershell", "python"} == {"bash"}
    assert not below("handrail.guard", modules) & {"feature", "views"}
