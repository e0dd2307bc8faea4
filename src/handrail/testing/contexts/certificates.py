"""Sites with a private CA or a self-signed certificate. Each is trusted at its own origin only."""

import asyncio
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from handrail.testing.errors import Unusable
from handrail.testing.settings import RunSettings

ANY = "any"


class Certificates:
    def __init__(self, settings: RunSettings, workspace: Path) -> None:
        self._files, self._seconds, self._workspace = settings.certificates, settings.load_seconds, workspace
        self._verified = {origin for origin, file in self._files.items() if file == ANY}

    def context_for(self, origin: str) -> ssl.SSLContext | None:
        """None for a site that is left to the machine's own authorities."""
        if not (file := self._files.get(origin)):
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if file == ANY:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            return context
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(path := self._workspace / Path(file).expanduser())
        except OSError as error:
            raise Unusable(f"The certificate for {origin}, {path}, is no readable PEM file: {error}") from None
        return context

    async def objection_to(self, origin: str) -> str | None:
        """Chromium can be given no authority, so Handrail makes a connection of its own to check the site's."""
        if origin in self._verified:
            return None
        try:
            if not (context := self.context_for(origin)):
                return "Give its CA under `certificates` in testing.config.json."
            site = urlsplit(origin)
            async with asyncio.timeout(self._seconds):
                _, connection = await asyncio.open_connection(site.hostname, site.port or 443, ssl=context)
        except (OSError, Unusable) as error:
            return str(error) or "It did not answer."
        connection.transport.abort()
        self._verified.add(origin)
        return None
