"""Stands in for vLLM on a GPU that lacks it: vllm_stand_in.py ITS ARGUMENTS...

It generates with transformers. It receives weights by real NCCL, with the calls that vLLM 0.36
makes. The routes themselves are tested against the real vLLM, on CPUs.
"""

import base64
import ctypes
import http.server
import json
import sys
import threading
from ctypes import byref, c_size_t, c_void_p

import torch
import transformers

NCCL = ctypes.CDLL("libnccl.so.2")
NCCL_TYPES = {torch.float32: 7, torch.bfloat16: 9}


class UniqueId(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 128)]


def flag(name):
    return sys.argv[sys.argv.index(name) + 1]


class Engine:
    def __init__(self):
        self.load(sys.argv[1])

    def load(self, folder, **more):
        kind = type(self.model) if folder is None else transformers.AutoModelForCausalLM
        self.model = kind.from_pretrained(folder, dtype=flag("--dtype"), **more).cuda()

    def health(self):
        pass

    pause = resume = abort_requests = health

    def reset_prefix_cache(self):
        return {"success": True}

    def nccl_version(self):
        version = ctypes.c_int()
        NCCL.ncclGetVersion(byref(version))
        return {"version": version.value}

    def collective_rpc(self, method, kwargs):
        assert method == "reload_weights"
        self.load(kwargs["weights_path"])

    def collective(self, function, tensor):
        at, kind = c_void_p(tensor.data_ptr()), NCCL_TYPES[tensor.dtype]
        assert function(at, at, c_size_t(tensor.numel()), kind, 0, self.communicator, None) == 0
        return tensor.cpu()

    def init_weight_transfer_engine(self, init_info):
        unique = UniqueId.from_buffer_copy(base64.b64decode(init_info["nccl_unique_id_b64"]))
        size, rank = init_info["world_size"], init_info["rank_offset"]
        one, self.communicator = torch.zeros(1, device="cuda"), c_void_p()
        assert NCCL.ncclCommInitRank(byref(self.communicator), size, unique, rank) == 0
        self.collective(NCCL.ncclAllReduce, one)

    def start_weight_update(self):
        self.received = {}

    def update_weights(self, update_info):
        columns = (update_info[key] for key in ("names", "dtype_names", "shapes"))
        for name, dtype, shape in zip(*columns, strict=True):
            empty = torch.empty(shape, dtype=getattr(torch, dtype), device="cuda")
            self.received[name] = self.collective(NCCL.ncclBroadcast, empty)

    def finish_weight_update(self, weight_version):
        self.load(None, config=self.model.config, state_dict=self.received)

    @torch.no_grad()
    def completions(self, prompt, max_tokens, temperature, stop_token_ids, **_):
        tokens, logprobs = [], []
        while len(tokens) < max_tokens and not {*tokens} & {*stop_token_ids}:
            logits = self.model(torch.tensor([prompt + tokens], device="cuda")).logits[0, -1]
            row = (logits.float().cpu() / (temperature or 1)).log_softmax(0)
            tokens.append(int(row.exp().multinomial(1) if temperature else row.argmax()))
            logprobs.append(float(row[tokens[-1]]))
        choice = {"token_ids": tokens, "logprobs": {"token_logprobs": logprobs}}
        return {"choices": [{"finish_reason": "stop", **choice}]}


ENGINE, TURN = Engine(), threading.Lock()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        route = self.path.partition("?")[0].rpartition("/")[2]
        answer = None
        if route not in ("", "health"):
            with TURN:
                answer = getattr(ENGINE, route)(**asked)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


http.server.ThreadingHTTPServer.request_queue_size = 1024
http.server.ThreadingHTTPServer((flag("--host"), int(flag("--port"))), Handler).serve_forever()
