"""What a case asks of its surroundings: a browser, a device, a window's size and made-up replies."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from handrail.testing.store.storable import Data, Prose, Storable

Viewport = Annotated[str, Field(pattern=r"^(?:[1-9]\d{1,3}x[1-9]\d{1,3})?$")]
Locale = Annotated[str, Field(pattern=r"^(?:[a-zA-Z]{2,3}(?:-[a-zA-Z\d]{2,8})*)?$")]


class Environment(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    browser: Literal["", "Chrome", "Edge", "Firefox", "Safari", "other"] = ""
    device: str = ""
    """Playwright's name for it, such as iPhone 13, Pixel 7 or iPad Mini."""
    locale: Locale = ""
    """The browser's language, such as de-DE."""
    timezone: str = ""
    """Such as Asia/Shanghai."""


class Mock(Storable):
    model_config = ConfigDict(use_attribute_docstrings=True)

    quote: Prose = Field(min_length=1)
    """The case's exact words that ask for it."""
    url: Prose = Field(min_length=1)
    """A path or an address, in which * is anything: /api/orders, */orders*."""
    method: str = ""
    status: int = Field(default=200, ge=0, le=599)
    """0 for a network failure."""
    body: Data = None
