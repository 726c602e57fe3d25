"""What the benchmarks share: peers, a throwaway project, and measurement."""

import hashlib
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MUSE = Path(os.environ.get("MUSE_BINARY", ROOT / "target/release/muse")).resolve()
TOOLS = (ROOT / "target/tools").resolve()
MIB = 1 << 20

Command = Sequence[str | Path]


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Runs a command to its end and returns its output. A failure stops the benchmark."""
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout.decode(errors="replace")


def _once(source: str, packages: Sequence[str], install: Callable[[Path], object]) -> Path:
    folder = TOOLS / f"bench-{source}-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:12]}"
    done = folder.with_suffix(".done")
    if not done.exists():
        print(f"installing {' '.join(packages)}", file=sys.stderr)
        TOOLS.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        done.touch()
    return folder


def debian(*packages: str) -> Path:
    """Unpacks Debian packages and the dependencies that this machine lacks, and returns the root of their files."""

    def install(root: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            state = Path(name)
            (state / "partial").mkdir()
            apt = ["apt-get", f"-oDir::State::Lists={state}", f"-oDir::Cache={state}", "-oAPT::Sandbox::User=root"]
            run([*apt, "update"])
            plan = run([*apt, "install", "--simulate", "--no-install-recommends", *packages])
            lacking = {line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")}
            run([*apt, "download", *lacking.union(packages)], cwd=state)
            for package in state.glob("*.deb"):
                run(["dpkg-deb", "--extract", package, root])

    return _once("debian", packages, install)


def conda(*packages: str) -> Path:
    """Installs conda-forge packages and returns the folder of their programs."""
    install: Command = [pip("py-rattler==0.30.2") / "python", ROOT / "tests/clients/conda.py"]
    return _once("conda", packages, lambda prefix: run([*install, TOOLS / "conda-cache", prefix, *packages])) / "bin"


def pip(*packages: str) -> Path:
    """Makes a Python environment with these packages and returns the folder of its programs."""

    def install(environment: Path) -> None:
        run([sys.executable, "-m", "venv", environment])
        run([environment / "bin/pip", "install", "--quiet", *packages])

    return _once("pip", packages, install) / "bin"


def crate(name: str) -> Path:
    """Builds a crate's programs and returns their folder."""
    return _once("crate", [name], lambda root: run(["cargo", "install", "--root", root, name])) / "bin"


@dataclass
class World:
    """A home and a project in a temporary folder, with nothing from the real environment."""

    root: Path
    project: Path
    env: dict[str, str]

    def apply(self, config: str) -> None:
        (self.project / "muse.toml").write_text(config)
        self.muse("apply", "--yes")

    def muse(self, *args: str | Path) -> str:
        return self.run([MUSE, *args])

    def run(self, command: Command) -> str:
        return run(command, self.project, self.env)

    def state_dir(self) -> Path:
        return Path(self.muse("state", "path").strip())

    @contextmanager
    def background(self, command: Command, port: int | None = None) -> Iterator["subprocess.Popen[str]"]:
        """Runs a server for the length of a `with`, which starts once it listens on `port`."""
        log = self.root / "servers.log"
        with log.open("a") as errors:
            process = subprocess.Popen(
                command,
                cwd=self.project,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        try:
            deadline = time.monotonic() + 60
            while port is not None and not _listens(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()
            try:
                process.communicate(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()

    def seconds(self, command: Command, runs: int = 30, prepare: Command | None = None) -> float:
        """The median time from a command's start to its exit, by hyperfine."""
        results = self.root / "hyperfine.json"
        hyperfine = debian("hyperfine") / "usr/bin/hyperfine"
        options = ["--shell=none", f"--runs={runs}", f"--warmup={runs // 10}", f"--export-json={results}"]
        if prepare:
            options.append(f"--prepare={shlex.join(map(str, prepare))}")
        self.run([hyperfine, *options, shlex.join(map(str, command))])
        return float(json.loads(results.read_text())["results"][0]["median"])


@contextmanager
def world() -> Iterator[World]:
    with tempfile.TemporaryDirectory(prefix="muse-bench-") as name:
        root = Path(name).resolve()
        for folder in ("home", "project"):
            (root / folder).mkdir()
        path = f"{MUSE.parent}:/usr/local/bin:/usr/bin:/bin"
        yield World(root, root / "project", {"HOME": str(root / "home"), "PATH": path, "LANG": "C.UTF-8"})


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def cpu_seconds(pid: int) -> float:
    """The CPU time that a running process has used, in all its threads."""
    # The clock id that `clock_getcpuclockid` gives on Linux.
    return time.clock_gettime((~pid << 3) | 2)


def resident_mib(pid: int, field: str = "VmHWM") -> float:
    """The most memory that a running process has had resident, or another such figure of the kernel's."""
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields[field].split()[0]) / 1024


def report(work: str, unit: str, figures: Mapping[str, float]) -> None:
    """Prints one line: the first figure, and each other with the first's ratio to it."""
    (name, own), *others = figures.items()
    compared = [f"{other} {value:,.4g} (ratio {own / value:.2f})" for other, value in others]
    print(f"{work}, {unit}: " + "; ".join([f"{name} {own:,.4g}", *compared]), flush=True)
