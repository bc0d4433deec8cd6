"""Prints what each listening socket of this host says to another user, who has no key.

Each line is "VERDICT PROCESS ADDRESS". The test bed's own sockets and Slurm's are left out.
"""

import concurrent.futures
import contextlib
import http.client
import os
import re
import socket
import ssl
import subprocess
import time

OTHERS = {"sshd", "munged", "slurmd", "slurmstepd", "srun"}
ROUTES = ["/", "/health", "/metrics", "/models", "/v1/models", "/props", "/docs", "/rlrun/models"]
ROUTES += ["/v1/completions", "/completion", "/collective_rpc", "/pause", "/rlrun/nccl_version"]
NOBODY = 65534


def listeners():
    """The kind, the address and the process of each."""
    listed = subprocess.check_output(["ss", "-Hlnptux"], text=True)
    for line in listed.splitlines():
        words, owner = line.split(), re.search(r'\(\("(.*?)",pid', line)
        if owner and owner[1] not in OTHERS:
            yield words[0], words[4], owner[1].replace(" ", "_")


def probe_unix(address):
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(20)
        try:
            link.connect(re.sub("^@", "\0", address))
            return "OPEN" if link.recv(1) else "refuses"
        except (PermissionError, ConnectionResetError):
            return "refuses"
        except TimeoutError:
            return "OPEN"


def status_of(host, port, method, route):
    server = http.client.HTTPConnection(host, port, timeout=5)
    server.request(method, route, "{}" if method == "POST" else None)
    return server.getresponse().status


def probe_tcp(address):
    host, port = address.rsplit(":", 1)
    if host in ("*", "0.0.0.0", "[::]"):
        return "EVERYWHERE"
    try:
        statuses = {
            status_of(host, int(port), method, route)
            for method in ("GET", "POST")
            for route in ROUTES
        }
        # While it loads a model, llama-server answers 503, which says nothing about its key.
        if 503 in statuses and statuses <= {404, 503}:
            return None
        return "refuses" if 401 in statuses and statuses <= {401, 404, 503} else f"OPEN{statuses}"
    except (OSError, http.client.HTTPException):
        pass
    with socket.create_connection((host, int(port)), 1) as link, contextlib.suppress(OSError):
        if link.recv(1) == b"\xff":
            return "OPEN-ZEROMQ"
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        context.wrap_socket(socket.create_connection((host, int(port)), 5)).close()
    except OSError as error:
        if "ALERT" in str(error):
            return "refuses"
    time.sleep(2)  # A server that is ending answers nothing, but may still accept a connection.
    socket.create_connection((host, int(port)), 5).close()  # It raises if the listener has gone.
    return "loopback" if host == "127.0.0.1" else "OPEN"


def judge(kind, address, process):
    probe = {"u_str": probe_unix, "tcp": probe_tcp}.get(kind, lambda _: "UNKNOWN")
    try:
        verdict = probe(address)
    except (ConnectionRefusedError, ConnectionResetError):
        return ""  # It has closed meanwhile, as the child of llama-server does at each step.
    return f"{verdict} {process} {address}" if verdict else ""


found = list(listeners())
"idna".encode("idna")  # Its codec may be in a folder that the other user cannot read.
with concurrent.futures.ThreadPoolExecutor(len(found)) as pool:
    os.setuid(NOBODY)
    print(*pool.map(judge, *zip(*found, strict=True)), sep="\n")
