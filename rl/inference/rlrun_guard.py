"""The middleware with which rlrun starts vLLM, whose own key guards only some of its routes."""

import ctypes
import json
import os
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

Send = Callable[[dict[str, Any]], Awaitable[None]]
App = Callable[[dict[str, Any], Any, Send], Awaitable[None]]


def nccl_version() -> int:
    """Return the version of the workers' NCCL. A broadcast between different versions hangs."""
    from vllm.utils.nccl import find_nccl_library

    version = ctypes.c_int()
    ctypes.CDLL(find_nccl_library()).ncclGetVersion(ctypes.byref(version))
    return version.value


async def respond(send: Send, status: int, body: dict[str, Any]) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(body).encode()})


class Guard:
    """Refuses every request that lacks the run's key."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.expected = b"Bearer " + os.environb[b"RLRUN_SERVER_KEY"]

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Send) -> None:
        given = dict(scope.get("headers", ())).get(b"authorization", b"")
        if scope["type"] != "lifespan" and not secrets.compare_digest(given, self.expected):
            if scope["type"] == "http":
                await respond(send, 401, {"error": "this server takes only its run's key"})
            else:
                await send({"type": "websocket.close"})
        elif scope.get("path") == "/rlrun/nccl_version":
            await respond(send, 200, {"version": nccl_version()})
        else:
            await self.app(scope, receive, send)
