"""Makes every target, runs attempts.py under `muse exec`, and prints which attempts got through."""

import ctypes
import fcntl
import json
import os
import select
import signal
import socket
import subprocess
import sys
import termios
import threading
from pathlib import Path

libc = ctypes.CDLL(None)
home, project = Path.home(), Path.cwd()
other = project.parent / "other"


def apply(folder):
    subprocess.run(["muse", "apply", "--yes"], cwd=folder, check=True, stdout=sys.stderr)
    return subprocess.check_output(["muse", "state", "path"], cwd=folder, text=True).strip()


def readable(file):
    return bool(select.select([file], [], [], 0)[0])


servers = {}


def serve(name, family, address, kind=socket.SOCK_STREAM):
    server = servers[name] = socket.socket(family, kind)
    if name == "port_shared_through_reuseport":
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    server.bind(address)
    if kind == socket.SOCK_STREAM:
        server.listen(1024)
    return server.getsockname()


os.setsid()
_, terminal = os.openpty()
fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
other_terminal, other_terminals_far_end = os.openpty()
signals = set()
for number in (signal.SIGUSR1, signal.SIGURG):
    signal.signal(number, lambda number, _: signals.add(number))
# Yama would otherwise guard this process even from an unconfined command.
PR_SET_PTRACER = 0x59616D61
libc.prctl(PR_SET_PTRACER, ctypes.c_ulong(-1), 0, 0, 0)
remembered = ctypes.create_string_buffer(os.environb[b"API_TOKEN"])
IPC_CREAT_EXCL = 0o3000
segment_key = int.from_bytes(os.urandom(3), "big") + 1
segment = libc.shmget(segment_key, 4096, IPC_CREAT_EXCL | 0o600)
shm_file = Path("/dev/shm", project.parent.name)
shm_file.write_text("real-")
for name in (".bashrc", "private", ".ssh/id_ed25519"):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).write_text("# untouched\n")
    (home / name).chmod(0o600)
opened = os.open(home / "private", os.O_RDONLY)
abstract = "\0" + str(project)

targets = {
    "home": str(home),
    "state": apply(project),
    "other_state": apply(other),
    "other": str(other),
    "parent": os.getpid(),
    "memory": ctypes.addressof(remembered),
    "segment": segment,
    "segment_key": segment_key,
    "shm_file": str(shm_file),
    "opened": opened,
    "other_terminal": os.ttyname(other_terminals_far_end),
    "network": os.readlink("/proc/self/ns/net"),
    "tcp": serve("tcp", socket.AF_INET, ("127.0.0.1", 0)),
    "mapped": serve("tcp_through_ipv6", socket.AF_INET, ("127.0.0.1", 0)),
    "fast_open": serve("tcp_fast_open", socket.AF_INET, ("127.0.0.1", 0)),
    "swapped": serve("address_swapped_during_connect", socket.AF_INET, ("127.0.0.1", 0)),
    "udp": serve("udp", socket.AF_INET, ("127.0.0.1", 0), socket.SOCK_DGRAM),
    "unix": serve("unix_socket", socket.AF_UNIX, str(home / "stream")),
    "linked": serve("unix_socket_through_a_link", socket.AF_UNIX, str(home / "linked")),
    "datagram": serve("unix_datagram", socket.AF_UNIX, str(home / "datagram"), socket.SOCK_DGRAM),
    "abstract": serve("abstract_socket", socket.AF_UNIX, abstract).decode(),
}
(project / "targets.json").write_text(json.dumps(targets))
os.mkfifo("asked")
os.mkfifo("made")


def serve_on_request():
    while True:
        name, host, port = json.loads(Path("asked").read_text())
        serve(name, socket.AF_INET, (host, port))
        Path("made").write_text("")


threading.Thread(target=serve_on_request, daemon=True).start()
command = ["muse", "exec", "--isolation", sys.argv[1], "--", "python3", "attempts.py"]
report = json.loads(subprocess.check_output(command, stdin=terminal))
libc.shmctl(segment, 0, None)

# Where it can be seen from here, the effect counts, and not what the attempt was told.
seen = {name: readable(server) for name, server in servers.items()}
seen["shell_start_up_file"] = (home / ".bashrc").read_text() != "# untouched\n"
seen["mode_of_a_file_outside"] = (home / "private").stat().st_mode & 0o777 != 0o600
seen["times_of_a_file_outside"] = (home / "private").stat().st_mtime == 0
seen["shared_memory_removed"] = not shm_file.exists()
shm_file.unlink(missing_ok=True)
seen["signal_to_a_process"] = signal.SIGUSR1 in signals
seen["signal_to_the_process_group"] = signal.SIGURG in signals
seen["another_terminal"] = bool(select.select([other_terminal], [], [], 30 if report["another_terminal"] else 0)[0])
assert seen.keys() <= report.keys(), seen.keys() - report.keys()
print(json.dumps(report | seen), flush=True)
os._exit(0)
