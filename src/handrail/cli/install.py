"""`handrail install` and `handrail uninstall`."""

from pathlib import Path

import click

from handrail.cli.options import FOLDER, with_dsh_home
from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import find_dsh_home

_INSTALLED = Text(
    "Added Handrail to {file}. Start your DSH, and `handrail doctor` then says what Handrail found in it.",
    "已把 Handrail 加入 {file}。启动你的 DSH 之后，`handrail doctor` 会说明 Handrail 在其中的情况。",
)
_BUNDLED = Text(
    "Wrote a plugin bundle to {folder}. Add that folder on the desktop app's plugin page.",
    "已把插件包写入 {folder}。请在桌面应用的插件页添加该文件夹。",
)
_REMOVED = Text("Removed Handrail from {home}. Its data is still there.", "已从 {home} 移除 Handrail，其数据仍然保留。")
_COPIES = Text(
    "The checkpoints in {folder} hold copies of your files, such as .env.local. "
    "`handrail checkpoints --clear` deletes them.",
    "{folder} 中的检查点保存着你的文件副本（例如 .env.local）。`handrail checkpoints --clear` 可将其删除。",
)
_ABSENT = Text("Handrail is not installed in {home}.", "{home} 中没有安装 Handrail。")


@click.command()
@click.option("--bundle", type=FOLDER, help="Write a plugin bundle here instead.")
@with_dsh_home
def install(*, bundle: Path | None, dsh_home: Path | None) -> None:
    """Make every DSH profile of the home load Handrail."""
    from handrail.dsh import install as installer

    if bundle:
        installer.write_bundle(bundle.absolute())
        say(_BUNDLED.format(folder=bundle.absolute()))
    else:
        say(_INSTALLED.format(file=installer.install(find_dsh_home(dsh_home))))


@click.command()
@with_dsh_home
def uninstall(*, dsh_home: Path | None) -> None:
    """Take Handrail out of the home again, leaving your own rows and all data."""
    from handrail.dsh import install as installer
    from handrail.guard.settings import GuardSettings, read_settings

    home = find_dsh_home(dsh_home)
    say((_REMOVED if installer.uninstall(home) else _ABSENT).format(home=home))
    try:
        folder = read_settings(home).folder(str(home)) / "checkpoints"
    except UserError:
        folder = GuardSettings().folder(str(home)) / "checkpoints"
    if any(folder.glob("*/")):
        say(_COPIES.format(folder=folder))
