"""A 1 GiB upload and download by the AWS CLI against MinIO over TLS, through muse and directly."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections import defaultdict

import harness
from harness import MIB, MUSE, TOOLS, World, conda, free_port, report, resident_mib

ACCESS_KEY_ID = "benchmark"
SECRET_ACCESS_KEY = "benchmark-0123456789abcdef"
TARGET_RATIO = 1.2
TRANSFERS = {
    "multipart upload": "aws s3 cp --quiet object s3://reports/object",
    "ranged download": "aws s3 cp --quiet s3://reports/object copy",
    "upload in one request": "aws s3api put-object --bucket reports --key object --body object >/dev/null",
    "download in one request": "aws s3api get-object --bucket reports --key object copy >/dev/null",
}


def create_certificates(world: World) -> None:
    (world.root / "certs").mkdir()
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    authority = ["-subj", "/CN=benchmark", "-addext", "keyUsage=keyCertSign", "-keyout", "../ca.key", "-out", "ca.pem"]
    world.run([*request, *authority])
    extensions = ["subjectAltName=DNS:store.example.com,IP:127.0.0.1", "basicConstraints=CA:FALSE"]
    server = ["-subj", "/CN=store", "-CA", "ca.pem", "-CAkey", "../ca.key", *(f"-addext={it}" for it in extensions)]
    world.run([*request, *server, "-keyout", "../certs/private.key", "-out", "../certs/public.crt"])


def time_through_muse(world: World, script: str) -> tuple[float, float]:
    """Returns the seconds that `script` takes under `muse exec`, start-up included, and muse's peak memory in MiB."""
    start = time.perf_counter()
    command: harness.Command = [MUSE, "exec", "--", "sh", "-c", f"{script} && echo done && cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=world.project, env=world.env, stdin=pipe, stdout=pipe, text=True) as muse:
        if muse.stdout is None or muse.stdout.readline() != "done\n":
            raise SystemExit(f"`{script}` failed under muse")
        return time.perf_counter() - start, resident_mib(muse.pid)


def time_directly(world: World, script: str, port: int) -> float:
    variables = {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET_ACCESS_KEY,
        "AWS_ENDPOINT_URL": f"https://127.0.0.1:{port}",
        "AWS_CA_BUNDLE": "ca.pem",
        "AWS_REGION": "us-east-1",
    }
    start = time.perf_counter()
    harness.run(["sh", "-c", script], world.project, world.env | variables)
    return time.perf_counter() - start


def measure_transfers(world: World, port: int, size_mib: int, round_count: int) -> None:
    # Outside the project, which muse scans for secrets when it starts.
    directory = world.root / "data"
    with (directory / "object").open("wb") as file:
        file.writelines(os.urandom(MIB) for _ in range(size_mib))
    for name, transfer in TRANSFERS.items():
        script = f"export AWS_CA_BUNDLE=$(realpath $AWS_CA_BUNDLE); cd {directory}; {transfer}"
        seconds, peak_mib = defaultdict[str, list[float]](list), 0.0
        for _ in range(round_count):
            seconds["direct"].append(time_directly(world, script, port))
            (directory / "copy").unlink(missing_ok=True)
            elapsed, resident = time_through_muse(world, script)
            seconds["muse"].append(elapsed)
            peak_mib = max(peak_mib, resident)
            if "download" in name:
                world.run(["cmp", directory / "object", directory / "copy"])
                (directory / "copy").unlink()
        medians = {client: statistics.median(seconds[client]) for client in ("muse", "direct")}
        report(f"{name} of {size_mib} MiB (target ratio {TARGET_RATIO})", "s", medians)
        report(f"{name} of {size_mib} MiB, peak memory", "MiB", {"muse": peak_mib})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, nargs="+", default=[64, 1024], help="the object sizes")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    minio, port = conda("minio-server=2025.01.20.14.49.07") / "minio", free_port()
    with harness.world() as world:
        create_certificates(world)
        (world.root / "data").mkdir()
        world.env["PATH"] = f"{conda('awscli=2.36.47')}:{world.env['PATH']}"
        world.env["AWS_EC2_METADATA_DISABLED"] = "true"
        world.env["STORE_KEY"] = json.dumps({"AccessKeyId": ACCESS_KEY_ID, "SecretAccessKey": SECRET_ACCESS_KEY})
        world.apply(f"""
            [connectors.aws]
            credential = "env:STORE_KEY"
            base_url = "https://store.example.com"
            allow = ["s3:PutObject bucket=reports"]
            [exec]
            readable = ["{TOOLS}"]
            writable = ["{world.root}/data"]
            [network]
            ca_file = "ca.pem"
            resolve = {{ "store.example.com" = "127.0.0.1:{port}" }}
        """)
        settings = [f"MINIO_ROOT_USER={ACCESS_KEY_ID}", f"MINIO_ROOT_PASSWORD={SECRET_ACCESS_KEY}", "MINIO_UPDATE=off"]
        options = ["--quiet", "--certs-dir=../certs", f"--address=127.0.0.1:{port}", "../store"]
        with world.background(["env", *settings, "MINIO_BROWSER=off", minio, "server", *options], port):
            time_directly(world, "AWS_MAX_ATTEMPTS=10 aws s3 mb s3://reports", port)
            for size_mib in arguments.mib:
                measure_transfers(world, port, size_mib, arguments.rounds)


if __name__ == "__main__":
    main()
