"""Each command at a usual size and at ten times that, and git through the boundary beside git without it."""

import os
import random
import secrets
import sqlite3

import peers
from boundary import build_rules
from harness import MUSE, TOOLS, Command, World, report, world
from ways import Timings, compare_sizes, report_memory, time_commands, time_nested, time_tool

GIT: Command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]


def with_config(here: World, ports: peers.Origin, connectors: int) -> Timings:
    """Ten rules for each connector, and all of them on the one that is called."""
    extra = ""
    for number in range(connectors):
        here.env.setdefault(f"KEY_{number}", secrets.token_urlsafe(30))
        extra += f"[connectors.extra{number}]\nkind = 'http'\nbase_url = 'https://extra{number}.example.com'\n"
        extra += f"credential = 'env:KEY_{number}'\n"
    peers.apply_config(here, ports, extra, build_rules(connectors * 10))
    explain = "explain GET https://api.example.com/projects/none/a"
    lines = ["validate", "plan", "apply", "status", "secret list", "exec -- true", "run api small", explain, "grants"]
    timings = time_commands(here, dict.fromkeys([*lines, "key show", "key rotate", "state list"], 20))
    timings["`muse key prune`"] = here.seconds([MUSE, "key", "prune", "--yes"], 20, [MUSE, "key", "rotate"]) * 1e3
    report_memory(here, f"{connectors} connectors", ["apply", "run api small"])
    timings["`muse run` in a session"] = time_nested(here, "run api small")
    timings["`muse status` in a session"] = time_nested(here, "status")
    timings["MCP `request`"] = time_tool(here, "request", {"connector": "api", "path": "small"})
    return timings


def with_observations(count: int) -> Timings:
    with world() as here:
        (here.project / "papers").mkdir()
        (here.project / "papers/first.txt").write_text("the first")
        os.utime(here.project / "papers/first.txt", (0, 0))
        here.apply(f"[exec]\nreadable = ['{TOOLS}']\n[integrations.papers]\nkind = 'folder'\npath = 'papers'")
        here.muse("poll")
        # Copies of the real one, since a million files would time the disk.
        with sqlite3.connect(here.state_dir() / "state.db") as database:
            database.execute(
                """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
                INSERT INTO observations (integration, time, trust, salience, fingerprint, reference, title, data, text)
                SELECT integration, time, trust, salience, fingerprint, 'note' || i, 'Note ' || i, data,
                    'a line about topic' || (i % 1000) || ' and ' || hex(randomblob(40)) FROM n, observations""",
                [count],
            )
        database.close()
        here.muse("observations", "--search", "topic7")
        quick = ["observations", "observations show 5000", "observations --search topic7", "status", "poll --force"]
        slow = ["observations --json", "state export --no-secrets"]
        timings = time_commands(here, {**dict.fromkeys(quick, 20), **dict.fromkeys(slow, 3)})
        here.muse("state", "export", "--no-secrets", "cache.age")
        restore = "state import --no-secrets --yes cache.age"
        timings |= time_commands(here, {restore: 3})
        report_memory(here, f"{count:,} observations", [*slow, restore])
        timings["`muse observations` in a session"] = time_nested(here, "observations")
        timings["MCP `observations`"] = time_tool(here, "observations", {})
        return timings


def big_repository() -> None:
    """200 MiB that doesn't compress, served by the real `git http-backend`."""
    with world() as here, peers.start_git_server(here) as port:
        work, served = here.project / "work", here.root / "served/acme"
        here.run([*GIT, "init", "-q", "-b", "main", work])
        for number in range(2000):
            (work / f"{number}.bin").write_bytes(random.randbytes(100 * 1024))
        here.run([*GIT, "-C", work, "add", "."])
        here.run([*GIT, "-C", work, "commit", "-qm", "Add everything"])
        here.run([*GIT, "-C", work, "repack", "-adq"])
        here.run([*GIT, "clone", "-q", "--bare", work, served / "full.git"])
        url = f"http://127.0.0.1:{port}"
        here.env["REAL"] = secrets.token_hex(20)
        here.apply(f"[connectors.github]\nbase_url = '{url}'\ncredential = 'env:REAL'\nallow = ['push:acme/**']")
        jobs: dict[str, tuple[Command, Command]] = {
            "clone": (["git", "clone", "-q", "--bare", f"{url}/acme/full.git", "copy"], ["rm", "-rf", "copy"]),
            "push": (
                ["git", "-C", "work", "push", "-q", f"{url}/acme/empty.git", "main"],
                ["sh", "-c", 'rm -rf "$0" && git init -q --bare "$0"', served / "empty.git"],
            ),
        }
        for name, (job, prepare) in jobs.items():
            ways: dict[str, Command] = {"muse exec": [MUSE, "exec", "--", *job], "git alone": job}
            report(f"{name} of 200 MiB", "s", {way: here.seconds(line, 3, prepare) for way, line in ways.items()})


def main() -> None:
    with world() as here, peers.start_origin(here) as ports:
        usual = ("50 connectors and 500 rules", with_config(here, ports, 50))
        compare_sizes(usual, ("500 and 5,000", with_config(here, ports, 500)))
    compare_sizes(("100,000", with_observations(100_000)), ("a million observations", with_observations(1_000_000)))
    big_repository()


if __name__ == "__main__":
    main()
