"""A loopback TCP relay with a network's round-trip time and, optionally, its rate. It emulates no loss or slow start."""

import argparse
import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

CHUNK_BYTES = 256 * 1024
# Linux's largest default receive buffer.
MAX_BYTES_IN_FLIGHT = 32 << 20


class Direction:
    """One direction of the link. All connections share its rate."""

    def __init__(self, delay: float, bytes_per_second: float) -> None:
        self.delay, self.bytes_per_second = delay, bytes_per_second
        self.idle_at = 0.0
        self.lock = threading.Lock()

    def schedule_arrival(self, length: int, sent_at: float) -> float:
        with self.lock:
            self.idle_at = max(self.idle_at, time.monotonic()) + length / self.bytes_per_second
            return max(self.idle_at, sent_at) + self.delay

    def copy_bytes(self, source: socket.socket, target: socket.socket, connected_at: float) -> None:
        chunks: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        capacity = threading.Condition()
        queued_bytes = 0

        def receive_chunks() -> None:
            nonlocal queued_bytes
            with suppress(OSError):
                while chunk := source.recv(CHUNK_BYTES):
                    chunks.put((self.schedule_arrival(len(chunk), connected_at), chunk))
                    with capacity:
                        queued_bytes += len(chunk)
                        while queued_bytes >= MAX_BYTES_IN_FLIGHT:
                            capacity.wait()
            chunks.put((time.monotonic() + self.delay, b""))

        threading.Thread(target=receive_chunks, daemon=True).start()
        with suppress(OSError):
            for arrival_time, chunk in iter(chunks.get, None):
                time.sleep(max(0.0, arrival_time - time.monotonic()))
                if not chunk:
                    break
                target.sendall(chunk)
                with capacity:
                    queued_bytes -= len(chunk)
                    capacity.notify()
            target.shutdown(socket.SHUT_WR)


def relay_connection(client: socket.socket, port: int, uplink: Direction, downlink: Direction) -> None:
    # The client's `connect` has returned already, so the TCP handshake's round trip delays its first bytes instead.
    connected_at = time.monotonic() + uplink.delay + downlink.delay
    with client, socket.create_connection(("127.0.0.1", port)) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        upload = threading.Thread(target=uplink.copy_bytes, args=(client, server, connected_at), daemon=True)
        upload.start()
        downlink.copy_bytes(server, client, connected_at)
        upload.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listen_port", type=int)
    parser.add_argument("target_port", type=int)
    parser.add_argument("round_trip_ms", type=float)
    parser.add_argument("megabits_per_second", type=float, help="`inf` for no limit")
    options = parser.parse_args()
    directions = [Direction(options.round_trip_ms / 2e3, options.megabits_per_second * 1e6 / 8) for _ in range(2)]
    with socket.create_server(("127.0.0.1", options.listen_port), backlog=1024) as listener:
        while True:
            arguments = (listener.accept()[0], options.target_port, *directions)
            threading.Thread(target=relay_connection, args=arguments, daemon=True).start()


if __name__ == "__main__":
    main()
