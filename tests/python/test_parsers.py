"""Mutated and degenerate input gives each parser a result or a clear refusal.

FUZZ_ROUNDS multiplies the rounds. The degenerate inputs are so long that a quadratic search
counts as a hang.
"""

import asyncio
import contextlib
import csv
import gzip
import http.client
import io
import json
import os
import random
import signal
import socket
import threading

import pytest

from rlrun._environments.dialogue import Dialogue, Reply
from rlrun._environments.endpoint import MAX_REQUEST_BYTES, Endpoint
from rlrun._environments.tool_calls import message_of
from rlrun._formats import Refusal, maths, prompts, tables

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
PATIENCE = 60
MANY = 100_000

pytestmark = pytest.mark.filterwarnings("ignore:.*invalid .* (sequence|literal)")

PIECES = [
    *"{}[]()<>\"'\\,;:|\t\n\r $*.-#\0é٣\ufeff",
    *["null", "true", "NaN", "1e999", "0.50", "\\ud800", "{1: 2}", "{[]: 1}", "{(1,): 1}", "b''"],
    *["9" * 5000, "[" * 3000, "[" * 600 + "]" * 600, "-" * 7000, "10^", "\\times"],
]
VALUES = [None, True, 0, -1, 2.5, 10**30, "", "x", "\ud800", "[", [], [1], [[]], [{}], {}, {"a": 1}]


@pytest.fixture(autouse=True)
def _time_limit():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the parser hangs"))
    signal.alarm(PATIENCE * ROUNDS)
    yield
    signal.alarm(0)


def mutated_texts(samples, rounds):
    dice = random.Random(1)
    for _ in range(rounds * ROUNDS):
        text = dice.choice(samples)
        for _ in range(dice.randint(1, 3)):
            other = dice.choice(samples)
            start, at = dice.randint(0, len(text)), dice.randrange(len(other))
            piece = dice.choice(["", dice.choice(PIECES), other[at : at + dice.randint(1, 30)]])
            text = text[:start] + piece + text[start + dice.choice([0, 0, 1, 3, 12]) :]
        yield text


def mutated_values(samples, rounds):
    """Yield JSON values in which one part is missing or has another type."""
    dice = random.Random(2)

    def mutated(value):
        if not value or not isinstance(value, dict | list) or dice.random() < 0.15:
            return dice.choice(VALUES)
        value = value.copy()
        key = dice.choice([*value] if isinstance(value, dict) else range(len(value)))
        value[key] = mutated(value[key])
        if dice.random() < 0.15:
            del value[key]
        return value

    return (mutated(dice.choice(samples)) for _ in range(rounds * ROUNDS))


def tools_with(parameters):
    return [{"type": "function", "function": {"name": "add", "parameters": parameters}}]


