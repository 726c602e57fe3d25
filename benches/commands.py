"""The commands that no other benchmark times, in a project of a usual size and in one ten times as busy."""

import argparse
import json
import secrets
import shlex
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median

from harness import MUSE, TOOLS, World, world
from poll import add_commits, backdate
from ways import Timings, compare_sizes, time_commands, time_nested, time_tool

TOKEN = f"ghp_{secrets.token_hex(18)}"
RUNS = 20
# What one unit of size is.
CONNECTORS, FILES, COMMITS, SERIES, WAITING, POLLS = 5, 1000, 1000, 100, 4, 20


@contextmanager
def service(series: int) -> Iterator[str]:
    """Answers as GitHub Enterprise and as Prometheus."""
    result = [{"metric": {"instance": f"host-{number}"}, "value": [1, str(number)]} for number in range(series)]
    code = {"device_code": "d", "user_code": "u", "verification_uri": "https://example.com", "interval": 1}
    replies = {
        "/login/device/code": code,
        "/login/oauth/access_token": {"access_token": TOKEN},
        "/api/v3/user": {"login": "bench"},
        "/api/v1/query": {"status": "success", "data": {"resultType": "vector", "result": result}},
    }
    bodies = {path: json.dumps(reply).encode() for path, reply in replies.items()}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_allowed = not self.path.startswith("/api/v3") or TOKEN in self.headers.get("Authorization", "")
            body = bodies[self.path.split("?")[0]]
            self.send_response_only(200 if is_allowed else 401)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def set_up(here: World, url: str, size: int) -> None:
    (here.project / "papers").mkdir()
    for number in range(FILES * size):
        (note := here.project / f"papers/{number}.md").write_text(f"Note {number}\n")
        backdate(note)
    origin = here.root / "origin.git"
    here.run(["git", "init", "--bare", "--initial-branch=main", origin])
    add_commits(here, origin, range(COMMITS * size))
    here.env["REAL"] = TOKEN
    github = f"kind = 'github'\nbase_url = '{url}'\n"
    connectors = "".join(
        f"[connectors.hub{number}]\n{github}credential = 'env:REAL'\nenv = ['HUB_{number}']\n"
        for number in range(CONNECTORS * size)
    )
    here.apply(f"""{connectors}[connectors.own]\n{github}[exec]\nreadable = ['{TOOLS}']
        [integrations.papers]\nkind = 'folder'\npath = 'papers'
        [integrations.app]\nkind = 'git'\nurl = 'file://{origin}'
        [integrations.prod]\nkind = 'prometheus'\nurl = '{url}'\nqueries.load = {{ expr = 'load', above = 1e9 }}""")
    here.muse("poll")
    for _ in range(POLLS * size):
        here.muse("poll", "--force", "prod")


def muse(here: World, line: str, check: bool = True) -> float:
    """Milliseconds for one command, which finds the token on its standard input."""
    command, start = [str(MUSE), *shlex.split(line)], time.perf_counter()
    subprocess.run(command, cwd=here.project, env=here.env, input=TOKEN.encode(), capture_output=True, check=check)
    return (time.perf_counter() - start) * 1e3


def prepared(here: World, line: str, prepare: Callable[[], object] = str) -> Timings:
    """For a command that changes what it finds. What `prepare` returns before each run takes the place of `ID`."""
    return {f"`muse {line}`": median(muse(here, line.replace("ID", str(prepare()))) for _ in range(RUNS))}


def credentials(here: World) -> Timings:
    timings = prepared(here, "secret encrypt hub0")
    timings |= prepared(here, "secret set own", lambda: muse(here, "secret remove own", check=False))
    timings |= time_commands(here, {"verify hub0": RUNS, "verify": RUNS})
    timings |= prepared(here, "secret import own token.txt", lambda: (here.project / "token.txt").write_text(TOKEN))
    timings |= prepared(here, "secret remove own", lambda: muse(here, "secret set own --no-verify"))
    login = median(muse(here, "login own --client-id bench --no-browser") for _ in range(3))
    return timings | {"`muse login`, less the device flow's wait of a second": login - 1e3}


