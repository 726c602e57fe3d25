"""Prints the proxy's status for a request without a password, on each port that muse opens outside the sandbox.

Runs in an empty network namespace, where every other listener is muse's. The arguments are the `muse exec` command.
"""

import fcntl
import http.client
import http.server
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

SERVICE_PORT = 9090
SIOCSIFFLAGS = 0x8914
IFF_UP = 1
TCP_LISTEN = "0A"

with socket.socket() as control:
    fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
service = http.server.HTTPServer(("127.0.0.1", SERVICE_PORT), http.server.BaseHTTPRequestHandler)
threading.Thread(target=service.serve_forever, daemon=True).start()

with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
    assert session.stdout is not None
    session.stdout.readline()
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    ports = {int(row[1].split(":")[1], 16) for row in rows if row[3] == TCP_LISTEN}
    for port in ports - {SERVICE_PORT}:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", f"http://127.0.0.1:{SERVICE_PORT}/")
        print(connection.getresponse().status)
