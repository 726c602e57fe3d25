"""The system calls that the sandbox's broker answers, beside the same calls outside the sandbox."""

import io
import os
import statistics
import tarfile
from pathlib import Path

import harness
from harness import MUSE, World

FILE_COUNT = 3000
ROUND_COUNT = 7

# Each prints its own duration in seconds, so that start-up is not counted.
CONNECT = """
import socket, time
server = socket.create_server(("127.0.0.1", 0))
address, durations = server.getsockname(), []
for _ in range(1000):
    start = time.perf_counter()
    client = socket.socket()
    client.connect(address)
    durations.append(time.perf_counter() - start)
    server.accept()[0].close()
    client.close()
print(sorted(durations)[500])
"""
TIME_COMMAND = """
import os, subprocess, sys, tempfile, time
os.chdir(tempfile.mkdtemp(dir="."))
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start)
"""


def write_archive(path: Path) -> None:
    with tarfile.open(path, "w:gz") as archive:
        for index in range(FILE_COUNT):
            contents = f"export const value{index} = {index};\n".encode() * 100
            member = tarfile.TarInfo(f"package/lib{index // 30}/file{index}.js")
            member.size, member.uid, member.gid = len(contents), os.getuid(), os.getgid()
            archive.addfile(member, io.BytesIO(contents))


def compare_levels(world: World, title: str, arguments: list[str], target_ratio: float) -> None:
    """Alternates between the levels, so that a change in load affects each."""
    prefixes = {level: [str(MUSE), "exec", "--isolation", level, "--"] for level in ("landlock", "namespaces")}
    durations: dict[str, list[float]] = {name: [] for name in [*prefixes, "outside"]}
    for _ in range(ROUND_COUNT):
        for name, samples in durations.items():
            samples.append(float(world.run([*prefixes.get(name, []), "python3", "-c", *arguments])) * 1000)
    outside = statistics.median(durations["outside"])
    for level in prefixes:
        figures = {level: statistics.median(durations[level]), "outside": outside, "target": outside * target_ratio}
        harness.report(title, "ms", figures)


def main() -> None:
    with harness.world() as world:
        world.apply("")
        write_archive(world.project / "package.tgz")
        compare_levels(world, "a loopback connect", [CONNECT], 5)
        commands = {
            "tar, as for an ordinary user,": ["tar", "--no-same-owner", "--no-same-permissions", "-xzf"],
            "tar, as for root,": ["tar", "--same-owner", "--same-permissions", "-xzf"],
            "Python": ["python3", "-m", "tarfile", "--extract"],
        }
        for name, command in commands.items():
            title = f"{name} unpacks {FILE_COUNT:,} files"
            compare_levels(world, title, [TIME_COMMAND, *command, "../package.tgz"], 1.5)


if __name__ == "__main__":
    main()
