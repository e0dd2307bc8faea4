"""The replies that a case asks to have made up."""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urlsplit

from playwright.async_api import BrowserContext, Route

from handrail.core.language import Text
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.plan.conditions import Mock
from handrail.testing.replay.placeholders import filled
from handrail.testing.store.results import Finding

_UNUSED = Text(
    "The page sent no request that fits the mock for {url}, so this was not tested: {quote}",
    "页面没有发出与模拟 {url} 相符的请求，因此这一点未被测试：{quote}",
)


def for_row(mock: Mock, params: Mapping[str, str]) -> Mock:
    return Mock.model_validate(filled(mock.stored(), params))


def fits(pattern: str, url: str) -> bool:
    """The whole address or its path, with or without its query."""
    parts, wanted = urlsplit(url), re.compile(".*".join(map(re.escape, unquote(pattern).split("*"))))
    forms = (url, url.partition("?")[0], parts.path, f"{parts.path}?{parts.query}")
    return any(wanted.fullmatch(unquote(form)) for form in forms)


async def install(context: BrowserContext, mock: Mock, used: list[Mock]) -> None:
    """If several mocks fit a request, the one that was installed last answers it."""

    async def reply(route: Route) -> None:
        if mock.method.upper() not in ("", route.request.method):
            await route.fallback()
            return
        used.append(mock)
        if not mock.status:
            await route.abort()
        elif isinstance(mock.body, str | None):
            await route.fulfill(status=mock.status, body=mock.body or "", content_type=_type_of(mock.body or ""))
        else:
            await route.fulfill(status=mock.status, json=mock.body)

    await context.route(lambda url: fits(mock.url, url), reply)


def unused(instance_run: InstanceRun, used: list[Mock]) -> Iterator[Finding]:
    """A finding for each mock that no request used, since the case was then tested against the real server."""
    for step in instance_run.planned.values():
        for mock in (for_row(mock, instance_run.instance.params) for mock in step.mocks):
            if mock not in used:
                yield Finding(status="INCONCLUSIVE", reason=_UNUSED.format(url=mock.url, quote=mock.quote))


def _type_of(body: str) -> str:
    try:
        json.loads(body)
    except ValueError:
        return f"text/{'html' if body.lstrip().startswith('<') else 'plain'}; charset=utf-8"
    return "application/json"
