"""A loopback server that speaks the host's model protocol (Anthropic Messages) and follows scripts."""

import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]

SECOND_READER = "You are the second reader"
"""How the system prompt of a test's second reading begins."""


@dataclass(frozen=True)
class Call:
    tool: str
    args: Json = field(default_factory=dict)

    @classmethod
    def bash(cls, command: str) -> "Call":
        return cls("bash", {"command": command, "description": "Run a command"})

    @classmethod
    def write(cls, path: object, content: str) -> "Call":
        return cls("write", {"file_path": str(path), "content": content})

    @classmethod
    def subagent(cls, script: "Script") -> "Call":
        return cls("subagent", {"description": "A delegated task", "prompt": script.prompt})


@dataclass(frozen=True)
class Result:
    """A tool's result, as the model received it."""

    text: str
    is_error: bool


Reply = str | Call | Sequence[Call]
Step = Reply | Callable[[], Reply]
"""One model reply: words, a call or a batch of calls. A function is asked for it when its turn comes."""


@dataclass
class Script:
    prompt: str
    """Send this to the agent to have the script followed."""
    steps: deque[Step]
    results: list[Result] = field(default_factory=list)
    last_request: Json = field(default_factory=dict)
    requests: int = 0
    unanswered: list[str] = field(default_factory=list)


def agreeing(question: Json, objections: Mapping[str, str] | None = None, verdict: str = "disagree") -> str:
    """A second reader's answer. It accepts all but the ids for which it is given a reading of its own."""
    readings = objections or {}
    answers = [
        {"id": name, "reading": readings.get(name, ""), "verdict": verdict if name in readings else "agree"}
        for name in question["answer_for"]
    ]
    return json.dumps({"answers": answers})


class ScriptedModel:
    """Scripts are found by a tag in the prompt, since the host interleaves conversations and adds messages."""

    def __init__(self) -> None:
        self._scripts: list[Script] = []
        self.requests: deque[Json] = deque(maxlen=200)
        """The latest, of any conversation."""
        self.untagged: Script | None = None
        """For conversations whose prompt has no tag."""
        self.completer: Callable[[str], str | None] = lambda _: None
        """Answers a request with no tools, given its text."""
        self.reader: Callable[[Json], str] = agreeing
        """Answers a test's second reading, given its question."""
        self._lock = threading.Lock()
        self._calls = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self) -> dict[str, str]:
        """Points a host here, with telemetry off."""
        url = f"http://127.0.0.1:{self._server.server_port}"
        return {"DEEPSEEK_BASE_URL": url, "DEEPSEEK_API_KEY": "scripted", "DSH_TELEMETRY_DISABLED": "1"}

    def script(self, *steps: Step, prompt: str = "Please do the task.") -> Script:
        with self._lock:
            self._scripts.append(Script(f"{prompt} (script {len(self._scripts)})", deque(steps)))
            return self._scripts[-1]

    def answer(self, request: Json) -> list[Json]:
        """The content blocks of the reply."""
        self.requests.append(request)
        blocks = [block for message in request["messages"] if message["role"] == "user" for block in _blocks(message)]
        if SECOND_READER in json.dumps(request.get("system", ""))[:200]:
            return [{"type": "text", "text": self.reader(json.loads(blocks[0]["text"]))}]
        tags = re.findall(r"\(script (\d+)\)", "".join(block.get("text", "") for block in blocks))
        # A request with no tools asks for the conversation's title.
        script = self._scripts[int(tags[-1])] if tags else self.untagged
        if not (script and request.get("tools")):
            said = self.completer("".join(block.get("text", "") for block in blocks))
            return [{"type": "text", "text": said or "Rehearsal"}]
        results = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        script.last_request = request
        script.requests += 1
        script.results += [_result(results[call]) for call in script.unanswered if call in results]
        script.unanswered.clear()
        step = script.steps.popleft() if script.steps else "Done."
        reply = step() if callable(step) else step
        if isinstance(reply, str):
            return [{"type": "text", "text": reply}]
        return [self._tool_use(script, call) for call in ([reply] if isinstance(reply, Call) else reply)]

    def _tool_use(self, script: Script, call: Call) -> Json:
        with self._lock:
            self._calls += 1
            script.unanswered.append(f"call_{self._calls}")
        return {"type": "tool_use", "id": script.unanswered[-1], "name": call.tool, "input": call.args}


def _blocks(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _result(block: Json) -> Result:
    return Result("".join(part.get("text", "") for part in _blocks(block)), bool(block.get("is_error")))


def _stream(blocks: list[Json]) -> Iterator[Json]:
    yield {"type": "message_start", "message": {"usage": {"input_tokens": 1, "output_tokens": 0}}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "end_turn" if blocks[-1]["type"] == "text" else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, model: ScriptedModel, *args: Any) -> None:
        self._model = model
        with suppress(ConnectionError):  # The turn was stopped, or the host has ended.
            super().__init__(*args)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.partition("?")[0].endswith("/messages"):
            self.send_error(404)
            return
        try:
            events = _stream(self._model.answer(json.loads(body)))
        except Exception as error:  # The host would retry a dropped connection, and so skip the step.
            self.send_error(400, explain=repr(error))
            raise
        data = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal quiet."""
