"""Writes contract.json from SGLang's source, without running it.

pip download --no-deps sglang==1.0.1 && python3 read_contract.py sglang-*.whl
"""

import ast
import json
import pathlib
import re
import sys
import zipfile

# Of each route, the classes that describe its body.
ROUTES = {
    "/health": [],
    "/generate": ["GenerateRequest", "SamplingParams"],
    "/pause_generation": ["PauseGenerationReqInput"],
    "/update_weights_from_disk": ["UpdateWeightFromDiskReqInput"],
    "/continue_generation": ["ContinueGenerationReqInput"],
}
SOURCES = "api/v1|srt/(entrypoints/http_server|arg_groups/fields|managers/|environ|server_args)"

with zipfile.ZipFile(sys.argv[1]) as wheel:
    TEXTS = {
        path: wheel.read(path).decode()
        for path in wheel.namelist()
        if re.match(rf"sglang/({SOURCES}).*\.py$", path)
    }
    (levels,) = (path for path in wheel.namelist() if path.endswith("/auth_levels.json"))
    LEVELS = json.loads(wheel.read(levels))


def nodes(kind, having, path=""):
    for name, text in TEXTS.items():
        if having in text and path in name:
            yield from (node for node in ast.walk(ast.parse(text)) if isinstance(node, kind))


def fields(name, path=""):
    classes = nodes(ast.ClassDef, f"class {name}", path)
    statements = [each for node in classes if not name or node.name == name for each in node.body]
    return {each.target.id for each in statements if isinstance(each, ast.AnnAssign)}


def strings(pattern, path):
    texts = (text for name, text in TEXTS.items() if path in name)
    return {found for text in texts for found in re.findall(pattern, text)}


def route(path, classes):
    """Its handler's parameters, and the fields of those classes."""
    handlers = [
        node
        for node in nodes(ast.AsyncFunctionDef, f'"{path}"')
        if any(f"('{path}'" in ast.unparse(each) for each in node.decorator_list)
    ]
    assert handlers, path
    return {each.arg for node in handlers for each in node.args.args}.union(*map(fields, classes))


flags = {
    "--" + field.replace("_", "-")
    for part in ("model", "serving", "parallel", "schedule")
    for field in fields("", f"fields/{part}.py")
}
contract = {
    "version": pathlib.Path(sys.argv[1]).name.split("-")[1],
    "flags": flags | strings(r'"(--config)"', "server_args"),
    "variables": strings(r"(SGLANG_(?:ENABLE_HEALTH|ADMIN_API)\w+) =", "environ"),
    "locked": [path for path in ROUTES if LEVELS[path] == "admin_force"],
    "routes": {path: route(path, classes) for path, classes in ROUTES.items()},
    "answer": strings(r'"(meta_info|finish_reason|output_\w+|type)"', "managers/"),
}
pathlib.Path(__file__).with_name("contract.json").write_text(
    json.dumps(contract, default=sorted) + "\n"
)
