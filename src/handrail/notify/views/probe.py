"""A webhook can only be tried by posting to it, so the page's Check does."""

import asyncio

from handrail.core.checks import Check
from handrail.core.language import Text
from handrail.notify.faults import NETWORK, Fault
from handrail.notify.service import NotifyService
from handrail.notify.settings import WEBHOOK_SECRET, read_settings, secrets_of

_SECONDS = 15
_LINE = "DSH: webhook check / Webhook 检查"
_POSTED = Text("the webhook took a line of text, which is now in the group", "Webhook 可用，已向群里发送一行文字")
_SILENT = Text("the webhook did not answer in time", "Webhook 未及时应答")


async def probe(service: NotifyService) -> list[Check]:
    from handrail.notify.delivery.channels import Channels
    from handrail.notify.lark.api import Webhook

    settings, secrets = read_settings(service.home), await secrets_of(service.host)
    if not (settings.enabled and settings.webhook_url) or settings.dry_run:
        return []
    http = Channels(settings, secrets).http
    try:
        async with asyncio.timeout(_SECONDS):
            await Webhook(http, settings.webhook_url.get_secret_value(), secrets[WEBHOOK_SECRET]).send({"text": _LINE})
    except Fault as fault:
        return [Check("webhook", fault.detail, fault.fix)]
    except TimeoutError:
        return [Check("webhook", _SILENT, NETWORK)]
    finally:
        await http.aclose()
    return [Check("webhook", _POSTED)]
