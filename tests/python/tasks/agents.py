"""Environments that speak to their episode's endpoint with the real `openai` client."""

import json
import os
import urllib.error
import urllib.request

import openai

TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
CONNECTIONS = openai.DefaultAsyncHttpxClient()


def client_of(dialogue):
    return openai.AsyncOpenAI(
        base_url=dialogue.base_url, api_key=dialogue.api_key, http_client=CONNECTIONS
    )


async def looks_it_up(dialogue):
    """Only the tool knows the digit, which the policy must then say."""
    digit = str(dialogue.seed % 2)
    chat = client_of(dialogue).chat.completions
    messages = [{"role": "user", "content": "?"}]
    first = await chat.create(model="policy", messages=messages, tools=TOOLS)
    if not (calls := first.choices[0].message.tool_calls):
        return {"reward": 0, "called": False}
    assert first.choices[0].finish_reason == "tool_calls"
    messages += [
        first.choices[0].message,
        {"role": "tool", "tool_call_id": calls[0].id, "content": digit},
    ]
    stream = await chat.create(model="policy", messages=messages, tools=TOOLS, stream=True)
    said = "".join([chunk.choices[0].delta.content or "" async for chunk in stream])
    return {"reward": 0.2 + 0.8 * (said == digit), "called": True}


def forgets(prompt, dialogue):
    """It goes on once, and then replaces its history with a summary."""
    chat = openai.OpenAI(base_url=dialogue.base_url, api_key=dialogue.api_key).chat.completions
    messages = list(prompt.messages)
    for _ in range(2):
        reply = chat.create(model="policy", messages=messages)
        messages += [reply.choices[0].message, {"role": "user", "content": "+"}]
    last = chat.create(model="policy", messages=[{"role": "user", "content": "33"}], max_tokens=1)
    return {"reward": dialogue.seed % 2, **last.usage.model_dump()}


def sends_bad_requests(prompt, dialogue):
    def status_of(body, key=dialogue.api_key, path="/chat/completions", **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers["Authorization"] = f"Bearer {key}"
        try:
            return urllib.request.urlopen(
                urllib.request.Request(dialogue.base_url + path, data, headers)
            ).status
        except urllib.error.HTTPError as error:
            assert json.load(error)["error"]["message"]
            return error.code

    good = {"messages": prompt.messages}
    image = [{"role": "user", "content": [{"type": "image_url"}]}]
    assert status_of(good, key="") == status_of(good, key=dialogue.api_key[:-1]) == 401
    assert status_of(good, path="/responses") == 404
    assert status_of(b"{}", **{"Content-Length": str(17 << 20)}) == 413
    for bad in b"{", b"\xff", [], {}, {"messages": [1]}, {"messages": image}:
        assert status_of(bad) == 400, bad
    for bad in {"n": 2}, {"tools": [1]}, {"max_tokens": "5"}:
        assert status_of(good | bad) == 400, bad
    assert status_of(good) == 200
    return 1


def fails_at_first(prompt, dialogue):
    dialogue.observe(prompt)
    dialogue.generate()
    mark = f"tried-{dialogue.seed}"
    if not os.path.exists(mark):
        open(mark, "w").close()
        raise ConnectionError("the sandbox is busy")
    return dialogue.seed % 2


async def never_ends(dialogue):
    while True:
        dialogue.observe("1")
        await dialogue.generate()
