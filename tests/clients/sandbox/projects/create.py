"""Usage: create.py REGISTRY PROJECT

Writes a static registry with the package `greeting` for npm, pip, cargo, Go and Maven, and one project for each.
A project's `run.sh` installs the package from $REGISTRY, builds, and tests a server on localhost that uses it.
"""

import hashlib
import io
import json
import sys
import tarfile
import zipfile
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

# Like a small dependency tree, so that unpacking takes part in the time.
MODULE_COUNT = 300
POM = "<project><modelVersion>4.0.0</modelVersion><groupId>test.packages</groupId><version>1.0</version>{}</project>"

NODE = {
    "package.json": '{"name": "app", "type": "module", "dependencies": {"greeting": "1.0.0"}}',
    "app.test.js": """
import assert from 'node:assert'
import { once } from 'node:events'
import { createServer } from 'node:http'
import test from 'node:test'
import greeting from 'greeting'

test('the server greets', async () => {
  const server = createServer((_, response) => response.end(greeting)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const response = await fetch(`http://127.0.0.1:${server.address().port}`)
  assert.equal(await response.text(), 'hello')
  server.close()
})
""",
    "run.sh": """
rm -rf node_modules package-lock.json ~/.npm
npm install --silent --no-audit --no-update-notifier --registry "$REGISTRY/npm"
node --test --test-reporter tap | grep '^ok'
""",
}

PYTHON = {
    "test_app.py": """
import http.server, threading, unittest, urllib.request
import greeting

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(greeting.TEXT)

class ServerTest(unittest.TestCase):
    def test_greeting(self):
        with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.handle_request).start()
            self.assertEqual(urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}").read(), b"hello")
""",
    "run.sh": """
rm -rf .venv
python -m venv --without-pip .venv
pip --python .venv install --quiet --no-cache-dir --disable-pip-version-check --index-url "$REGISTRY/pypi" greeting
.venv/bin/python -m unittest --verbose 2>&1 | grep ' ok$'
""",
}

RUST = {
    "Cargo.toml": """
[package]
name = "app"
edition = "2024"

[dependencies]
greeting = { version = "1", registry = "local" }
""",
    "src/lib.rs": """
#[test]
fn the_server_greets() -> std::io::Result<()> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let client = std::net::TcpStream::connect(listener.local_addr()?)?;
    std::io::Write::write_all(&mut listener.accept()?.0, greeting::TEXT.as_bytes())?;
    assert_eq!(std::io::read_to_string(client)?, "hello");
    Ok(())
}
""",
    "run.sh": """
rm -rf target Cargo.lock ~/.cargo/registry
CARGO_REGISTRIES_LOCAL_INDEX="sparse+$REGISTRY/cargo/" cargo test --lib | grep ' ok$'
""",
}

GO = {
    "go.mod": "module app\n\ngo 1.26\n\nrequire packages.test/greeting v1.0.0\n",
    "app_test.go": """
package app

import (
	"io"
	"net"
	"testing"

	"packages.test/greeting"
)

func TestServerGreets(t *testing.T) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	client, _ := net.Dial("tcp", listener.Addr().String())
	server, _ := listener.Accept()
	io.WriteString(server, greeting.Text)
	server.Close()
	if text, _ := io.ReadAll(client); string(text) != "hello" {
		t.Fatalf("received %q", text)
	}
}
""",
    "run.sh": """
export GOPROXY="$REGISTRY/go" GOSUMDB=off GOFLAGS=-mod=mod GOTOOLCHAIN=local GOCACHE="$PWD/../go-cache"
rm -f go.sum
go clean -modcache
go test -v -count=1 -vet=off | grep -o '^--- PASS: [A-Za-z]*'
""",
}

