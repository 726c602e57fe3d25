"""The boundary beside nginx and other proxies, with sandbox, policy, audit and scrubbing on."""

import argparse
import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import peers
from harness import MIB, MUSE, Command, World, cpu_seconds, crate, debian, report, resident_mib, world
from peers import HUGE, LARGE, SMALL, TOKEN, Origin, Peer

Start = Callable[[World, Origin], AbstractContextManager[Peer]]
ROUNDS = 5
CURL = 'curl -fsSk -H "$AUTH" --proxy "$PROXY"'


def cpu(peer: Peer, script: str) -> tuple[float, str]:
    before = cpu_seconds(peer.pid)
    output = peer.sh(script)
    return cpu_seconds(peer.pid) - before, output


def per_request(peer: Peer, count: int, flags: str = "", path: str = "small", size: int = SMALL) -> float:
    """Microseconds of the proxy's CPU for each request, all of which must get the whole reply."""
    count = 32 * (count // (320 if peer.name in ("mitmproxy", "squid") else 32))
    hey = debian("hey") / "usr/bin/hey"
    load = f'{hey} -n {count} -c 32 -disable-compression -H "$AUTH" ${{PROXY:+-x $PROXY}} {flags} $URL/{path}'
    seconds, output = cpu(peer, load)
    if not re.search(rf"\[200\]\s+{count} responses", output) or f"{count * size} bytes" not in output:
        sys.exit(f"{peer.name} gave wrong replies:\n{output}")
    return seconds / count * 1e6


def per_download(peer: Peer, digest: str, flags: str = "--http1.1", path: str = "$URL/large") -> float:
    """Milliseconds of the proxy's CPU for the large file, which must arrive intact."""
    seconds, output = cpu(peer, f"{CURL} {flags} {path} | cksum")
    if output.split()[:2] != digest.split()[:2]:
        sys.exit(f"{peer.name} changed the download: {output}")
    return seconds * 1e3


def per_upload(peer: Peer, files: Path) -> float:
    seconds, _ = cpu(peer, f"{CURL} --http1.1 -T upload $URL/uploaded")
    if (files / "uploaded").stat().st_size != HUGE:
        sys.exit(f"{peer.name} cut the upload")
    (files / "uploaded").unlink()
    return seconds * 1e3


def compare(work: str, unit: str, running: list[Peer], measure: Callable[[Peer], float], rounds: int = ROUNDS) -> None:
    """The peers take turns, so that a busy moment of the machine falls on all alike."""
    figures = [[measure(peer) for peer in running] for _ in range(rounds)]
    report(work, unit, {peer.name: statistics.median(own) for peer, own in zip(running, zip(*figures), strict=True)})


def requests(here: World, ports: Origin, starts: list[Start]) -> None:
    with ExitStack() as stack:
        running = [stack.enter_context(start(here, ports)) for start in starts]
        both, unit = running[:2], "µs of CPU"
        compare("request, 32 connections", unit, running, lambda peer: per_request(peer, 40_000))
        compare("new TLS connection", unit, running, lambda peer: per_request(peer, 3200, "-disable-keepalive"))
        compare("request over HTTP/2", unit, both, lambda peer: per_request(peer, 20_000, "-h2"))
        compare("write, audit synced", unit, both, lambda peer: per_request(peer, 8000, "-m POST -d {}", "write", 4))
        both[0] = stack.enter_context(peers.muse(here, ports, "landlock"))
        compare("request, landlock and CONNECT", unit, both, lambda peer: per_request(peer, 40_000))
        fresh = "-disable-keepalive"
        compare("new TLS connection, landlock and CONNECT", unit, both, lambda peer: per_request(peer, 3200, fresh))


def compare_rule_counts(here: World, ports: Origin, _: list[Start]) -> None:
    """Each session has a project of its own, so that both run side by side."""
    with ExitStack() as stack:
        running = []
        for rule_count in (5000, 500):
            project = stack.enter_context(world())
            shutil.copy(here.project / "ca.pem", project.project)
            peers.apply_config(project, ports, deny=build_rules(rule_count))
            running.append(stack.enter_context(peers.muse(project, ports)))
            running[-1].name = f"{rule_count:,} rules"
        compare("request, 32 connections", "µs of CPU", running, lambda peer: per_request(peer, 20_000))


def build_rules(count: int) -> list[str]:
    return [f"{('GET', 'POST', '*')[number % 3]} /projects/{number}/*/notes/**" for number in range(count)]


def write_large_files(here: World) -> None:
    files = here.root / "files"
    if not (files / "large").exists():
        for name, size in (("large", LARGE), ("huge", HUGE)):
            peers.write_text_file(files / name, size)
        (files / "packed").hardlink_to(files / "large")
        here.run(["gzip", "-1", "--keep", "--force", files / "packed"])
        (here.project / "upload").hardlink_to(files / "huge")


def transfers(here: World, ports: Origin, starts: list[Start]) -> None:
    files = here.root / "files"
    write_large_files(here)
    large, huge = (here.run(["cksum", files / name]) for name in ("large", "huge"))
    with ExitStack() as stack:
        running = [stack.enter_context(start(here, ports)) for start in starts]
        both, unit, size = running[:2], "ms of CPU", f"{LARGE // MIB} MiB"
        compare(f"{size} down, 20 secrets scrubbed", unit, running, lambda peer: per_download(peer, large))
        compare(f"{size} down over HTTP/2", unit, both, lambda peer: per_download(peer, large, "--http2"))
        packed = ("--http1.1 --compressed", "$URL/packed")
        compare(f"{size} down as gzip, which only muse scans", unit, both, lambda it: per_download(it, large, *packed))
        compare("1 GiB down", unit, both, lambda peer: per_download(peer, huge, path="$URL/huge"), 1)
        compare("1 GiB up", unit, both, lambda peer: per_upload(peer, files), 1)
        from_http2 = 'AUTH="Authorization: Bearer $H2_KEY"; ' + f"{CURL} https://h2.example.com/large | cksum"
        report(f"{size} down, HTTP/2 on both sides", unit, {"muse": cpu(both[0], from_http2)[0] * 1e3})
        compare("peak memory in those transfers", "MiB", running, lambda peer: resident_mib(peer.pid), 1)
        compare("of that, programs' files", "MiB", running, lambda peer: resident_mib(peer.pid, "RssFile"), 1)


def waiting(here: World, ports: Origin, starts: list[Start]) -> None:
    python, probe = peers.install_probe(here), here.project / "probe.py"
    serve: Command = [python, probe, "serve-events", str(ports.events_port), TOKEN]
    with ExitStack() as stack:
        both = [stack.enter_context(start(here, ports)) for start in starts[:2]]
        for peer in both:
            peer.sh(f'{python} probe.py hold $URL "${{AUTH#*: }}" 5000')
        compare("peak memory, 5,000 idle TLS connections", "MiB", both, lambda peer: resident_mib(peer.pid), 1)
        time.sleep(3)
        compare("memory 3 s after they close", "MiB", both, lambda peer: resident_mib(peer.pid, "VmRSS"), 1)
        stack.enter_context(here.background(serve, ports.events_port))
        through = both[0].sh(f'{python} probe.py read-events events.example.com "Bearer $EVENTS_KEY"')
        direct = here.run([python, probe, "read-events", f"127.0.0.1:{ports.events_port}", TOKEN])
        report("delay of an SSE event at p99", "ms", {"muse": float(through), "no proxy": float(direct)})


def compare_starts(here: World, with_nono: bool) -> None:
    bwrap = debian("bubblewrap") / "usr/bin/bwrap"
    confined = ["--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    wrappers: dict[str, Command] = {"bubblewrap": [bwrap, *confined, "true"]}
    if with_nono:
        here.env["NONO_NO_UPDATE_CHECK"] = "1"
        wrappers["nono"] = [crate("nono-cli") / "nono", "run", "--silent", "--allow-cwd", "--", "true"]
    for level in ("namespaces", "landlock"):
        timed = {"muse": [MUSE, "exec", "--isolation", level, "--", "true"], **wrappers}
        report(f"wrap `true`, {level}", "ms", {name: here.seconds(line, 200) * 1e3 for name, line in timed.items()})


def compare_calls(here: World, ports: Origin, _: list[Start]) -> None:
    write_large_files(here)
    curl = ["curl", "-fsS", "--cacert", "ca.pem", "-H", f"Authorization: Bearer {TOKEN}"]
    for path, runs in (("small", 200), ("huge", 3)):
        calls: dict[str, Command] = {
            "muse": [MUSE, "run", "api", path],
            "curl, straight": [*curl, f"https://localhost:{ports.port}/{path}"],
        }
        if path == "small" and len({here.run(call) for call in calls.values()}) != 1:
            sys.exit("muse run and curl got different replies")
        calls["muse"] = [*calls["muse"], "-H", "Accept-Encoding: identity"]
        report(
            f"`muse run`, {path} reply", "ms", {name: here.seconds(call, runs) * 1e3 for name, call in calls.items()}
        )


def main() -> None:
    parts: dict[str, Callable[[World, Origin, list[Start]], None]] = {
        "start": lambda here, _ports, _starts: compare_starts(here, options.nono),
        "requests": requests,
        "rules": compare_rule_counts,
        "waiting": waiting,
        "transfers": transfers,
        "run": compare_calls,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--nginx-only", action="store_true", help="leave out squid and mitmproxy")
    parser.add_argument("--nono", action="store_true", help="build the crate nono-cli too, which takes minutes")
    options = parser.parse_args()
    starts: list[Start] = [peers.muse, peers.nginx, peers.squid, peers.mitmproxy]
    with world() as here, peers.start_origin(here) as ports:
        peers.apply_config(here, ports)
        for name, part in parts.items():
            if name in (options.only or parts):
                part(here, ports, starts[:2] if options.nginx_only else starts)


if __name__ == "__main__":
    main()
