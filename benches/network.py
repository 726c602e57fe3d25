"""Clients under `muse exec` beside the same clients without it, across a delayed and a rate-limited link."""

import argparse
import base64
import hashlib
import io
import json
import math
import random
import secrets
import shutil
import statistics
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import peers
from harness import MIB, MUSE, World, free_port, report, resident_mib, world
from peers import SMALL, TOKEN, Peer

ROUND_TRIP_MS = 80
TRANSFER_BYTES = 64 * MIB
PACKAGE_COUNT = 500
SLOW_READER_COUNT = 100
CURL = 'curl -fsS -H "Authorization: Bearer $API_KEY"'


@dataclass
class Link:
    """The origin as clients reach it, at `$URL`."""

    world: World
    port: int
    round_count: int

    @contextmanager
    def start_client(self, name: str) -> Iterator[Peer]:
        """Both kinds of client trust the system's roots and one more CA."""
        variables, shell = f"URL=https://localhost:{self.port}", ["sh"]
        if name == "muse":
            shell = [str(MUSE), "exec", "--", "sh"]
        else:
            variables += f" API_KEY={TOKEN} NODE_EXTRA_CA_CERTS=$PWD/ca.pem"
            variables += " CURL_CA_BUNDLE=$PWD/bundle.pem GIT_SSL_CAINFO=$PWD/bundle.pem"
        with peers.start_shell(self.world, name, None, shell, variables) as peer:
            peer.sh("true")
            yield peer

    def compare_clients(self, work: str, script: str, expected: str, round_count: int | None = None) -> None:
        """Each round has a new session, so muse has no connection to reuse. The session's start is not timed."""
        times: dict[str, list[float]] = {"muse": [], "direct": []}
        for _ in range(round_count or self.round_count):
            for name, samples in times.items():
                self.world.run(["sh", "-c", "rm -rf output ../files/uploaded"])
                with self.start_client(name) as peer:
                    started_at = time.perf_counter()
                    output = peer.sh(script)
                    samples.append((time.perf_counter() - started_at) * 1e3)
                if expected not in output:
                    sys.exit(f"{name}: expected {expected!r} from {script}, got:\n{output}")
        report(work, "ms", {name: statistics.median(samples) for name, samples in times.items()})

    def start_relay(self, target_port: int, megabits: float) -> AbstractContextManager[object]:
        arguments = map(str, (self.port, target_port, ROUND_TRIP_MS, megabits))
        return self.world.background([sys.executable, Path(__file__).with_name("link.py"), *arguments], self.port)


def measure_transfers(link: Link, label: str) -> None:
    size = f"{TRANSFER_BYTES // MIB} MiB"
    checksum = link.world.run(["cksum", "transfer"]).split()[0]
    for version in ("2", "1.1"):
        curl, suffix = f"{CURL} --http{version}", f"HTTP/{version} client, {label}"
        link.compare_clients(f"{size} down, {suffix}", f"{curl} $URL/transfer | cksum", checksum)
        upload = f"{curl} -H Expect: -T transfer -w '%{{http_code}} %{{size_upload}}' $URL/uploaded"
        link.compare_clients(f"{size} up, {suffix}", upload, f"201 {TRANSFER_BYTES}")


def measure_first_request(link: Link) -> None:
    script = f"{CURL} -o /dev/null -w '%{{size_download}}' $URL/small"
    link.compare_clients("first small request", script, str(SMALL), 3 * link.round_count)


def measure_git_clone(link: Link) -> None:
    """200 commits and 20 MiB that doesn't compress, served by `git http-backend`."""
    here, generator = link.world, random.Random(1)
    repository = here.root / "served/app.git"
    here.run(["git", "init", "-q", "--bare", "-b", "main", repository])
    with (here.root / "commits").open("wb") as commits:
        for number in range(200):
            commits.write(b"commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n")
            commits.write(b"M 644 inline %d.bin\ndata 102400\n%b\n" % (number, generator.randbytes(102400)))
    here.run(["sh", "-c", 'git -C "$0" fast-import --quiet < "$1"', repository, here.root / "commits"])
    script = (
        'git -c http.extraHeader="Authorization: Bearer $API_KEY" clone -q $URL/git/app.git output; ls output | wc -l'
    )
    link.compare_clients("`git clone` of 20 MiB", script, "200")


def write_package(directory: Path, url: str, name: str) -> dict[str, str]:
    """Returns the package's entry in a lockfile."""
    files = {"package.json": json.dumps({"name": name, "version": "1.0.0"}), "index.js": secrets.token_hex(20_000)}
    tarball = directory / f"{name}.tgz"
    with tarfile.open(tarball, "w:gz", compresslevel=1) as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()
    return {"version": "1.0.0", "resolved": f"{url}/{tarball.name}", "integrity": integrity}


def measure_npm_install(link: Link) -> None:
    """With a lockfile and an empty cache."""
    directory, template = link.world.root / "files/npm", link.world.project / "template"
    directory.mkdir()
    template.mkdir()
    names, url = [f"package-{number}" for number in range(PACKAGE_COUNT)], f"https://localhost:{link.port}/npm"
    manifest = {"dependencies": dict.fromkeys(names, "1.0.0")}
    packages = {f"node_modules/{name}": write_package(directory, url, name) for name in names}
    (template / "package.json").write_text(json.dumps(manifest))
    lockfile = {"lockfileVersion": 3, "packages": {"": manifest, **packages}}
    (template / "package-lock.json").write_text(json.dumps(lockfile))
    script = (
        "cp -r template output; cd output; npm install --no-audit --no-fund --no-update-notifier --globalconfig=absent "
        "--fetch-retries=0 --cache=cache --registry=$URL/npm/ --${URL#https:}/npm/:_authToken=$API_KEY"
    )
    link.compare_clients(f"`npm install` of {PACKAGE_COUNT} packages", script, f"added {PACKAGE_COUNT} packages")


def measure_slow_readers(link: Link) -> None:
    """The first readers start alone, so their windows grow fully."""
    python = peers.install_probe(link.world)
    with link.start_client("muse") as peer:
        peer.sh(f'{python} probe.py stall $URL/transfer "Bearer $API_KEY" {SLOW_READER_COUNT}')
        report(f"peak memory, {SLOW_READER_COUNT} stalled readers", "MiB", {"muse": resident_mib(peer.pid)})


def main() -> None:
    parts: dict[str, Callable[[Link], None]] = {
        "transfers": lambda link: measure_transfers(link, "no rate limit"),
        "first": measure_first_request,
        "git": measure_git_clone,
        "npm": measure_npm_install,
        "readers": measure_slow_readers,
        "limited": lambda link: measure_transfers(link, "500 Mbit/s"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with world() as here, peers.start_git_server(here) as git_port, peers.start_origin(here, git_port) as ports:
        peers.write_text_file(here.root / "files/transfer", TRANSFER_BYTES)
        shutil.copy(here.root / "files/transfer", here.project)
        roots = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
        (here.project / "bundle.pem").write_text(roots + (here.project / "ca.pem").read_text())
        link = Link(here, free_port(), options.rounds)
        peers.apply_single_origin(here, f"https://localhost:{link.port}")
        for name in options.only or parts:
            with link.start_relay(ports.http2_port, 500 if name == "limited" else math.inf):
                parts[name](link)


if __name__ == "__main__":
    main()
