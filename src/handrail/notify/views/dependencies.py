"""The checks, with the secrets that only the host can see."""

from collections.abc import Mapping

from handrail.core.checks import Check
from handrail.core.views import Place, Visit
from handrail.core.views.dependencies import Dependencies
from handrail.notify.feature import Notify
from handrail.notify.settings import secrets_of


class NotifyDependencies(Dependencies):
    def __init__(self, place: Place, feature: Notify) -> None:
        super().__init__(place, self._check)
        self._feature = feature
        self._secrets: dict[str, str] = {}

    async def act(self, visit: Visit, form: Mapping[str, str]) -> None:
        self._secrets = await secrets_of(self._feature.host)
        await super().act(visit, form)

    def _check(self) -> list[Check]:
        from handrail.notify.checks import checks

        return checks(self._feature.home, self._secrets)
