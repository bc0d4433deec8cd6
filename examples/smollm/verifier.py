"""A reward in Python: 1 if the reply has the answer as one of its words.

rlrun starts it for `command = ["python3", "examples/smollm/verifier.py"]` with `url = "/"`.
"""

import http.server
import json
import os
import re


class Verifier(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        episode = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reward = episode["answer"] in re.findall(r"\w+", episode["completion"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"reward": float(reward)}).encode())

    def log_message(self, *_: object) -> None:
        pass


address = os.environ["RLRUN_HOST"], int(os.environ["RLRUN_PORT"])
http.server.ThreadingHTTPServer(address, Verifier).serve_forever()
