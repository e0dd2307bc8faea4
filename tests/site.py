"""A small shop on loopback, in which a test can plant faults. It notes every request that it receives."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.waiting import eventually

HOME = """<!doctype html><meta charset="utf-8"><title>Shop</title>
<nav><h1>Menu</h1></nav>
<main>
  <h2 id="greeting">Welcome<span hidden> to the hidden menu</span></h2>
  <p>Total: <b id="total">$1,234.50</b></p>
  <ul><li>Tea</li><li>Rice</li></ul>
  <button>Buy</button>
</main>"""
ITEM = {"id": 7, "name": "Tea", "stock": 3, "tags": ["hot", "green"], "note": None}


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict | None = None
    delay: float = 0
    """The least seconds that it takes, for an answer that must be waited for."""
    is_held: bool = False
    """It is sent only once the test sets `site.go`."""


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: str


class Site:
    def __init__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        self.server.handle_error = lambda *_: None
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        self.go = threading.Event()
        self.received = []
        self.pages = {"/": HOME, "/item": ITEM}
        """By path, or by method and path: HTML, JSON, a `Reply`, or a function from the request to one of those."""

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go.set()
        self.server.shutdown()
        self.server.server_close()

    @property
    def calls(self):
        return [f"{received.method} {received.path}" for received in self.received]

    def wait_for(self, call):
        eventually(lambda: self.calls, lambda calls: call in calls)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, site, *args):
        self.site = site
        super().__init__(*args)

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode(errors="replace")
        received = Received(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        path, pages = self.path.partition("?")[0], self.site.pages
        if path != "/favicon.ico":
            self.site.received.append(received)
        page = pages.get(f"{self.command} {path}", pages.get(path, Reply("Not found", 404)))
        page = page(received) if callable(page) else page
        reply = page if isinstance(page, Reply) else Reply(page)
        self.site.go.wait(None if reply.is_held else reply.delay)
        is_html = isinstance(reply.body, str)
        data = (reply.body if is_html else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        kind = "text/html; charset=utf-8" if is_html else "application/json"
        for name, value in {"content-type": kind, "content-length": len(data), **(reply.headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass
