"""Feishu/Lark on loopback, as its documentation describes it, and a person who uses it.

`tests/notify/lark/test_fake.py` runs the official SDK against it. Its frames are made by that SDK's protobuf classes.

    with Lark() as lark, running(root, env=lark.env, before=lambda dsh: lark.configure(dsh.home)) as dsh:
        card = lark.wait_for("needs permission")
        lark.click(card, "Approve once")
"""

import base64
import gzip
import hashlib
import hmac
import itertools
import json
import queue
import re
import socket
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from lark_channel.ws.pb.pbbp2_pb2 import Frame
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.waiting import TIMEOUT, eventually

APP_ID, APP_SECRET, HOOK = "cli_test", "app-s3cret-0123456789", "hook-0123456789abcdef"
CHAT, OWNER, STRANGER = "oc_main", "ou_owner", "ou_stranger"
SERVICE = 7

_INTERACTIVE = ("button", "input", "select_static", "multi_select_static")


@dataclass
class Refusal(Exception):
    code: int | None
    """None for a page that is not JSON."""
    status: int = 400
    headers: dict = field(default_factory=dict)
    words: str = "refused"


def parts_of(node):
    """Every object in a card that has a tag."""
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    own = [node] if isinstance(node, dict) and "tag" in node else []
    return own + [part for child in children for part in parts_of(child)]


@dataclass
class Message:
    """As the person sees it now."""

    id: str
    to: str
    """A chat, a person, or `webhook`."""
    content: dict
    uuid: str = ""

    @property
    def title(self):
        return self.content["header"]["title"]["content"] if "header" in self.content else self.text.split("\n")[0]

    @property
    def text(self):
        if "text" in self.content:
            return self.content["text"]
        paragraphs = [part["text"]["content"] for part in parts_of(self.content) if part["tag"] == "div"]
        return "\n".join([self.title, *paragraphs])

    @property
    def buttons(self):
        return {part["text"]["content"]: part for part in parts_of(self.content) if part["tag"] == "button"}

    @property
    def markup(self):
        """The text that Lark would interpret: a text message's, and a card's markdown."""
        marked = [part["content"] for part in parts_of(self.content) if part["tag"] in ("markdown", "lark_md")]
        return "\n".join([self.content.get("text", ""), *marked]).strip()


