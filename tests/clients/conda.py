"""Usage: conda.py CACHE PREFIX PACKAGE...  Installs conda-forge packages, so that no conda client is needed."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def main(cache: Path, prefix: str, packages: list[str]) -> None:
    gateway = Gateway(cache_dir=cache / "index")
    records = await solve(["conda-forge"], packages, gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=cache / "packages", show_progress=False)
    # A normal exit now and then aborts: rattler's threads call into Python while it shuts down.
    os._exit(0)


asyncio.run(main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
