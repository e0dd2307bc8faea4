"""What a screenshot must not show."""

from playwright.async_api import Locator

from handrail.testing.browser.tabs import Tabs
from handrail.testing.secrets.vault import Vault

_SHOWN = "all => all.map(node => node.localName === 'body' ? node.innerText : node.value)"


async def showing_secrets(tabs: Tabs, vault: Vault) -> list[Locator]:
    """The page's words are compared here, so that no page is ever handed a secret that it does not have."""
    found: list[Locator] = []
    for frame in () if vault.is_empty else tabs.frames():
        parts = frame.locator("css=body, input:not([type=password]), textarea")
        for at, text in enumerate(await parts.evaluate_all(_SHOWN)):
            secrets = vault.secrets_in(text)
            found += (
                [frame.get_by_text(secret) for secret in secrets] if at == 0 else [parts.nth(at)] if secrets else []
            )
    return found