# Maven's own plugins are not in the registry, so it only resolves the jar, as an extension.
JAVA = {
    "pom.xml": POM.format(
        "<artifactId>app</artifactId><packaging>pom</packaging>"
        "<pluginRepositories><pluginRepository><id>central</id><url>${env.REGISTRY}/maven</url>"
        "</pluginRepository></pluginRepositories><build><extensions><extension><groupId>test.packages</groupId>"
        "<artifactId>greeting</artifactId><version>1.0</version></extension></extensions></build>"
    ),
    "settings.gradle": "rootProject.name = 'app'",
    "build.gradle": """
plugins { id 'application' }
repositories { maven { url = System.getenv('REGISTRY') + '/maven' } }
dependencies { implementation 'test.packages:greeting:1.0' }
application { mainClass = 'App' }
""",
    "src/main/java/App.java": """
import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.nio.file.*;

public class App {
    public static void main(String[] arguments) throws Exception {
        Path file = Files.createTempFile("greeting", null);
        Files.write(file, App.class.getResourceAsStream("/greeting.txt").readAllBytes());
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, Files.size(file));
            Files.copy(file, exchange.getResponseBody());
            exchange.close();
        });
        server.start();
        URL url = URI.create("http://127.0.0.1:" + server.getAddress().getPort()).toURL();
        System.out.println("ok " + new String(url.openStream().readAllBytes()));
        Files.delete(file);
        System.exit(0);
    }
}
""",
    "run.sh": """
rm -rf classes ~/.m2
mvn --quiet --batch-mode validate >&2
javac -d classes src/main/java/App.java
java -cp classes:"$HOME/.m2/repository/test/packages/greeting/1.0/greeting-1.0.jar" App
""",
}

Files = Mapping[str, str | bytes]


def write_files(directory: Path, files: Files) -> None:
    for name, contents in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


def build_zip(files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def build_tarball(prefix: str, files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{prefix}/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def build_registry() -> Files:
    """A server replaces `{registry}` in each `.json` file with its URL, and serves `X/index.*` at `X`."""
    modules = {f"modules/module_{index}.txt": f"{index}\n" * 200 for index in range(MODULE_COUNT)}
    manifest = {"name": "greeting", "version": "1.0.0"}
    npm = build_tarball(
        "package", {"package.json": json.dumps(manifest), "index.js": "module.exports = 'hello'"} | modules
    )
    integrity = "sha512-" + b64encode(hashlib.sha512(npm).digest()).decode()
    release = {**manifest, "dist": {"tarball": "{registry}/npm/greeting/-/greeting-1.0.0.tgz", "integrity": integrity}}
    # Yarn refuses a version that is new, or of unknown age.
    times = {"1.0.0": "2020-01-01T00:00:00.000Z"}
    packument = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}, "time": times}
    wheel = {
        "greeting.py": "TEXT = b'hello'",
        "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "greeting-1.0.dist-info/RECORD": "",
    }
    cargo_manifest = '[package]\nname = "greeting"\nversion = "1.0.0"\nedition = "2024"\n'
    crate = build_tarball(
        "greeting-1.0.0", {"Cargo.toml": cargo_manifest, "src/lib.rs": 'pub const TEXT: &str = "hello";'} | modules
    )
    crate_entry = {
        "name": "greeting",
        "vers": "1.0.0",
        "deps": [],
        "features": {},
        "cksum": hashlib.sha256(crate).hexdigest(),
    }
    go_files = {
        "go.mod": "module packages.test/greeting\n",
        "greeting.go": 'package greeting\nconst Text = "hello"\n',
    } | modules
    go, maven = "go/packages.test/greeting/@v/v1.0.0", "maven/test/packages/greeting/1.0/greeting-1.0"
    return {
        "npm/greeting/index.json": json.dumps(packument),
        "npm/greeting/-/greeting-1.0.0.tgz": npm,
        "pypi/greeting/index.html": '<a href="greeting-1.0-py3-none-any.whl">greeting-1.0-py3-none-any.whl</a>',
        "pypi/greeting/greeting-1.0-py3-none-any.whl": build_zip(wheel | modules),
        "cargo/config.json": json.dumps({"dl": "{registry}/cargo/crates"}),
        "cargo/gr/ee/greeting": json.dumps(crate_entry),
        "cargo/crates/greeting/1.0.0/download": crate,
        f"{go}.info": '{"Version": "v1.0.0"}',
        f"{go}.mod": go_files["go.mod"],
        f"{go}.zip": build_zip({f"packages.test/greeting@v1.0.0/{name}": text for name, text in go_files.items()}),
        f"{maven}.pom": POM.format("<artifactId>greeting</artifactId>"),
        f"{maven}.jar": build_zip({"greeting.txt": "hello"} | modules),
    }


if __name__ == "__main__":
    write_files(Path(sys.argv[1]), build_registry())
    for language, project in {"node": NODE, "python": PYTHON, "rust": RUST, "go": GO, "java": JAVA}.items():
        write_files(Path(sys.argv[2], language), project)
