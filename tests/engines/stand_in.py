"""Stands in for a server: stand_in.py vllm|sglang ITS FLAGS...

It refuses any flag, route or field that contract.json does not have, and any step out of order. For
each new set of weights that it generates with, it adds their checksum to the file SERVED. Its NCCL
is that of tests/programs/fake_cuda.cpp.
"""

import base64
import hashlib
import http.server
import itertools
import json
import math
import os
import pathlib
import random
import sys
import time
import urllib.parse

KIND = sys.argv[1]
CONTRACT = json.loads(pathlib.Path(__file__).with_name("contract.json").read_text())[KIND]
assert not {word for word in sys.argv if word.startswith("--")} - {*CONTRACT["flags"]}
assert all(name in os.environ for name in CONTRACT["variables"])


def keys_in(value):
    if isinstance(value, dict):
        return {*value} | keys_in([*value.values()])
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def checked(answer):
    assert keys_in(answer) <= {*CONTRACT["answer"]}
    return answer


class Communicator:
    def __init__(self, name):
        self.folder = pathlib.Path(os.environ["FAKE_GPUS"], name)
        self.rounds = 0
        self.exchange(os.environ["CUDA_VISIBLE_DEVICES"].encode())
        assert self.exchange(bytes(4)) == bytes(4)

    def exchange(self, own):
        (self.folder / "draft").write_bytes(own)
        (self.folder / "draft").rename(self.folder / f"{self.rounds}.1")
        while not (self.folder / f"{self.rounds}.0").exists():
            time.sleep(0.001)
        self.rounds += 1
        return (self.folder / f"{self.rounds - 1}.0").read_bytes()


class Engine:
    weights = cached = told = None
    paused = updating = False

    def sample(self, count, ends, seed):
        assert not self.paused and self.weights, "it has no weights of this run"
        assert self.cached in (None, self.weights), "its prefix cache is of older weights"
        self.cached = self.weights
        if self.told != self.weights:
            self.told = self.weights
            with open(os.environ["SERVED"], "a") as served:
                print(self.weights, file=served)
        draw = random.Random(seed)
        tokens = [draw.randrange(10) for _ in range(draw.randrange(count))] + ends[:1]
        return tokens, [-2.5] * len(tokens)

    def take(self, data):
        assert self.paused
        self.weights = hashlib.sha256(data).hexdigest()

    def read(self, folder):
        data = pathlib.Path(folder, "model.safetensors").read_bytes()
        self.take(data[8 + int.from_bytes(data[:8], "little") :])

    def health(self):
        pass

    def pause(self, **_):
        self.paused = True

    def resume(self):
        assert not self.updating
        self.paused = False


class Vllm(Engine):
    def v1_completions(self, model, max_tokens, stop_token_ids, seed, **asked):
        assert model == sys.argv[sys.argv.index("--served-model-name") + 1]
        assert asked["return_token_ids"] and asked["logprobs"] is not None and seed < 2**63
        tokens, logprobs = self.sample(max_tokens, stop_token_ids, seed)
        choice = {"token_ids": tokens, "logprobs": {"token_logprobs": logprobs}}
        return checked({"choices": [{**choice, "finish_reason": "stop"}]})

    def collective_rpc(self, method, kwargs):
        assert method == "reload_weights"
        self.read(kwargs["weights_path"])

    def reset_prefix_cache(self, **_):
        self.cached = None
        return {"success": True}

    def init_weight_transfer_engine(self, init_info):
        assert (init_info["rank_offset"], init_info["world_size"], init_info["packed"]) == (
            1,
            2,
            False,
        )
        self.group = Communicator(
            base64.b64decode(init_info["nccl_unique_id_b64"], validate=True).decode()
        )

    def start_weight_update(self):
        self.updating = True

    def update_weights(self, update_info):
        assert self.updating
        tensors = []
        for _, dtype, shape in zip(
            *(update_info[key] for key in ("names", "dtype_names", "shapes")), strict=True
        ):
            tensors.append(self.group.exchange(b""))
            assert len(tensors[-1]) == math.prod(shape) * {"float32": 4, "bfloat16": 2}[dtype]
        self.take(b"".join(tensors))

    def finish_weight_update(self, **_):
        self.updating = False


class Sglang(Engine):
    pause_generation = Engine.pause
    continue_generation = Engine.resume

    def generate(self, input_ids, return_logprob, sampling_params):
        assert input_ids and return_logprob
        tokens, logprobs = self.sample(
            sampling_params["max_new_tokens"], sampling_params["stop_token_ids"], None
        )
        entries = [[logprob, token, None] for logprob, token in zip(logprobs, tokens, strict=True)]
        return checked(
            {"meta_info": {"finish_reason": {"type": "stop"}, "output_token_logprobs": entries}}
        )

    def update_weights_from_disk(self, model_path, flush_cache):
        self.read(model_path)
        if flush_cache:
            self.cached = None


# One of them is cut short, as by a death.
ANSWERS = itertools.count()
ENGINE = {"vllm": Vllm, "sglang": Sglang}[KIND]()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        url = urllib.parse.urlsplit(self.path)
        asked = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        asked |= urllib.parse.parse_qs(url.query)
        try:
            if url.path in CONTRACT.get("locked", []):
                key = os.environ["SGLANG_ADMIN_API_KEY"]
                assert self.headers["Authorization"] == f"Bearer {key}"
            assert not (unknown := keys_in(asked) - {*CONTRACT["routes"][url.path]}), unknown
            status, answer = 200, getattr(ENGINE, url.path[1:].replace("/", "_"))(**asked)
        except Exception as error:
            status, answer = 400, repr(error)
        self.send_response(status)
        self.end_headers()
        if url.path.endswith(("completions", "generate")) and next(ANSWERS) == 5:
            return
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


http.server.ThreadingHTTPServer.request_queue_size = 1024
host, port = (sys.argv[sys.argv.index(flag) + 1] for flag in ("--host", "--port"))
http.server.ThreadingHTTPServer((host, int(port)), Handler).serve_forever()
