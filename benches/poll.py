"""`muse poll` beside the tools that do the same reading: markitdown, find and git."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness import MUSE, World, debian, pip, report, world

FOLDER = "[integrations.papers]\nkind = 'folder'\npath = 'in'\n"
FILES = 100_000
COMMITS = 10_000
# Prints the time of the conversions alone, without Python's start.
MARKITDOWN = """
import pathlib, time, markitdown
converter, pages = markitdown.MarkItDown(), list(pathlib.Path("in").iterdir())
start = time.perf_counter()
for page in pages:
    converter.convert(page)
print(time.perf_counter() - start)
"""


def backdate(path: Path) -> None:
    """A poll waits for a file that was written less than a second ago."""
    os.utime(path, (time.time() - 60,) * 2)


def restorer(here: World) -> list[str]:
    """Saves the state as it is now, and returns the command that brings it back."""
    state, saved = here.state_dir(), here.root / "saved"
    shutil.copytree(state, saved)
    return ["sh", "-c", 'rm -rf "$1" && cp -a "$2" "$1" && sync -f "$1"', "sh", str(state), str(saved)]


def expect_observations(here: World, count: int) -> None:
    found = len(here.muse("observations", "--json").split("\n")) - 1
    if found != count:
        sys.exit(f"expected {count} observations, and found {found}")


def html(here: World) -> None:
    manual = debian("python3-doc")
    pages = sorted(page for page in manual.rglob("*.html") if "python3" in str(page) and not page.is_symlink())
    (here.project / "in").mkdir()
    for number, page in enumerate(pages):
        backdate(shutil.copyfile(page, here.project / f"in/{number}.html"))
    megabytes = sum(page.stat().st_size for page in pages) / 1e6
    here.apply(FOLDER)
    own = here.seconds([MUSE, "poll"], runs=10, prepare=restorer(here))
    expect_observations(here, len({page.read_bytes() for page in pages}))
    peer = float(here.run([pip("markitdown==0.1.10") / "python", "-c", MARKITDOWN]))
    work = f"{len(pages)} HTML pages ({megabytes:.0f} MB) to stored observations"
    report(work, "MB/s", {"muse": megabytes / own, "markitdown": megabytes / peer})


def unchanged(here: World) -> None:
    for number in range(FILES):
        path = here.project / f"in/{number // 100}/note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Note {number}\n")
    here.apply(FOLDER)
    here.muse("poll")
    own = here.seconds([MUSE, "poll", "--force"], runs=10)
    peer = here.seconds(["find", "in", "-printf", "%s %T@"], runs=10)
    expect_observations(here, FILES)
    report(f"an unchanged folder of {FILES:,} files", "ms", {"muse": own * 1000, "find": peer * 1000})


def add_commits(here: World, repository: Path, numbers: range) -> None:
    """Each changes three of 2,000 files in 50 folders."""
    stream = []
    for number in numbers:
        message = f"Change {number}\n\nSays why it was needed, in a line or two of ordinary length.\n"
        committer = f"committer Author <author@example.com> {1_700_000_000 + number * 60} +0000"
        stream.append(f"commit refs/heads/main\n{committer}\ndata {len(message)}\n{message}")
        if number == numbers.start > 0:
            stream.append("from refs/heads/main^0\n")
        for file in ((number * 7 + step * 131) % 2000 for step in range(3)):
            content = f"file {file}\n" * 20 + f"version {number}\n"
            stream.append(f"M 644 inline src/{file % 50}/{file}.rs\ndata {len(content)}\n{content}")
    git = ["git", "-C", str(repository)]
    subprocess.run([*git, "fast-import", "--quiet"], input="".join(stream).encode(), env=here.env, check=True)
    here.run([*git, "repack", "-adf"])


def commits(here: World) -> None:
    origin, clone, copy = (here.root / name for name in ("origin.git", "clone.git", "copy.git"))
    here.run(["git", "init", "--bare", "--initial-branch=main", origin])
    add_commits(here, origin, range(100))
    here.apply(f"[integrations.app]\nkind = 'git'\nurl = 'file://{origin}'\n")
    here.muse("poll", "--baseline")
    here.run(["git", "clone", "--bare", "--depth=51", f"file://{origin}", clone])
    add_commits(here, origin, range(100, 100 + COMMITS))
    own = here.seconds([MUSE, "poll", "--force"], runs=10, prepare=restorer(here))
    expect_observations(here, COMMITS)
    # Housekeeping would go on in the background, in a folder that the next run removes.
    git = shlex.join(["git", "-C", str(copy), "-c", "maintenance.auto=false"])
    script = f"{git} fetch origin main && {git} log --name-only main..FETCH_HEAD"
    peer = here.seconds(["sh", "-c", script], runs=10, prepare=["sh", "-c", f"rm -rf {copy} && cp -a {clone} {copy}"])
    report(f"{COMMITS:,} new commits", "ms", {"muse": own * 1000, "git fetch and log": peer * 1000})


def idle(here: World) -> None:
    (here.project / "in").mkdir()
    here.apply("".join(FOLDER.replace("papers", f"papers{number}") + "interval = '1h'\n" for number in range(10)))
    here.muse("poll")
    figures = {"muse": here.seconds([MUSE, "poll"], runs=300), "true": here.seconds(["true"], runs=300)}
    report("a poll of 10 integrations with nothing due", "ms", {name: took * 1000 for name, took in figures.items()})


BENCHMARKS: dict[str, Callable[[World], None]] = {each.__name__: each for each in (html, unchanged, commits, idle)}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        with world() as fresh:
            BENCHMARKS[name](fresh)
