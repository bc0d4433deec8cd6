"""OpenAI's chat API for episodes, on loopback. A request's key selects its episode (A2)."""

import asyncio
import concurrent.futures
import contextlib
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .._formats import Refusal
from .dialogue import Dialogue, EpisodeOver
from .sources import Message
from .tool_calls import message_of

MAX_REQUEST_BYTES = 16 << 20


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _parse(body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(body)
        # The texts go to C++ as bytes.
        json.dumps(request, ensure_ascii=False).encode(errors="surrogateescape")
    except ValueError as error:
        raise Refusal(f"the request is not JSON in UTF-8: {error}") from error
    if not isinstance(request, dict):
        raise Refusal("the request must be a JSON object")
    return request


def _is_tool(tool: Any) -> bool:
    function = tool.get("function") if isinstance(tool, dict) else None
    return isinstance(function, dict) and isinstance(function.get("name"), str)


async def _completion(dialogue: Dialogue, request: dict[str, Any]) -> dict[str, Any]:
    messages, tools = request.get("messages"), request.get("tools") or []
    if not isinstance(messages, list) or not messages:
        raise Refusal("'messages' must be a list of messages")
    if request.get("n") not in (None, 1):
        raise Refusal("'n' must be 1, since an episode has one reply for each turn")
    limit = request.get("max_completion_tokens") or request.get("max_tokens") or 0
    if not isinstance(limit, int) or limit < 0:
        raise Refusal("'max_tokens' must be a whole number")
    callable_tools = [] if request.get("tool_choice") == "none" else tools
    if not isinstance(tools, list) or not all(map(_is_tool, callable_tools)):
        raise Refusal("'tools' must be a list of objects, each with a 'function' that has a 'name'")
    arguments = request.get("chat_template_kwargs") or {}
    if not isinstance(arguments, dict):
        raise Refusal("'chat_template_kwargs' must be an object")
    stops = request.get("stop") or []
    stops = stops if isinstance(stops, list) else [stops]
    if not all(isinstance(stop, str | None) for stop in stops):
        raise Refusal("'stop' must be a text or a list of texts")

    label = f"c{len(messages):05}"
    message, reply = await dialogue.complete(
        messages,
        arguments | ({"tools": tools} if tools else {}),
        min(limit, 1 << 30),
        lambda text: message_of(text, callable_tools, label),
    )
    reason = "tool_calls" if "tool_calls" in message else "length" if reply.is_cut else "stop"
    for stop in stops:
        if stop and stop in (message["content"] or ""):
            message, reason = message | {"content": message["content"].partition(stop)[0]}, "stop"
    return {
        "id": f"chatcmpl-{label}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.get("model", "policy"),
        "choices": [{"index": 0, "message": message, "finish_reason": reason, "logprobs": None}],
        "usage": {
            "prompt_tokens": reply.prompt_tokens,
            "completion_tokens": reply.tokens,
            "total_tokens": reply.prompt_tokens + reply.tokens,
        },
    }


def _as_events(completion: dict[str, Any]) -> bytes:
    (choice,) = completion["choices"]
    delta: Message = dict(choice["message"])
    if calls := delta.get("tool_calls"):
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
    only = {"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}
    chunk = completion | {"object": "chat.completion.chunk", "choices": [only]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 600
    server: "Endpoint"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        # A client may hang up at any time, as one does whose episode is cancelled.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def _send(self, status: int, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if status != 200:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def _refuse(self, status: int, text: str, code: str | None = None) -> None:
        error = {"message": text, "type": "invalid_request_error", "code": code}
        self._send(status, json.dumps({"error": error}).encode())

    def _dialogue_for(self, path: str) -> Dialogue | None:
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        dialogue = self.server.dialogues.get(_digest(key))
        if dialogue is None:
            self._refuse(401, "the key is not that of a running episode", "invalid_api_key")
        elif self.path.partition("?")[0] != path:
            self._refuse(404, "there is POST /v1/chat/completions and GET /v1/models")
        else:
            return dialogue
        return None

    def do_GET(self) -> None:
        if self._dialogue_for("/v1/models"):
            model = {"id": "policy", "object": "model", "created": 0, "owned_by": "rlrun"}
            self._send(200, json.dumps({"object": "list", "data": [model]}).encode())

    def do_POST(self) -> None:
        if not (dialogue := self._dialogue_for("/v1/chat/completions")):
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self._refuse(411, "the request needs a Content-Length")
        # `int` raises on thousands of digits.
        if len(length) > 20 or int(length) > MAX_REQUEST_BYTES:
            return self._refuse(413, "the request is longer than the limit of 16 MiB")
        try:
            request = _parse(self.rfile.read(int(length)))
            completion = self.server.answer(dialogue, request)
        except (EpisodeOver, concurrent.futures.CancelledError) as error:
            return self._refuse(400, str(error) or "the episode is over", "context_length_exceeded")
        except RecursionError:
            return self._refuse(400, "the request nests too deeply")
        except Refusal as error:
            return self._refuse(400, str(error))
        if request.get("stream"):
            return self._send(200, _as_events(completion), "text/event-stream")
        self._send(200, json.dumps(completion).encode())


class Endpoint(ThreadingHTTPServer):
    """The server of one process. It has a thread for each connection."""

    request_queue_size = 1024

    def __init__(self, blocked_seconds: float) -> None:
        """A request is refused if the episodes' event loop is blocked for `blocked_seconds`."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self._blocked_seconds = blocked_seconds
        self.dialogues: dict[bytes, Dialogue] = {}
        self._answers: dict[concurrent.futures.Future[Any], Dialogue] = {}
        threading.Thread(target=self.serve_forever, name="endpoint", daemon=True).start()

    def open(self, dialogue: Dialogue) -> str:
        self.dialogues[_digest(dialogue.api_key)] = dialogue
        return f"http://127.0.0.1:{self.server_port}/v1"

    def close(self, dialogue: Dialogue) -> None:
        self.dialogues.pop(_digest(dialogue.api_key), None)
        for answer, owner in self._answers.copy().items():
            if owner is dialogue:
                answer.cancel()

    def answer(self, dialogue: Dialogue, request: dict[str, Any]) -> Any:
        has_turned = threading.Event()
        dialogue.loop.call_soon_threadsafe(has_turned.set)
        if not has_turned.wait(self._blocked_seconds):
            dialogue.misuse = (
                "has blocked the event loop; an async function needs an async client, such as "
                "AsyncOpenAI, and a blocking client needs a plain `def`"
            )
            raise Refusal(f"the environment {dialogue.misuse}")
        answer = asyncio.run_coroutine_threadsafe(_completion(dialogue, request), dialogue.loop)
        self._answers[answer] = dialogue
        try:
            if _digest(dialogue.api_key) not in self.dialogues:
                answer.cancel()
            return answer.result()
        finally:
            del self._answers[answer]