def approvals(here: World, size: int) -> Timings:
    def waiting() -> set[str]:
        return {json.loads(line)["id"] for line in here.muse("approvals", "--json").splitlines()}

    def ask() -> str:
        before = waiting()
        muse(here, f"run hub0 POST repos/acme/app/issues -d {secrets.token_hex(500)}", check=False)
        return (waiting() - before).pop()

    for _ in range(WAITING * size):
        ask()
    timings = time_commands(here, {"approvals": RUNS, "grant hub1 write": RUNS})
    timings |= prepared(here, "revoke hub1", lambda: muse(here, "grant hub1 write"))
    return timings | prepared(here, "approve ID", ask) | prepared(here, "deny ID", ask)


def sources(here: World, url: str) -> Timings:
    shared = ["repo read app HEAD src/7/7.rs", "repo cochange app", "metrics prod load"]
    own = ["documents papers --json", "history prod --json", "ack user 5", "observations consumers"]
    timings = time_commands(here, dict.fromkeys([*own, *shared], RUNS))
    timings |= prepared(here, "exec --on-new batch -- true", lambda: muse(here, "ack batch --forget", check=False))
    timings |= {f"`muse {line}` in a session": time_nested(here, line) for line in [*shared, "ack agent 5"]}
    timings["`muse explain` in a session"] = time_nested(here, f"explain GET {url}/api/v3/user --connector hub0")
    timings["MCP `repository_read`"] = time_tool(here, "repository_read", {"name": "app", "path": "src/7/7.rs"})
    return timings | {"MCP `read_metrics`": time_tool(here, "read_metrics", {"name": "prod", "expr": "load"})}


def state(here: World) -> Timings:
    def move() -> None:
        here.project = here.project.rename(here.root / secrets.token_hex(4))

    lines = {"state path": RUNS, "doctor": 3, "state export backup.age": 5, "state import --yes backup.age": 5}
    timings = time_commands(here, lines) | prepared(here, "state adopt --yes", move)
    return timings | prepared(here, "state reset", (here.state_dir() / "state.db").unlink)


def time_secret_scan(file_count: int) -> Timings:
    """What an unchanged repository adds to the start of `exec`. The target is at most 1.5 times `git status`."""

    def time_command(here: World, *command: str) -> float:
        start = time.perf_counter()
        here.run(command)
        return (time.perf_counter() - start) * 1e3

    with world() as empty, world() as large:
        for number in range(file_count):
            for directory in ("src", "node_modules"):
                path = large.project / f"{directory}/{number // 200}/{number // 10}/{number}.js"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"export const value = {number};\n" * 100)
        (large.project / ".gitignore").write_text("node_modules\n")
        for here in (empty, large):
            here.env["REAL"] = TOKEN
            here.apply("[connectors.github]\ncredential = 'env:REAL'")
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        for arguments in ("init", "add .", "commit -m start", "gc"):
            large.run([*git, *arguments.split()])
        # Files that changed in the last two seconds are not cached.
        time.sleep(3)
        start = (str(MUSE), "exec", "--", "true")
        first = time_command(large, *start)
        added = median(time_command(large, *start) - time_command(empty, *start) for _ in range(RUNS))
        status = median(time_command(large, "git", "status") for _ in range(RUNS))
    return {
        "`muse exec`, first scan of a repository": first,
        "`muse exec`, added by an unchanged repository": added,
        "`git status` in that repository": status,
    }


def at_size(size: int) -> Timings:
    with world() as here, service(SERIES * size) as url:
        timings = time_commands(here, dict.fromkeys(["--version", "schema", "completions bash"], RUNS))
        timings |= prepared(here, "init github slack", lambda: (here.project / "muse.toml").unlink(missing_ok=True))
        set_up(here, url, size)
        timings |= time_secret_scan(FILES * size)
        return timings | credentials(here) | approvals(here, size) | sources(here, url) | state(here)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["scan"])
    measure = (lambda size: time_secret_scan(FILES * size)) if parser.parse_args().only else at_size
    compare_sizes(("usual", measure(1)), ("ten times", measure(10)))
