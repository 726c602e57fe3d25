"""Installs, builds and tests a project of each language, outside the sandbox and at both levels.

Usage: projects.py [LANGUAGE...]. The times include the start of muse. Runs alternate, so that load affects all alike.
"""

import ssl
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from harness import MUSE, ROOT, Command, World, conda, report, run, world

RUN_COUNT = 5
UNPRIVILEGED = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
CA_VARIABLES = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"]
CONDA_PACKAGES = {
    "node": ["nodejs=26"],
    "python": ["python=3.13", "pip"],
    "rust": [],
    "go": ["go-nocgo=1.26.3"],
    "java": ["openjdk=25", "maven=3.9.16"],
}


def create_certificates(root: Path) -> None:
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    authority = ["-subj", "/CN=bench", "-addext", "keyUsage=keyCertSign", "-keyout", "ca.key", "-out", "ca.pem"]
    run([*request, *authority], cwd=root)
    extensions = ["-addext", "subjectAltName=DNS:localhost,DNS:packages.test", "-addext", "basicConstraints=CA:false"]
    server = ["-subj", "/CN=localhost", "-CA", "ca.pem", "-CAkey", "ca.key", "-keyout", "key.pem", "-out", "server.pem"]
    run([*request, *extensions, *server], cwd=root)


@contextmanager
def serve_registry(root: Path) -> Iterator[int]:
    """Serves `root`/registry over TLS, and yields the port."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            path = root / "registry" / self.path.strip("/")
            file = next(path.glob("index.*"), path) if path.is_dir() else path
            body = file.read_bytes() if file.is_file() else b""
            if file.suffix == ".json":
                body = body.replace(b"{registry}", f"https://{self.headers['Host']}".encode())
            self.send_response_only(200 if body else 404)
            self.send_header("Content-Type", "text/html" if file.suffix == ".html" else "application/octet-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(root / "server.pem", root / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def install_programs(language: str) -> Path:
    packages = CONDA_PACKAGES[language]
    return conda(*packages) if packages else Path(run(["rustc", "--print", "sysroot"]).strip(), "bin")


def measure_project(here: World, language: str, port: int) -> None:
    inside = here.env | {
        "PATH": f"{install_programs(language)}:{here.env['PATH']}",
        "REGISTRY": "https://packages.test",
    }
    # Outside, too, clients load the system's roots besides the registry's.
    outside = inside | dict.fromkeys(CA_VARIABLES, str(here.root / "bundle.pem"))
    outside |= {"NODE_EXTRA_CA_CERTS": str(here.root / "ca.pem"), "REGISTRY": f"https://localhost:{port}"}
    if language == "java":
        keytool = ["keytool", "-importcert", "-noprompt", "-file", "ca.pem", "-keystore", "roots", "-storetype", "JKS"]
        run([*keytool, "-storepass", "changeit"], here.root, inside)
        outside["JAVA_TOOL_OPTIONS"] = f"-Djavax.net.ssl.trustStore={here.root}/roots -Duser.home={here.env['HOME']}"
    variants: dict[str, tuple[Command, dict[str, str]]] = {"outside": ([], outside)}
    variants |= {level: ([MUSE, "exec", "--isolation", level, "--"], inside) for level in ("namespaces", "landlock")}
    durations: dict[str, list[float]] = {name: [] for name in variants}
    outputs = set()
    for _ in range(RUN_COUNT + 1):
        for name, (prefix, environment) in variants.items():
            start = time.perf_counter()
            outputs.add(run([*UNPRIVILEGED, *prefix, "sh", "-e", "run.sh"], here.project / language, environment))
            durations[name].append(time.perf_counter() - start)
    if len(outputs) != 1:
        sys.exit(f"the results of {language} differ: {outputs}")
    # The first run of each fills the compilers' caches.
    medians = {name: median(values[1:]) for name, values in durations.items()}
    for level in ("namespaces", "landlock"):
        report(f"install, build and test, {language}", "s", {level: medians[level], "outside": medians["outside"]})


def main() -> None:
    for language in sys.argv[1:] or CONDA_PACKAGES:
        with world() as here:
            create_certificates(here.root)
            system_roots = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
            (here.root / "bundle.pem").write_text((here.root / "ca.pem").read_text() + system_roots)
            run(
                [
                    sys.executable,
                    ROOT / "tests/clients/sandbox/projects/create.py",
                    here.root / "registry",
                    here.project,
                ]
            )
            with serve_registry(here.root) as port:
                network = f"ca_file = '../ca.pem'\nresolve = {{ 'packages.test' = '127.0.0.1:{port}' }}"
                here.apply(f"[egress]\nread = ['packages.test']\n[network]\n{network}")
                measure_project(here, language, port)


if __name__ == "__main__":
    main()
