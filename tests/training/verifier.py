"""A verifier that does what a row's answer says, and writes each request to the file `asked`."""

import http.server
import itertools
import json
import os
import sys

turns = itertools.count()


class Verifier(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        rewards = {"right": 1, "mixed": next(turns) % 2, "low": -2}
        reward = rewards.get(asked["answer"], 0)
        with open("asked", "a") as file:
            print(json.dumps(asked | {"reward": reward, "by": [self.path, *sys.argv]}), file=file)
        if asked["answer"] == "raise":
            raise ValueError("cannot parse this")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reward).encode())


address = os.environ["RLRUN_HOST"], int(os.environ["RLRUN_PORT"])
http.server.HTTPServer(address, Verifier).serve_forever()