TOOLS = tools_with({"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}})
CALLS = {
    "hermes": '<tool_call>\n{"name": "add", "arguments": {"a": 1, "b": "2"}}\n</tool_call>',
    "qwen3-coder": "<tool_call>\n<function=add>\n<parameter=a>\n1\n</parameter>\n"
    "<parameter=b>\n2\n</parameter>\n</function>\n</tool_call>",
    "glm": "<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>1</arg_value>\n"
    "<arg_key>b</arg_key><arg_value>2</arg_value></tool_call>",
    "llama": '<|python_tag|>{"name": "add", "parameters": {"a": 1, "b": "2"}}',
    "mistral": '[TOOL_CALLS]add[ARGS]{"a": 1, "b": "2"}',
    "mistral-list": '[TOOL_CALLS][{"name": "add", "arguments": {"a": 1, "b": "2"}}]',
}


def arguments_in(text, tools=TOOLS):
    """Return each call's arguments, as a harness with a strict JSON parser reads them."""
    calls = message_of(text, tools, "c00001").get("tool_calls", [])
    return [
        json.loads(call["function"]["arguments"].encode(), parse_constant=pytest.fail)
        for call in calls
    ]


@pytest.mark.parametrize("family", CALLS)
def test_a_mutated_tool_call_is_a_call_or_stays_text(family):
    call = CALLS[family]
    assert arguments_in(call) == [{"a": 1, "b": "2"}]
    replaced = [call.replace(old, piece) for old in "12" for piece in PIECES]
    for text in [*replaced, *mutated_texts([call, call * 2], 600)]:
        if not arguments_in(text):
            assert message_of(text, TOOLS, "c")["content"] == text


def test_a_tools_schema_may_have_any_shape():
    for parameters in mutated_values([TOOLS[0]["function"]["parameters"]], 200):
        assert arguments_in(CALLS["glm"], tools_with(parameters))


@pytest.mark.parametrize(
    "text",
    [
        CALLS["mistral"] + "[TOOL_CALLS]add[ARGS]{",
        CALLS["qwen3-coder"].replace("2\n</parameter>", "2"),
        CALLS["glm"].replace("2</arg_value>", "2"),
    ],
)
def test_no_part_of_a_malformed_call_is_lost(text):
    assert message_of(text, TOOLS, "c") == {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    "piece",
    ["<tool_call>", "<parameter=", "<parameter=a>", "<arg_key>a</arg_key><arg_value>", "{", " "],
)
def test_a_reply_that_repeats_itself_is_parsed_for_calls(piece):
    assert not arguments_in(piece * MANY)
    arguments_in(f"<tool_call><function=add>{piece * MANY}</tool_call>")


REPLIES = [
    "<think>Is it 3?</think>So \\boxed{\\frac{1}{2}}.",
    "<answer>4.5 \\times 10^{3}</answer>",
    "The answer is: **18 eggs**. Next",
    "#### 1\\,000",
    "Answer: $$2 \\text{ million} + 3*10^4 + 2e-1$$",
]


@pytest.fixture
def _without_math_verify(monkeypatch):
    monkeypatch.setattr(maths, "have_same_value", lambda *_: False)


@pytest.mark.usefixtures("_without_math_verify")
def test_a_mutated_math_reply_is_judged():
    assert maths.is_right(REPLIES[1], "4500", False)
    assert not maths.is_right("1", "2*10^" + "9" * 5000, False)
    for text in mutated_texts(REPLIES, 1500):
        assert maths.is_right(text, "18", False) in (True, False)
        assert maths.is_right("18", text, False) in (True, False)


def test_the_last_answer_tag_counts():
    assert maths.marked_result("In <answer> tags: <answer>4</answer> or <answer>5") == "4"


@pytest.mark.usefixtures("_without_math_verify")
@pytest.mark.parametrize("piece", ["<answer>", "\\boxed{", "{", " ", "*", "1", "\\[", "answer "])
def test_a_reply_that_repeats_itself_is_judged(piece):
    for opening in "", "Answer: 1":
        assert not maths.is_right(f"{opening}{piece * MANY}x", "7", False)


CALL = {"id": "1", "function": {"name": "add", "arguments": '{"a": 1}'}}
CHAT = [
    {"role": "user", "content": [{"type": "text", "text": "1 + 2?"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "3"},
]
ROWS = [
    {"question": "1 + 2?", "answer": 0.5, "level": [1]},
    {"prompt": CHAT, "reward_model": {"ground_truth": "3"}, "tools": TOOLS},
    {"messages": [*CHAT, {"role": "assistant", "content": "3"}], "chat_template_kwargs": {"a": 1}},
]


def as_csv(row):
    """Lists and objects are written as Python prints them, as pandas does."""
    text = io.StringIO()
    csv.writer(text).writerows([row.keys(), row.values()])
    return text.getvalue()


def read(path, data, use="compare"):
    path.unlink(missing_ok=True)  # Overwriting would wait for the disk.
    path.write_bytes(data.encode(errors="surrogatepass") if isinstance(data, str) else data)
    prompts.read(str(path), "", "train", "", "", use, os.devnull, keeps_row=use == "pass")


def read_or_refuse(path, data):
    try:
        read(path, data, random.Random(repr(data)).choice(["compare", "imitate", "pass"]))
    except Refusal as error:
        assert path.name in str(error)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("rows.jsonl", lambda row: 2 * f"{json.dumps(row)}\n"),
        ("rows.json", lambda row: json.dumps([row], indent=1)),
        ("rows.csv", as_csv),
    ],
)
def test_a_mutated_prompt_file_is_read_or_refused(tmp_path, name, write):
    samples = [*map(write, ROWS)]
    for text in samples:
        read(tmp_path / name, text)
    rows = [row for row in mutated_values(ROWS, 200) if isinstance(row, dict)]
    for text in [*mutated_texts(samples, 300), *map(write, rows)]:
        read_or_refuse(tmp_path / name, text)


def test_a_cell_may_hold_any_literal(tmp_path):
    for piece in (each for each in PIECES if each != "\0"):
        cells = {"reward_model": f"{{{piece}: 1}}", "tools": f"[{{'a': {piece}}}]"}
        for key, cell in cells.items():
            read_or_refuse(tmp_path / "rows.csv", as_csv({"prompt": "?", "answer": 1, key: cell}))


def test_a_damaged_gzip_file_is_refused(tmp_path):
    whole = gzip.compress(json.dumps(ROWS[1]).encode(), mtime=0)
    for at in range(0, len(whole), 3):
        read_or_refuse(tmp_path / "rows.jsonl.gz", whole[:at])
        read_or_refuse(tmp_path / "rows.jsonl.gz", whole[:at] + b"\xff" + whole[at + 1 :])


def test_a_prompt_file_has_limits(tmp_path):
    with pytest.raises(Refusal, match="limit of 16 MiB"):
        read(tmp_path / "rows.jsonl", "x" * (tables.MAX_LINE + 1))
    with pytest.raises(Refusal, match="limit of 16 MiB"):
        read(tmp_path / "rows.csv", "prompt\n[" + "," * tables.MAX_LINE)
    with pytest.raises(Refusal, match="nests too deeply"):
        read(tmp_path / "rows.json", "[" * MANY)
    with pytest.raises(Refusal, match="nests too deeply|neither JSON"):
        read(tmp_path / "rows.csv", as_csv(ROWS[0] | {"tools": f"[{'1+' * 2 * MANY}1]"}))
    with pytest.raises(Refusal, match="'prompt' comes twice"):
        read(tmp_path / "rows.csv", ",".join([*map(str, range(MANY)), "prompt", "prompt"]))


def test_an_array_on_one_line_may_pass_the_limit_of_a_line(tmp_path, monkeypatch):
    rows = [{"prompt": f"{n} {'x' * (1 << 20)}", "answer": n} for n in range(17)]
    path = tmp_path / "rows.json"
    path.write_text(json.dumps(rows))
    assert [row for _, row in tables.json_rows(str(path), None)] == rows
    monkeypatch.setattr(tables, "MAX_ARRAY_LINE", 17 << 20)
    with pytest.raises(Refusal, match="limit of 17 MiB"):
        list(tables.json_rows(str(path), None))


class Episode:
    """An endpoint with one episode, whose policy always calls a tool."""

    def __init__(self):
        self.endpoint = Endpoint(PATIENCE)
        self.moves, self.crashes = [], []
        self.endpoint.handle_error = lambda *_: self.crashes.append(True)
        self.started = threading.Event()

    async def play(self):
        self.task = asyncio.current_task()
        self.dialogue = Dialogue(0, 1 << 30, self.endpoint.open)
        self.endpoint.open(self.dialogue)
        self.started.set()
        with contextlib.suppress(asyncio.CancelledError):
            while True:
                self.moves.append(await self.dialogue.moves.get())
                self.dialogue.replies.put_nowait(Reply(CALLS["glm"]))

    def head(self, length):
        return (
            f"POST /v1/chat/completions HTTP/1.1\r\nContent-Length: {length}\r\n"
            f"Authorization: Bearer {self.dialogue.api_key}\r\n\r\n"
        )

    @contextlib.contextmanager
    def sending(self, data):
        with socket.create_connection(self.endpoint.server_address, PATIENCE) as link:
            # The server may refuse a request before all of it is sent.
            with contextlib.suppress(ConnectionError):
                link.sendall(data)
            yield link

    def ask(self, data):
        with self.sending(data) as link, http.client.HTTPResponse(link) as response:
            response.begin()
            return response.status, response.read()

    def post(self, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        return self.ask(self.head(len(data)).encode() + data)


@pytest.fixture
def episode():
    own = Episode()
    thread = threading.Thread(target=asyncio.run, args=[own.play()], daemon=True)
    thread.start()
    assert own.started.wait(PATIENCE)
    yield own
    own.dialogue.loop.call_soon_threadsafe(own.task.cancel)
    thread.join(PATIENCE)
    own.endpoint.shutdown()
    own.endpoint.server_close()
    assert not own.crashes


REQUEST = {
    "model": "policy",
    "messages": CHAT,
    "tools": TOOLS,
    "stop": ["."],
    "max_tokens": 5,
    "stream": False,
    "chat_template_kwargs": {"a": 1},
}


def test_a_mutated_request_is_answered_or_costs_no_turn(episode):
    assert episode.post(REQUEST)[0] == 200
    values = map(json.dumps, mutated_values([REQUEST], 300))
    for body in [*values, *mutated_texts([json.dumps(REQUEST)], 100)]:
        episode.moves.clear()
        status, answer = episode.post(body)
        assert (status, len(episode.moves)) in [(200, 1), (400, 0)], body
        assert status == 200 or "Error(" not in json.loads(answer)["error"]["message"], body
        for move in episode.moves:
            json.dumps(move.messages, ensure_ascii=False).encode(errors="surrogateescape")


def test_mutated_http_leaves_the_endpoint_serving(episode):
    body = json.dumps(REQUEST)
    for head in mutated_texts([episode.head(len(body))], 200):
        with episode.sending((head + body).encode()) as link:
            with contextlib.suppress(OSError):
                link.shutdown(socket.SHUT_WR)
            with contextlib.suppress(ConnectionError):
                while link.recv(1 << 16):
                    pass
    assert episode.post(REQUEST)[0] == 200


def test_a_request_has_limits(episode):
    for length in MAX_REQUEST_BYTES + 1, "9" * 5000:
        assert episode.ask(episode.head(length).encode())[0] == 413
    assert episode.ask(episode.head(-1).encode())[0] == 411
    assert episode.ask(b"GET /".ljust(65537, b"x"))[0] == 414
    assert episode.ask(b"GET / HTTP/1.1\r\n" + b"a: ".ljust(65537, b"x"))[0] == 431
    assert episode.ask(b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 101)[0] == 431
    status, answer = episode.post("[" * MANY)
    assert status == 400 and b"nests too deeply" in answer


def test_a_refused_request_leaves_the_branch_as_it_was(episode):
    first, other = ({"role": "user", "content": text} for text in "12")
    said = json.loads(episode.post({"messages": [first]})[1])["choices"][0]["message"]
    assert episode.post({"messages": [{"role": "user"}]})[0] == 400
    assert episode.post({"messages": [first, said, other]})[0] == 200
    assert (episode.moves[-1].starts_over, len(episode.moves[-1].messages)) == (False, 1)
