"""The checks, with the keys that only the host can see."""

from collections.abc import Mapping
from pathlib import Path

from handrail.core.host import Host
from handrail.core.views import Place, Visit
from handrail.core.views.dependencies import Dependencies
from handrail.decide.backends import KEY_NAMES
from handrail.decide.checks import checks


class DecideDependencies(Dependencies):
    def __init__(self, place: Place, home: Path, host: Host) -> None:
        self._host = host
        self._keys: dict[str, bool] = {}
        super().__init__(place, lambda: checks(home, self._keys))

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        self._keys = {key: bool(await self._host.secret(key)) for key in KEY_NAMES.values()}
        await super().act(visit, form)
