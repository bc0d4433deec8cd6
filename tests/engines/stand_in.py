"""Stands in for SGLang, whose official wheel needs a GPU: stand_in.py ITS FLAGS...

It refuses any flag, route or field that contract.json does not have, and any step out of order. For
each new set of weights that it generates with, it adds their checksum to the file SERVED. It cuts
one answer short, which no real server can be made to do. With SECONDS_A_TOKEN it takes that long
for each token, and a pause ends the answers under way.
"""

import hashlib
import http.server
import itertools
import json
import os
import pathlib
import random
import sys
import threading
import time

CONTRACT = json.loads(pathlib.Path(__file__).with_name("contract.json").read_text())
assert not {word for word in sys.argv if word.startswith("--")} - {*CONTRACT["flags"]}
assert all(name in os.environ for name in CONTRACT["variables"])


def flag(name):
    return sys.argv[sys.argv.index(name) + 1]


def keys_in(value):
    if isinstance(value, dict):
        return {*value} | keys_in([*value.values()])
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


class Engine:
    weights = cached = told = None
    pauses = 0

    def __init__(self):
        self.running = threading.Event()
        self.running.set()

    def health(self):
        pass

    def pause_generation(self, **_):
        self.running.clear()
        self.pauses += 1

    def continue_generation(self):
        self.running.set()

    def generate(self, input_ids, return_logprob, sampling_params):
        assert return_logprob and 0 < len(input_ids) < int(flag("--context-length")) - 5
        assert self.running.wait(10) and self.weights, "it has no weights of this run"
        pauses = self.pauses
        assert self.cached in (None, self.weights), "its prefix cache is of older weights"
        self.cached = self.weights
        if self.told != self.weights:
            self.told = self.weights
            with open(os.environ["SERVED"], "a") as served:
                print(self.weights, file=served)
        tokens = random.choices(range(10), k=random.randrange(sampling_params["max_new_tokens"]))
        reason, entries = "stop", []
        for token in tokens + sampling_params["stop_token_ids"][:1]:
            time.sleep(float(os.environ.get("SECONDS_A_TOKEN", 0)))
            if self.pauses != pauses:
                reason = "abort"
                break
            entries.append([-2.5, token, None])
        answer = {
            "meta_info": {"finish_reason": {"type": reason}, "output_token_logprobs": entries}
        }
        assert keys_in(answer) <= {*CONTRACT["answer"]}
        return answer

    def update_weights_from_disk(self, model_path, flush_cache):
        assert not self.running.is_set()
        data = pathlib.Path(model_path, "model.safetensors").read_bytes()
        self.weights = hashlib.sha256(data[8 + int.from_bytes(data[:8], "little") :]).hexdigest()
        if flush_cache:
            self.cached = None


ANSWERS = itertools.count()
ENGINE = Engine()
KEY = pathlib.Path(flag("--config")).read_text().removeprefix("api-key: ").strip("'\n")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        try:
            key = os.environ["SGLANG_ADMIN_API_KEY"] if self.path in CONTRACT["locked"] else KEY
            assert self.headers["Authorization"] == f"Bearer {key}"
            assert not (unknown := keys_in(asked) - {*CONTRACT["routes"][self.path]}), unknown
            status, answer = 200, getattr(ENGINE, self.path[1:])(**asked)
        except Exception as error:
            status, answer = 400, repr(error)
        self.send_response(status)
        self.end_headers()
        if self.path != "/generate" or next(ANSWERS) != 5:
            self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


http.server.ThreadingHTTPServer.request_queue_size = 1024
http.server.ThreadingHTTPServer((flag("--host"), int(flag("--port"))), Handler).serve_forever()
