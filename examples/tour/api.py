"""A small notes API on loopback that accepts one token. It prints its port."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

LOGIN = f"Bearer {os.environ['REAL_NOTES_TOKEN']}"
NOTES = ["water the plants"]


class Notes(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.is_logged_in():
            self.answer(200, {"you_sent": LOGIN} if self.path == "/echo" else {"notes": NOTES})

    def do_POST(self) -> None:
        if self.is_logged_in():
            NOTES.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.answer(201, {"notes": NOTES})

    def is_logged_in(self) -> bool:
        if self.headers["Authorization"] == LOGIN:
            return True
        self.answer(401, {"error": "wrong token"})
        return False

    def answer(self, status: int, reply: object) -> None:
        body = f"{json.dumps(reply)}\n".encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Notes)
    print(server.server_port, flush=True)
    server.serve_forever()
