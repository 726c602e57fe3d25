"""Durable deliveries a second at 32 connections, beside Debian's `webhook` checking an HMAC and running `true`.

Both get the same bodies, signed beforehand, from the same client. muse's state is in TMPDIR: point that at a real disk.
"""

import hmac
import json
import selectors
import socket
import statistics
import sys
import time
from collections.abc import Sequence

import harness

CONNECTIONS = 32
DELIVERIES = 20_000
ROUNDS = 3
KEY = "benchmark-key-7d41c9e2a05b"
CONFIG = """
[integrations.load]
kind = "webhook"
credential = "env:HOOK_KEY"
rate_limit = "1000000/s"
"""


def delivery(number: int, timed: bool) -> bytes:
    """A request of about 1 KiB. `webhook` can't check a signed time, so it gets GitHub's scheme."""
    body = json.dumps({"title": f"Deploy {number}", "text": "All checks passed. " * 50})
    now = int(time.time())
    signature = hmac.new(KEY.encode(), (f"{now}.{body}" if timed else body).encode(), "sha256").hexdigest()
    signed = f"X-Muse-Timestamp: {now}\r\nX-Muse-Signature" if timed else "X-Hub-Signature-256"
    head = f"POST /hooks/load HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n{signed}: sha256={signature}\r\n\r\n{body}".encode()


def per_second(port: int, requests: Sequence[bytes], status: bytes) -> float:
    """Keeps one request under way on each connection. Both servers send a reply in one piece."""
    waiting = iter(requests)
    with selectors.DefaultSelector() as selector:
        connections = [socket.create_connection(("127.0.0.1", port)) for _ in range(CONNECTIONS)]
        started = time.perf_counter()
        for connection in connections:
            selector.register(connection, selectors.EVENT_READ, connection)
            connection.sendall(next(waiting))
        while selector.get_map():
            for ready, _ in selector.select():
                reply = ready.data.recv(4096)
                if reply[9:12] != status:
                    sys.exit(f"unexpected reply: {reply!r}")
                if request := next(waiting, None):
                    ready.data.sendall(request)
                else:
                    selector.unregister(ready.data).data.close()
        return len(requests) / (time.perf_counter() - started)


def muse() -> float:
    with harness.world() as world:
        world.env["HOOK_KEY"] = KEY
        world.apply(CONFIG)
        port = harness.free_port()
        with world.background([harness.MUSE, "serve", "--listen", str(port)], port) as server:
            rate = per_second(port, [delivery(number, timed=True) for number in range(DELIVERIES)], b"202")
            server.kill()
        if len(world.muse("observations", "--json").splitlines()) != DELIVERIES:
            sys.exit("muse acknowledged deliveries that it did not keep")
        return rate


def webhook(waits: bool) -> float:
    """Unless it `waits`, it replies before it has run the command."""
    signature = {"source": "header", "name": "X-Hub-Signature-256"}
    hook = {
        "id": "load",
        "execute-command": "/bin/true",
        "include-command-output-in-response": waits,
        "trigger-rule": {"match": {"type": "payload-hmac-sha256", "secret": KEY, "parameter": signature}},
        "trigger-rule-mismatch-http-response-code": 401,
    }
    program = harness.debian("webhook") / "usr/bin/webhook"
    with harness.world() as world:
        (world.project / "hooks.json").write_text(json.dumps([hook]))
        port = harness.free_port()
        with world.background([program, "-hooks", "hooks.json", "-ip", "127.0.0.1", "-port", str(port)], port):
            return per_second(port, [delivery(number, timed=False) for number in range(DELIVERIES // 4)], b"200")


def main() -> None:
    rounds = [(muse(), webhook(waits=True), webhook(waits=False)) for _ in range(ROUNDS)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    names = ["muse", "webhook", "webhook replying before it runs the command"]
    harness.report(f"deliveries at {CONNECTIONS} connections", "a second", dict(zip(names, medians, strict=True)))


if __name__ == "__main__":
    main()
