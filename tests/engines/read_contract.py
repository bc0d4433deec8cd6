"""Writes contract.json from the source of vLLM and SGLang, without running either.

pip download --no-deps vllm==0.35.0 sglang==1.0.1 && python3 read_contract.py *.whl
"""

import ast
import json
import pathlib
import re
import sys
import zipfile

# Of each route, the classes that describe its body.
VLLM = {
    "/health": [],
    "/v1/completions": ["CompletionRequest"],
    "/pause": [],
    "/resume": [],
    "/reset_prefix_cache": [],
    "/collective_rpc": [],
    "/init_weight_transfer_engine": ["NCCLWeightTransferInitInfo"],
    "/start_weight_update": [],
    "/update_weights": ["NCCLWeightTransferUpdateInfo"],
    "/finish_weight_update": [],
}
SGLANG = {
    "/health": [],
    "/generate": ["GenerateRequest", "SamplingParams"],
    "/pause_generation": ["PauseGenerationReqInput"],
    "/update_weights_from_disk": ["UpdateWeightFromDiskReqInput"],
    "/continue_generation": ["ContinueGenerationReqInput"],
}


class Source:
    def __init__(self, name, folders):
        (wheel,) = (each for each in sys.argv[1:] if pathlib.Path(each).name.startswith(name))
        self.version = pathlib.Path(wheel).name.split("-")[1]
        with zipfile.ZipFile(wheel) as files:
            paths = [
                path for path in files.namelist() if re.match(rf"{name}/({folders}).*\.py$", path)
            ]
            self.texts = {path: files.read(path).decode() for path in paths}
            levels = [path for path in files.namelist() if path.endswith("/auth_levels.json")]
            self.levels = json.loads(files.read(levels[0])) if levels else {}

    def nodes(self, kind, having, path=""):
        for name, text in self.texts.items():
            if having in text and path in name:
                yield from (node for node in ast.walk(ast.parse(text)) if isinstance(node, kind))

    def fields(self, name, path=""):
        classes = self.nodes(ast.ClassDef, f"class {name}", path)
        statements = [
            each for node in classes if not name or node.name == name for each in node.body
        ]
        return {each.target.id for each in statements if isinstance(each, ast.AnnAssign)}

    def strings(self, pattern, path=""):
        texts = (text for name, text in self.texts.items() if path in name)
        return {found for text in texts for found in re.findall(pattern, text)}

    def route(self, path, classes):
        """Its handler's parameters, the keys that it reads, and the fields of those classes."""
        handlers = [
            node
            for node in self.nodes(ast.AsyncFunctionDef, f'"{path}"')
            if any(f"('{path}'" in ast.unparse(each) for each in node.decorator_list)
        ]
        assert handlers, path
        names = {argument.arg for node in handlers for argument in node.args.args}
        names |= {
            key for node in handlers for key in re.findall(r"body\.get\('(\w+)'", ast.unparse(node))
        }
        return names.union(*map(self.fields, classes))


def as_flags(fields):
    return {"--" + field.replace("_", "-") for field in fields}


vllm = Source(
    "vllm", "entrypoints|engine/arg_utils|distributed/weight_transfer|v1/worker/gpu_worker|envs"
)
sglang = Source(
    "sglang", "api/v1|srt/(entrypoints/http_server|arg_groups/fields|managers/|environ)"
)
contract = {
    "vllm": {
        "version": vllm.version,
        "flags": vllm.strings(r'"(--[a-z-]+)"', "arg_utils")
        | as_flags(vllm.fields("", "common/cli_args")),
        "variables": vllm.strings(r'"(VLLM_SERVER\w+)"', "envs"),
        "routes": {path: vllm.route(path, classes) for path, classes in VLLM.items()},
        "answer": vllm.fields("CompletionResponse")
        | vllm.fields("CompletionResponseChoice")
        | vllm.fields("CompletionLogProbs"),
    },
    "sglang": {
        "version": sglang.version,
        "flags": as_flags(
            set().union(
                *(
                    sglang.fields("", f"fields/{part}.py")
                    for part in ("model", "serving", "parallel")
                )
            )
        ),
        "variables": sglang.strings(r"(SGLANG_(?:ENABLE_HEALTH|ADMIN_API)\w+) =", "environ"),
        "locked": [path for path in SGLANG if sglang.levels[path] == "admin_force"],
        "routes": {path: sglang.route(path, classes) for path, classes in SGLANG.items()},
        "answer": sglang.strings(r'"(meta_info|finish_reason|output_\w+|type)"', "managers/"),
    },
}
for node in vllm.nodes(ast.FunctionDef, "def reload_weights", "gpu_worker"):
    if node.name == "reload_weights":
        contract["vllm"]["routes"]["/collective_rpc"] |= {each.arg for each in node.args.args}
pathlib.Path(__file__).with_name("contract.json").write_text(
    json.dumps(contract, default=sorted) + "\n"
)
