"""What no stock tool provides: timed events, many idle TLS connections, and readers that stall."""

import http.client
import resource
import socket
import ssl
import sys
import time
from urllib.parse import urlsplit

EVENTS = 3000


def serve_events(port: int, login: str) -> None:
    """Sends each event with the time at which it left."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        while True:
            with listener.accept()[0] as client:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if login.encode() not in client.recv(65536):
                    continue
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
                for _ in range(EVENTS):
                    time.sleep(0.001)
                    client.sendall(f"data: {time.monotonic_ns()}\n\n".encode())


def read_events(authority: str, login: str) -> None:
    """Prints the 99th percentile of the events' delays, in milliseconds."""
    connection = http.client.HTTPConnection(authority)
    connection.request("GET", "/", headers={"Authorization": login})
    lines = connection.getresponse()
    delays = sorted(time.monotonic_ns() - int(line[6:]) for line in lines if line.startswith(b"data: "))
    assert len(delays) == EVENTS
    print(delays[EVENTS * 99 // 100] / 1e6)


def hold_connections(url: str, login: str, count: int) -> None:
    """Makes one request on each of many connections, and keeps them all open."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (count + 100, count + 100))
    context = ssl.create_default_context()
    context.load_verify_locations("ca.pem")
    held = [http.client.HTTPSConnection(urlsplit(url).netloc, context=context) for _ in range(count)]
    for connection in held:
        connection.request("GET", "/small", headers={"Authorization": login})
        reply = connection.getresponse()
        assert reply.status == 200 and reply.read()


def stall_downloads(url: str, login: str, count: int) -> None:
    """Starts `count` downloads one after another, reads none of them, and then checks that the last still works."""
    parts, context, responses = urlsplit(url), ssl.create_default_context(), []
    for _ in range(count):
        connection = http.client.HTTPSConnection(parts.netloc, context=context)
        connection.request("GET", parts.path, headers={"Authorization": login})
        responses.append(connection.getresponse())
    time.sleep(2)
    assert all(response.status == 200 for response in responses) and responses[-1].read(8 << 20)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve-events", port, login]:
            serve_events(int(port), login)
        case ["read-events", authority, login]:
            read_events(authority, login)
        case ["hold", url, login, count]:
            hold_connections(url, login, int(count))
        case ["stall", url, login, count]:
            stall_downloads(url, login, int(count))
        case _:
            sys.exit("unknown arguments")