class Lark:
    def __init__(self):
        self.messages = []
        self.calls = []
        """The path of each request."""
        self.mishaps = deque()
        """What the next sends meet: a `Refusal`, "drop", "lose-reply", "expire", or None for nothing."""
        self.trouble = lambda content: None
        """The same, for every send once those have run out."""
        self.endpoint_faults, self.handshake_faults = deque(), deque()
        self.awake = threading.Event()
        """While it is clear, no request is answered."""
        self.clock = time.monotonic
        """What the rate limits go by."""
        self.token_seconds, self.signing_secret, self.answers_pings = 7200, "", True
        self.client_config = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 1, "PingInterval": 120}
        self.sockets, self.pings, self.connects, self.over_rate = [], [], 0, 0
        self.poll_seconds, self.polls = 0.05, deque()
        """What the next polls for a new app are answered, ahead of the truth."""
        self.devices = {}
        """Each device code, with the reply that its poll gets."""
        self._tokens, self._tickets, self._acks = {}, set(), {}
        self._arrivals = defaultdict(deque)
        self._numbers, self._lock = itertools.count(1), threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        self._ws = serve(self._converse, "127.0.0.1", 0, process_request=self._handshake, close_timeout=0.2)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.webhook_url = f"{self.url}/open-apis/bot/v2/hook/{HOOK}"
        self.env = {"LARK_APP_SECRET": APP_SECRET}
        self.app_settings = {"baseUrl": self.url, "appId": APP_ID, "chatId": CHAT, "userId": OWNER}

    def __enter__(self):
        self.awake.set()
        threading.Thread(target=self._http.serve_forever, args=[0.005], daemon=True).start()
        threading.Thread(target=self._ws.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._http.shutdown()
        self._http.server_close()
        self._ws.shutdown()
        self.cut_connections()

    # For tests

    def configure(self, home, **settings):
        """Write a home's settings for a paired app. The host also needs `env`."""
        draft = home / "draft.json"
        draft.write_text(json.dumps({**self.app_settings, **settings}))
        draft.replace(home / "lark-notify.config.json")

    def find(self, *words):
        return [message for message in list(self.messages) if all(word in message.text for word in words)]

    def wait_for(self, *words, seconds=TIMEOUT):
        """The first message that holds all these words."""
        eventually(
            lambda: [message.text for message in list(self.messages)],
            lambda texts: any(all(word in text for word in words) for text in texts),
            seconds=seconds,
        )
        return self.find(*words)[0]

    def wait_for_connection(self):
        """The newest long connection."""
        return eventually(lambda: list(self.sockets))[-1]

    def click(self, message, button, *, by=OWNER, form=None, **options):
        """Press a button, given by its label or as it once was. Returns the toast."""
        button = message.buttons[button] if isinstance(button, str) else button
        action = {"tag": "button", "value": button["behaviors"][0]["value"]}
        if button.get("form_action_type") == "submit":
            assert set(form or {}) <= {part.get("name") for part in parts_of(message.content)}
            action |= {"name": button["name"], "form_value": form or {}}
        context = {"open_message_id": message.id, "open_chat_id": message.to}
        event = {"operator": {"open_id": by}, "token": "c-1", "action": action, "context": context}
        reply = self.push("card.action.trigger", event, **options)
        if "card" in reply:
            assert reply["card"]["type"] == "raw"
            message.content = _checked_card(reply["card"]["data"])
        return reply["toast"]

    def write(self, text, *, by=OWNER, chat=CHAT, age=0, to=None, name=None):
        """Send the bot a message, perhaps in reply to one of its own."""
        message = {
            "message_id": name or f"om_in{next(self._numbers)}",
            **({"parent_id": to.id, "root_id": to.id} if to else {}),
            "chat_id": chat,
            "chat_type": "p2p",
            "message_type": "text",
            "content": json.dumps({"text": text}),
            "create_time": str(int((time.time() - age) * 1000)),
        }
        self.push("im.message.receive_v1", {"sender": {"sender_id": {"open_id": by}}, "message": message})

    def scan(self, link, *, by=OWNER, brand="feishu"):
        """Confirm a new app on the phone. Returns what the link asks for it."""
        query = {key: value for key, (value,) in parse_qs(urlsplit(link).query).items()}
        assert (query["from"], query["tp"]) == ("sdk", "sdk")
        person = {"tenant_brand": brand} | ({"open_id": by} if by else {})
        device = f"device-{query['user_code']}"
        assert device in self.devices
        self.devices[device] = {"client_id": APP_ID, "client_secret": APP_SECRET, "user_info": person}
        return json.loads(gzip.decompress(base64.urlsafe_b64decode(query["addons"] + "==")))

    def push(self, kind, event, *, parts=1, frame_type="event"):
        """Deliver an event, and return the reply in its acknowledgement."""
        connection = self.wait_for_connection()
        name = f"frame-{next(self._numbers)}"
        header = {"event_id": name, "event_type": kind, "create_time": str(int(time.time() * 1000)), "app_id": APP_ID}
        payload = json.dumps({"schema": "2.0", "header": header, "event": event}, ensure_ascii=False).encode()
        self._acks[name], size = queue.Queue(), -(-len(payload) // parts)
        for index in reversed(range(parts)):
            headers = {"type": frame_type, "message_id": name, "trace_id": "t", "sum": parts, "seq": index}
            connection.send(_frame(1, headers, payload[index * size : (index + 1) * size]))
        ack = self._acks[name].get(timeout=TIMEOUT)
        reply = json.loads(ack.payload)
        assert (reply["code"], ack.SeqID, ack.LogID) == (200, 11, 2**63)
        assert "biz_rt" in {header.key for header in ack.headers}
        return json.loads(base64.b64decode(reply["data"])) if reply.get("data") else {}

    def cut_connections(self):
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    # HTTP

    def answer(self, method, address, authorization, raw):
        """The reply, or None to drop the connection."""
        self.calls.append(path := urlsplit(address).path)
        if (method, path) == ("POST", "/oauth/v1/app/registration"):
            return self._register({key: value for key, (value,) in parse_qs(raw.decode()).items()})
        body = json.loads(raw or b"{}")
        if path == "/open-apis/auth/v3/tenant_access_token/internal":
            return self._token(body)
        if path == "/callback/ws/endpoint":
            return self._endpoint(body)
        if path.startswith("/ping/"):
            return {}
        if path.startswith("/open-apis/bot/v2/hook/"):
            return self._troubled(body.get("card") or body.get("content"), lambda: self._hook(path, body, len(raw)))
        if self._tokens.get(authorization.removeprefix("Bearer "), 0) < time.time():
            raise Refusal(99991663 if authorization else 99991661)
        if (method, path) == ("GET", "/open-apis/bot/v3/info"):
            return {"bot": {"app_name": "Test bot", "open_id": "ou_bot", "activate_status": 2}}
        content = json.loads(body["content"])
        if len(raw) > (150_000 if "text" in content else 30_000):
            raise Refusal(230025)
        if (method, path) == ("POST", "/open-apis/im/v1/messages"):
            (kind,) = parse_qs(urlsplit(address).query)["receive_id_type"]
            return self._troubled(content, lambda: self._send(kind, body, content))
        assert method == "PATCH"
        (message,) = (message for message in self.messages if path == f"/open-apis/im/v1/messages/{message.id}")
        assert message.content["config"]["update_multi"]
        message.content = _checked_card(content)
        return {"data": {}}

    def _register(self, form):
        match form:
            case {"action": "init"}:
                return {"supported_auth_methods": ["client_secret"]}
            case {"action": "begin", "archetype": "PersonalAgent", "auth_method": "client_secret"}:
                code, page = str(next(self._numbers)), f"{self.url}/page/launcher"
                self.devices[f"device-{code}"] = {"error": "authorization_pending"}
                links = {"verification_uri": page, "verification_uri_complete": f"{page}?user_code={code}"}
                timing = {"interval": self.poll_seconds, "expires_in": 600}
                return {"device_code": f"device-{code}", "user_code": code, **links, **timing}
            case {"action": "poll", "device_code": device}:
                return self.polls.popleft() if self.polls else self.devices.get(device, {"error": "invalid_grant"})
        return {"error": "invalid_request"}

    def _troubled(self, content, send):
        match mishap := self.mishaps.popleft() if self.mishaps else self.trouble(content):
            case Refusal():
                raise mishap
            case "drop":
                return None
            case "expire":
                self._tokens.clear()
                raise Refusal(99991663)
        reply = send()
        return None if mishap == "lose-reply" else reply

    def _token(self, body):
        if (body.get("app_id"), body.get("app_secret")) != (APP_ID, APP_SECRET):
            raise Refusal(10014, 200)
        now = time.time()
        if not (token := next((known for known, until in self._tokens.items() if until - now > 1800), None)):
            self._tokens[token := f"t-{next(self._numbers)}"] = now + self.token_seconds
        return {"tenant_access_token": token, "expire": round(self._tokens[token] - now)}

    def _send(self, kind, body, content):
        to, uuid = body["receive_id"], body.get("uuid", "")
        if not to.startswith({"chat_id": "oc_", "open_id": "ou_"}[kind]):
            raise Refusal(230034)
        if len(uuid) > 50 or (body["msg_type"] == "text") != ("text" in content):
            raise Refusal(230001)
        self._limit(to, 5, 1, Refusal(230020))
        for count, seconds in ((50, 1), (1000, 60)):
            self._limit("app", count, seconds, Refusal(99991400, 429, {"x-ogw-ratelimit-reset": seconds}))
        earlier = next((message for message in self.messages if uuid and message.uuid == uuid), None)
        return {"data": {"message_id": (earlier or self._show(to, content, uuid)).id}}

    def _hook(self, path, body, size):
        if not path.endswith(f"/{HOOK}"):
            raise Refusal(19001, 200)
        if self.signing_secret:
            key = f"{body.get('timestamp')}\n{self.signing_secret}".encode()
            signature = base64.b64encode(hmac.new(key, digestmod=hashlib.sha256).digest()).decode()
            if body.get("sign") != signature or abs(time.time() - int(body["timestamp"])) > 3600:
                raise Refusal(19021, 200)
        content = body.get({"text": "content", "interactive": "card"}.get(body.get("msg_type")))
        if size > 20_000 or not isinstance(content, dict) or '"type": "callback"' in json.dumps(content):
            raise Refusal(9499)
        for count, seconds in ((5, 1), (100, 60)):
            self._limit("webhook", count, seconds, Refusal(11232, 200))
        self._show("webhook", content)
        return {"data": {}}

    def _show(self, to, content, uuid=""):
        content = content if "text" in content else _checked_card(content)
        self.messages.append(Message(f"om_{next(self._numbers)}", to, content, uuid))
        return self.messages[-1]

    def _limit(self, name, count, seconds, refusal):
        arrivals, now = self._arrivals[name, seconds], self.clock()
        while arrivals and arrivals[0] <= now - seconds:
            arrivals.popleft()
        if len(arrivals) >= count:
            self.over_rate += 1
            raise refusal
        arrivals.append(now)

    # The long connection

    def _endpoint(self, body):
        if self.endpoint_faults:
            raise self.endpoint_faults.popleft()
        if (body.get("AppID"), body.get("AppSecret")) != (APP_ID, APP_SECRET):
            raise Refusal(1000040345, 200)
        self._tickets.add(path := f"/ws/v2?device_id={next(self._numbers)}&service_id={SERVICE}&ticket=t1cket")
        address = f"ws://127.0.0.1:{self._ws.socket.getsockname()[1]}{path}"
        return {"data": {"URL": address, "ClientConfig": self.client_config}}

    def _handshake(self, connection, request):
        fault = self.handshake_faults.popleft() if self.handshake_faults else None
        if not fault and request.path in self._tickets:
            self._tickets.remove(request.path)
            return None
        response = connection.respond(400, "")
        response.headers.update({"handshake-msg": "refused", **(fault or {"handshake-status": "403"})})
        return response

    def _converse(self, connection):
        self.sockets.append(connection)
        self.connects += 1
        try:
            for data in connection:
                frame = Frame.FromString(data)
                assert frame.IsInitialized()
                headers = {header.key: header.value for header in frame.headers}
                if frame.method == 1:
                    self._acks[headers["message_id"]].put(frame)
                    continue
                self.pings.append(data)
                if self.answers_pings:
                    connection.send(_frame(0, {"type": "pong"}, json.dumps(self.client_config).encode()))
        except ConnectionClosed:
            pass
        finally:
            self.sockets.remove(connection)


def _frame(method, headers, payload):
    frame = Frame(SeqID=11, LogID=2**63, service=SERVICE, method=method, payload=payload, payload_type="json")
    for key, value in headers.items():
        frame.headers.add(key=key, value=str(value))
    return frame.SerializeToString()


def _checked_card(card):
    parts = parts_of(card)
    forms = [parts_of(part["elements"]) for part in parts if part["tag"] == "form"]
    names = [part.get("name") for form in forms for part in form if part["tag"] in _INTERACTIVE]
    values = [
        behavior["value"] for part in parts for behavior in part.get("behaviors", ()) if behavior["type"] == "callback"
    ]
    is_valid = (
        card.get("schema") == "2.0"
        and len(parts) <= 200
        and all(names)
        and len(set(names)) == len(names)
        and all(any(part.get("form_action_type") == "submit" for part in form) for form in forms)
        and all(isinstance(value, dict) for value in values)
        and not re.search("[\ud800-\udfff]", json.dumps(card, ensure_ascii=False))
    )
    if not is_valid:
        raise Refusal(230099)
    return card


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, lark, *args):
        self._lark = lark
        with suppress(ConnectionError):
            super().__init__(*args)

    def _serve(self):
        lark, raw = self._lark, self.rfile.read(int(self.headers.get("content-length", 0)))
        if not lark.awake.is_set():
            lark.calls.append("unanswered")
            self.close_connection = lark.awake.wait()
            return
        try:
            with lark._lock:
                reply = lark.answer(self.command, self.path, self.headers.get("authorization", ""), raw)
            if reply is None:
                self.close_connection = True
                return
            envelope = {} if self.path.startswith("/oauth/") else {"code": 0, "msg": "ok"}
            status, headers, data = 400 if "error" in reply else 200, {}, json.dumps(envelope | reply)
        except Refusal as refusal:
            status, headers = refusal.status, refusal.headers
            data = "<html>" if refusal.code is None else json.dumps({"code": refusal.code, "msg": refusal.words})
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(data), "X-Tt-Logid": "log-42"}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data.encode())

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, format, *args):
        pass
