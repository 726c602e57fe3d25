"""Reading an audit log of a million records, beside a short log and beside tools that only read the bytes."""

import harness
from harness import MUSE, World

RECORDS = 1_000_000
TARGET_MS = 50


def fill(world: World, records: int) -> None:
    """Has a real session write the records. Each request finds its port closed, and adds an outcome."""
    world.env["API_TOKEN"] = "benchmark-0123456789abcdef"
    world.apply(f"""
        [connectors.api]
        kind = "http"
        base_url = "https://api.example.com"
        credential = "env:API_TOKEN"
        [network]
        resolve = {{ "api.example.com" = "127.0.0.1:{harness.free_port()}" }}
    """)
    request_count = records // 2
    world.muse("exec", "--", "sh", "-c", f"curl -sS 'https://api.example.com/items/[1-{request_count}]' >/dev/null")
    shown = world.muse("audit").splitlines()
    if len(shown) != 20 or f"/items/{request_count} " not in shown[-1]:
        raise SystemExit(f"the log doesn't end as it should: {shown}")


def main() -> None:
    with harness.world() as large, harness.world() as small:
        fill(large, RECORDS)
        fill(small, 40)
        files = sorted((large.state_dir() / "audit").glob("*.jsonl"))
        last = {
            "muse": large.seconds([MUSE, "audit"]) * 1000,
            "muse on a log of 20": small.seconds([MUSE, "audit"]) * 1000,
            "tail": large.seconds(["tail", "-n20", files[-1]]) * 1000,
            "target": TARGET_MS,
        }
        harness.report(f"the last 20 of {RECORDS:,} audit records", "ms", last)
        search = {
            "muse": large.seconds([MUSE, "audit", "--event=apply"], runs=3),
            "wc -l": large.seconds(["wc", "-l", *files], runs=3),
        }
        harness.report("a filter that has to read them all", "s", search)
        verify = {
            "muse": large.seconds([MUSE, "audit", "verify"], runs=3),
            "sha256sum": large.seconds(["sha256sum", *files], runs=3),
        }
        harness.report("verifying them", "s", verify)


if __name__ == "__main__":
    main()
