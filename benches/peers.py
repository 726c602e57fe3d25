"""An origin that accepts one token, and the proxies that put that token into requests."""

import os
import random
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import MIB, MUSE, TOOLS, Command, World, conda, debian, free_port

TOKEN = f"sk-{secrets.token_urlsafe(30)}"
OTHER_SECRETS = 19
SMALL = 1024
LARGE = 256 * MIB
HUGE = 1024 * MIB


@dataclass
class Origin:
    port: int
    http2_port: int
    events_port: int


@dataclass
class Peer:
    """A proxy, and a shell whose clients reach the origin through it: see `$URL`, `$AUTH` and `$PROXY`."""

    name: str
    pid: int
    shell: "subprocess.Popen[str]"

    def sh(self, script: str) -> str:
        assert self.shell.stdin and self.shell.stdout
        self.shell.stdin.write(f'( {script}\n) </dev/null 2>&1; printf "\\nexit=%s\\n" $?\n')
        self.shell.stdin.flush()
        output = ""
        for line in self.shell.stdout:
            if line == "exit=0\n":
                return output[:-1]
            if line.startswith("exit="):
                break
            output += line
        sys.exit(f"{self.name}: {script} failed:\n{output}")


def _nginx(world: World, name: str, servers: str) -> Command:
    temporary = "".join(
        f"{kind}_temp_path {world.root}/{name}-{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = world.root / f"{name}.conf"
    config.write_text(f"""
        daemon off; master_process off; pid {world.root}/{name}.pid; {"user root;" if os.geteuid() == 0 else ""}
        events {{ worker_connections 8192; }} worker_rlimit_nofile 8192;
        http {{
            {temporary} access_log off; keepalive_requests 100000000; client_max_body_size 0;
            ssl_certificate {world.project}/server.pem; ssl_certificate_key {world.root}/server.key;
            ssl_protocols TLSv1.3;
            {servers}
        }}""")
    return [debian("nginx-light", "nginx") / "usr/sbin/nginx", "-e", "stderr", "-c", config]


def _make_certificates(world: World) -> None:
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    world.run([*new, "-subj", "/CN=bench", "-keyout", "../ca.key", "-out", "ca.pem", "-addext", "keyUsage=keyCertSign"])
    names = "subjectAltName=DNS:api.example.com,DNS:h2.example.com,DNS:localhost"
    leaf = ["-subj", "/CN=origin", "-addext", names, "-addext", "basicConstraints=CA:FALSE"]
    world.run([*new, *leaf, "-CA", "ca.pem", "-CAkey", "../ca.key", "-keyout", "../server.key", "-out", "server.pem"])


def write_text_file(path: Path, size: int) -> None:
    """JSON lines of words and identifiers, as an API would send."""
    generator = random.Random(1)
    words = ["the", "issue", "merge", "request", "review", "branch", "status", "message", "update", "release"]
    lines = (
        f'{{"id":{number},"sha":"{generator.randbytes(20).hex()}","text":"{" ".join(generator.choices(words, k=12))}"}}\n'
        for number in range(40_000)
    )
    block = "".join(lines).encode()[: min(size, 4 * MIB)]
    with path.open("wb") as file:
        file.writelines([block] * (size // len(block)))


@contextmanager
def start_git_server(world: World) -> Iterator[int]:
    """Serves the repositories in `served` with the real `git http-backend`, and yields its port."""
    root, port = debian("lighttpd"), free_port()
    backend = Path(world.run(["git", "--exec-path"]).strip()) / "git-http-backend"
    (world.root / "lighttpd.conf").write_text(f"""
        server.bind = "127.0.0.1"
        server.port = {port}
        server.document-root = "{world.root}"
        server.modules = ("mod_setenv", "mod_alias", "mod_cgi")
        server.stream-response-body = 2
        alias.url = ("/" => "{backend}/")
        cgi.assign = ("" => "")
        setenv.set-environment = ("GIT_PROJECT_ROOT" => "{world.root}/served", "GIT_HTTP_EXPORT_ALL" => "1",
            "REMOTE_USER" => "bench")
    """)
    libraries = ":".join(map(str, root.glob("usr/lib/*-linux-gnu")))
    lighttpd: Command = [root / "usr/sbin/lighttpd", "-D", "-m", root / "usr/lib/lighttpd"]
    with world.background(["env", f"LD_LIBRARY_PATH={libraries}", *lighttpd, "-f", world.root / "lighttpd.conf"], port):
        yield port


@contextmanager
def start_origin(world: World, git_port: int | None = None) -> Iterator[Origin]:
    """Serves the directory `files`. With `git_port`, it also forwards `/git/` there."""
    _make_certificates(world)
    (world.root / "files").mkdir()
    write_text_file(world.root / "files/small", SMALL)
    ports = Origin(free_port(), free_port(), free_port())
    git = f"location /git/ {{ proxy_pass http://127.0.0.1:{git_port}/; proxy_buffering off; }}" if git_port else ""
    # With nginx's default upload window of 64 KiB, a delayed HTTP/2 upload would measure only that window.
    server = f"""server {{
        listen 127.0.0.1:{ports.port} ssl; listen 127.0.0.1:{ports.http2_port} ssl http2;
        if ($http_authorization != "Bearer {TOKEN}") {{ return 401; }}
        root {world.root}/files; gzip_static on; open_file_cache max=16; dav_methods PUT;
        http2_body_preread_size 16m; client_body_buffer_size 16m;
        location = /write {{ return 200 "done"; }}
        {git}
    }}"""
    with world.background(_nginx(world, "origin", server), ports.port):
        yield ports


def install_probe(world: World) -> Path:
    """Copies `probe.py` into the project, and returns an interpreter that the sandbox can run."""
    shutil.copy(Path(__file__).with_name("probe.py"), world.project)
    python = Path(sys.executable).resolve()
    world.env["PATH"] += f":{python.parent}"
    return python


def _build_other_secrets(world: World) -> str:
    """Twenty stored secrets, all of which are scrubbed from every reply."""
    world.env["REAL"] = TOKEN
    others = ""
    for number in range(OTHER_SECRETS - 2):
        world.env.setdefault(f"OTHER_{number}", f"{random.choice(['ghp_', 'xoxb-', ''])}{secrets.token_urlsafe(27)}")
        others += f"[connectors.other{number}]\nkind = 'http'\nbase_url = 'https://other{number}.example.com'\n"
        others += f"credential = 'env:OTHER_{number}'\n"
    for number in range(2):
        world.env.setdefault(f"HOOK_{number}", secrets.token_hex(16))
        others += f"[integrations.hook{number}]\nkind = 'webhook'\ncredential = 'env:HOOK_{number}'\n"
    return others


def apply_single_origin(world: World, base_url: str) -> None:
    """One connector that the clients call, by the same URL with and without muse."""
    world.apply(f"""
        [network]\nca_file = 'ca.pem'
        [connectors.api]\nkind = 'http'\nbase_url = '{base_url}'\ncredential = 'env:REAL'\nenv = ['API_KEY']
        allow = ['PUT /**', 'POST /git/*/git-upload-pack']\ndeny = ['DELETE /**', '* /admin/**']
        {_build_other_secrets(world)}""")


def apply_config(world: World, ports: Origin, extra: str = "", deny: Sequence[str] = ()) -> None:
    others = _build_other_secrets(world)
    hosts = {"api": ports.port, "h2": ports.http2_port, "events": ports.events_port}
    connectors = "".join(
        f"[connectors.{name}]\nkind = 'http'\nbase_url = '{'http' if name == 'events' else 'https'}://{name}.example.com'\n"
        f"credential = 'env:REAL'\nallow_http = {str(name == 'events').lower()}\nenv = ['{name.upper()}_KEY']\n"
        f"allow = ['PUT /**', 'POST /write']\ndeny = {['DELETE /**', '* /admin/**', *(deny if name == 'api' else ())]}\n"
        for name in hosts
    )
    resolve = ", ".join(f"'{name}.example.com' = '127.0.0.1:{port}'" for name, port in hosts.items())
    network = f"[network]\nca_file = 'ca.pem'\nresolve = {{ {resolve} }}\n"
    # A full run records millions of requests, and a full audit log rejects further ones.
    retention = "[retention]\naudit_max_mib = 16384\n"
    world.apply(f"{retention}{network}[exec]\nreadable = ['{TOOLS}']\n{connectors}{others}{extra}")


@contextmanager
def start_shell(world: World, name: str, pid: int | None, shell: Command, variables: str) -> Iterator[Peer]:
    with world.background(shell) as process:
        assert process.stdin
        process.stdin.write(f"export {variables}\n")
        yield Peer(name, pid or process.pid, process)
        process.stdin.close()
        process.stdin = None


@contextmanager
def muse(world: World, _: Origin, level: str = "namespaces") -> Iterator[Peer]:
    """Clients dial the service's name as they would dial nginx. `$HTTPS_PROXY` is there for CONNECT."""
    proxy = "''" if level == "namespaces" else "$HTTPS_PROXY"
    variables = f'URL=https://api.example.com AUTH="Authorization: Bearer $API_KEY" PROXY={proxy}'
    with start_shell(world, "muse", None, [MUSE, "exec", "--isolation", level, "--", "sh"], variables) as peer:
        yield peer


@contextmanager
def nginx(world: World, ports: Origin) -> Iterator[Peer]:
    port = free_port()
    server = f"""
        upstream origin {{ server 127.0.0.1:{ports.port}; keepalive 64; keepalive_requests 100000000; }}
        server {{
            listen 127.0.0.1:{port} ssl http2;
            location / {{
                proxy_pass https://origin; proxy_http_version 1.1; proxy_set_header Connection "";
                proxy_set_header Authorization "Bearer {TOKEN}";
                proxy_ssl_protocols TLSv1.3; proxy_max_temp_file_size 0; proxy_request_buffering off;
            }}
        }}"""
    variables = f"URL=https://localhost:{port} AUTH='Authorization: Bearer surrogate' PROXY=''"
    with (
        world.background(_nginx(world, "proxy", server), port) as process,
        start_shell(world, "nginx", process.pid, ["sh"], variables) as peer,
    ):
        yield peer


@contextmanager
def _forward_proxy(world: World, name: str, command: Command, port: int, ports: Origin) -> Iterator[Peer]:
    variables = f"URL=https://localhost:{ports.port} AUTH='Authorization: Bearer x' PROXY=http://127.0.0.1:{port}"
    with world.background(command, port) as process, start_shell(world, name, process.pid, ["sh"], variables) as peer:
        yield peer


@contextmanager
def squid(world: World, ports: Origin) -> Iterator[Peer]:
    root, port = debian("squid-openssl"), free_port()
    # As root, squid becomes another user.
    world.root.chmod(0o755)
    (world.root / "server.key").chmod(0o644)
    (world.root / "hosts").write_text("127.0.0.1 localhost\n")
    (world.root / "squid.conf").write_text(f"""
        http_port 127.0.0.1:{port} ssl-bump generate-host-certificates=off \
            tls-cert={world.project}/server.pem tls-key={world.root}/server.key
        ssl_bump bump all
        tls_outgoing_options cafile={world.project}/ca.pem
        request_header_access Authorization deny all
        request_header_replace Authorization Bearer {TOKEN}
        http_access allow all
        cache deny all
        hosts_file {world.root}/hosts
        dns_nameservers 127.0.0.1
        visible_hostname localhost
        access_log none
        cache_log /dev/null
        pid_filename none
        pinger_enable off
        shutdown_lifetime 0 seconds
        mime_table /dev/null
        icon_directory {world.root}
        error_directory {root}/usr/share/squid-langpack/en
        err_page_stylesheet /dev/null
        unlinkd_program /bin/true
        logfile_daemon /bin/true
    """)
    libraries = ":".join(map(str, root.glob("usr/lib/*-linux-gnu")))
    command: Command = ["env", f"LD_LIBRARY_PATH={libraries}", root / "usr/sbin/squid", "-N", "-d1", "-f"]
    with _forward_proxy(world, "squid", [*command, world.root / "squid.conf"], port, ports) as peer:
        yield peer


@contextmanager
def mitmproxy(world: World, ports: Origin) -> Iterator[Peer]:
    port = free_port()
    options = [
        "stream_large_bodies=1",
        "listen_host=127.0.0.1",
        f"listen_port={port}",
        f"modify_headers=/~q/Authorization/Bearer {TOKEN}",
        f"ssl_verify_upstream_trusted_ca={world.project}/ca.pem",
    ]
    command: Command = [conda("mitmproxy") / "mitmdump", "--quiet", *(f"--set={option}" for option in options)]
    with _forward_proxy(world, "mitmproxy", command, port, ports) as peer:
        yield peer
