"""Serves points on the line y = 3x + 1. The path is their seed."""

import http.server
import json
import os
import random
import time


class Points(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.1)  # Leaves time to kill something.
        draw = random.Random(self.path)
        xs = [draw.uniform(-1, 1) for _ in range(16)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([[x, 3 * x + 1] for x in xs]).encode())

    def log_message(self, *_: object) -> None:
        pass


address = os.environ["RLRUN_HOST"], int(os.environ["RLRUN_PORT"])
http.server.ThreadingHTTPServer(address, Points).serve_forever()
