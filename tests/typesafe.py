"""A loopback server that speaks TypeSafe's System One protocol, and refuses requests that break it."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "ts-test-4f9c2a7be1d84c03"
PATHS = ("/v1/systemone", "/api/alpha/decisions")


@dataclass(frozen=True)
class Raw:
    """A response that is sent as it is."""

    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    path: str
    key: str
    body: dict

    @property
    def state(self):
        return self.body["state"]

    @property
    def question(self):
        (question,) = self.body["questions"].values()
        return question

    @property
    def said(self):
        return [entry["person_said"] for entry in self.state["human_history"]]


def noul(value):
    return {"type": "noul", "noul": value}


def choice(option, probability=0.99, confidence=None):
    """The rest of the probability goes to `none`."""
    shares = {"none": round(1 - probability, 4), option: probability}
    confidence = probability if confidence is None else confidence
    return {"type": "choice", "choice": option, "confidence": confidence, "probabilities": shares}


def score(*shares):
    mean, levels = sum(level * share for level, share in enumerate(shares)), list(map(str, range(len(shares))))
    answer = {"type": "score", "score": mean, "confidence": max(shares), "legend": dict.fromkeys(levels, "")}
    return {**answer, "probabilities": dict(zip(levels, shares, strict=True))}


class TypeSafe:
    """Each request takes the next reply, and the last one stays: an answer, a `Raw`, or a function of the request."""

    def __init__(self):
        self.received = []
        self.keys = {KEY}
        self._replies = deque([Raw(500)])
        self._released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._released.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        """Keeps a host from the developer's own keys, and even a faulty one from the real services."""
        keys = {"TYPESAFE_API_KEY": KEY, "OPENROUTER_API_KEY": "", "JEV_LOCAL_API_KEY": ""}
        return {"TYPESAFE_BASE_URL": self.url, "https_proxy": self.url, "no_proxy": "127.0.0.1", **keys}

    def will(self, *replies):
        self.received.clear()
        self._replies = deque(replies)

    def never_answer(self, request):
        self._released.wait()
        return Raw(500)

    def respond(self, request):
        self.received.append(request)
        if request.path not in PATHS:
            return Raw(404, {"detail": "Not Found"})
        if request.key not in self.keys:
            return Raw(401, {"detail": {"message": f"Invalid API key {request.key}"}})
        if fault := _fault(request.body):
            return Raw(422, {"detail": [{"loc": ["body"], "msg": fault, "type": "value_error"}]})
        reply = self._replies.popleft() if len(self._replies) > 1 else self._replies[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        answers, usage = dict.fromkeys(request.body["questions"], reply), {"input_tokens": 120, "output_tokens": None}
        body = {"model": request.body["model"], "answers": answers, "usage": usage}
        return Raw(200, body, {"x-typesafe-request-id": f"req-{len(self.received)}"})


def _fault(body):
    if body.keys() != {"model", "state", "questions"} or not isinstance(body["state"], str | dict | list):
        return "a request is a model, a state and questions"
    for question in body["questions"].values():
        match question:
            case {"type": "noul", "instructions": str()} if question.get("criteria", {}).keys() <= {"true", "false"}:
                pass
            case {"type": "choice", "instructions": str(), "criteria": dict(options)} if 1 <= len(options) <= 255:
                pass
            case {"type": "score", "instructions": str(), "criteria": list(levels)} if 2 <= len(levels) <= 10:
                pass
            case _:
                return "not a question"
    return None if body["questions"] else "at least one question is needed"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, service, *args):
        self._service = service
        with suppress(ConnectionError):  # The client has given up.
            super().__init__(*args)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        key = self.headers.get("authorization", "").removeprefix("Bearer ")
        reply = self._service.respond(Received(self.path, key, body))
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        """Keep the terminal quiet."""
