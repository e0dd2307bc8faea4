"""The addresses under `/handrail/`: the list of views, each view, and its files."""

import asyncio
import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from handrail.core.checks import Check
from handrail.core.errors import UserError
from handrail.core.host import Host
from handrail.core.language import Language, Text, language_of_tag
from handrail.core.views.view import PREFIX, FieldError, View, Visit
from handrail.web.rendering import STYLE, render, render_problem

_LARGEST_FORM = 2**20
_RETRY_SECONDS = 5
_TOO_LARGE = Text("Nothing was done: a form may have 1 MiB.", "未执行任何操作：表单最大为 1 MiB。")
_ABOUT_THE_HOST = Text("Handrail: {detail}. Please {fix}.", "Handrail：{detail}。请{fix}。")
# Nothing is stored, and a reply that is opened as a page of its own runs no script.
_HEADERS = {"cache-control": "no-store", "content-security-policy": "sandbox", "x-content-type-options": "nosniff"}


class Routes:
    def __init__(
        self,
        views: Sequence[View],
        commands: Sequence[str],
        host: Host,
        saw_language: Callable[[Language], None],
        saw_seams: Callable[[Mapping[str, bool]], Check | None],
    ) -> None:
        places = [view.place for view in views]
        in_order = sorted(views, key=lambda view: (places.index(view.place), view.order))
        self._views = {view.name: view for view in in_order}
        self._commands = commands
        self._instance = secrets.token_hex(8)
        """By this an open page tells that there has been a restart."""
        self._host = host
        self._saw_language = saw_language
        self._saw_seams = saw_seams
        routes = [
            Route(f"/{PREFIX}/seams", self._seams, methods=["POST"]),
            Route(f"/{PREFIX}/ui/manifest", self._manifest),
            Route(f"/{PREFIX}/ui/{{view}}", self._draw),
            Route(f"/{PREFIX}/ui/{{view}}", self._act, methods=["POST"]),
            Route(f"/{PREFIX}/files/{{view}}/{{session}}/{{path:path}}", self._file),
        ]
        self.app = Starlette(routes=routes)
        self.app.router.redirect_slashes = False

    async def _manifest(self, request: Request) -> Response:
        views = [
            {
                "name": view.name,
                "slot": view.place.slot,
                "place": view.place.name,
                "title": {"en": view.place.title.en, "zh": view.place.title.zh},
            }
            for view in self._views.values()
        ]
        manifest = {"css": STYLE, "views": views, "commands": self._commands, "instance": self._instance}
        return JSONResponse(manifest, headers=_HEADERS)

    async def _seams(self, request: Request) -> Response:
        """The page says which of its seams it found, and learns what to tell the person about this host."""
        try:
            check = self._saw_seams({seam: found == "true" for seam, found in (await _form(request)).items()})
        except UserError:
            raise HTTPException(413) from None
        if check is None:
            return JSONResponse(None, headers=_HEADERS)
        words = _ABOUT_THE_HOST.format(detail=check.detail, fix=check.fix)
        return JSONResponse({"en": words.en, "zh": words.zh, "isOptional": check.optional}, headers=_HEADERS)

    async def _draw(self, request: Request) -> Response:
        view, visit = self._view(request), await self._visit(request)
        try:
            fragment = await view.draw(visit)
            html, refresh = await asyncio.to_thread(render, view, visit, fragment), fragment.refresh
        except (UserError, OSError) as error:
            html, refresh = render_problem(_words(error), visit), _RETRY_SECONDS
        return HTMLResponse(html, headers={**_HEADERS, "x-refresh-ms": str(round(refresh * 1000))})

    async def _act(self, request: Request) -> Response:
        view, visit = self._view(request), await self._visit(request)
        field = ""
        try:
            status, said = 200, await view.act(visit, await _form(request))
        except (UserError, OSError) as error:
            status, said, field = 422, _words(error), error.field if isinstance(error, FieldError) else ""
        return PlainTextResponse(said.of(visit.language) if said else "", status, {**_HEADERS, "x-field": field})

    async def _file(self, request: Request) -> Response:
        view, session = self._view(request), await self._host.session(request.path_params["session"])
        if session is None:
            raise HTTPException(404)
        try:
            file = await view.file(session, request.path_params["path"])
        except UserError as error:
            return PlainTextResponse(error.text.of(await self._host.language(session)), 409, _HEADERS)
        if file is None:
            raise HTTPException(404)
        headers = {**_HEADERS, "content-security-policy": file.policy}
        if isinstance(file.content, Path):
            return FileResponse(file.content, headers=headers, media_type=file.media_type)
        return Response(file.content, headers=headers, media_type=file.media_type)

    def _view(self, request: Request) -> View:
        if view := self._views.get(request.path_params["view"]):
            return view
        raise HTTPException(404)

    async def _visit(self, request: Request) -> Visit:
        shown = dict(request.query_params)
        language = language_of_tag(locale := shown.pop("locale", ""))
        if locale:
            self._saw_language(language)
        session = shown.pop("session", "")
        return Visit(await self._host.session(session) if session else None, language, shown)


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():  # To its end, or the sender would meet a closed socket and not the reason.
        body += chunk if len(body) <= _LARGEST_FORM else b""
    if len(body) > _LARGEST_FORM:
        raise UserError(_TOO_LARGE)
    try:
        form = json.loads(body)
    except (ValueError, RecursionError):
        form = None
    if not (isinstance(form, dict) and all(isinstance(value, str) for value in form.values())):
        raise HTTPException(400)
    return form


def _words(error: UserError | OSError) -> Text:
    return error.text if isinstance(error, UserError) else Text.plain(str(error))
