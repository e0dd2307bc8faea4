"""`handrail pair`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from handrail.cli.options import with_dsh_home
from handrail.cli.preflight import checked_home
from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language

if TYPE_CHECKING:
    from handrail.core.host import Host

_SCAN = Text(
    "Scan this with Feishu or Lark, or open the link, and confirm there:\n{link}",
    "请用飞书或 Lark 扫码，或打开链接，然后在那里确认：\n{link}",
)


@click.command()
@with_dsh_home
def pair(*, dsh_home: Path | None) -> None:
    """Set up Feishu or Lark by scanning one QR code."""
    import asyncio

    say(asyncio.run(_pair(checked_home(dsh_home))))


async def _pair(home: Path) -> Text:
    """It needs a host, whose credential store keeps the app's secret."""
    from handrail import app
    from handrail.dsh.driver import drive
    from handrail.dsh.launch import Launch
    from handrail.dsh.rpc import RpcError
    from handrail.notify.scanning import qr_code, require_no_app, set_up

    hosts: list[Host] = []

    def assemble(home: Path, host: "Host", events: Any) -> Any:
        hosts.append(host)
        return app.assemble(home, host, events)

    def show(link: str) -> None:
        qr_code(link).terminal(compact=True, border=2)
        say(_SCAN.format(link=link))

    require_no_app(home)
    try:
        async with drive(Launch(home, "headless"), assemble=assemble):
            return await set_up(home, hosts[0], system_language(), show)
    except RpcError as error:
        raise UserError(Text.plain(str(error))) from None
