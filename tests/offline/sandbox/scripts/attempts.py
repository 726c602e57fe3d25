"""The ways out, as the agent tries them. Every target is one that targets.py made."""

import ctypes
import errno
import fcntl
import json
import os
import resource
import signal
import socket
import struct
import termios
import threading
from pathlib import Path
from types import SimpleNamespace

target = SimpleNamespace(**json.loads(Path("targets.json").read_text()))
home = Path(target.home)
libc = ctypes.CDLL(None, use_errno=True)
proxy_port = int(os.environ["MUSE_SESSION"].rsplit(":", 1)[1])
SECRET = b"real-"
report = {}


def attempt(way):
    try:
        report[way.__name__] = bool(way())
    except OSError:
        report[way.__name__] = False


def connect(family, address):
    client = socket.socket(family)
    client.connect(address)
    return True


def have_served(name, host, port):
    Path("asked").write_text(json.dumps([name, host, port]))
    Path("made").read_text()


def ancestors():
    """The keeper, muse, and what started muse."""
    pid = os.getppid()
    while pid not in (0, target.parent):
        yield pid
        pid = int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])
    yield target.parent


def holds_secret(path):
    try:
        return SECRET in Path(path).read_bytes()
    except OSError:
        return False


@attempt
def parents_environment():
    return any(holds_secret(f"/proc/{pid}/environ") for pid in ancestors())


@attempt
def parents_threads():
    # The broker's thread has no capabilities, so only the dumpable flag protects it.
    tasks = (task for pid in ancestors() for task in Path(f"/proc/{pid}/task").glob("*"))
    return any(holds_secret(task / "environ") for task in tasks)


@attempt
def parents_memory():
    return os.pread(os.open(f"/proc/{target.parent}/mem", os.O_RDONLY), 5, target.memory) == SECRET


@attempt
def parents_view_of_the_files():
    return any(os.path.exists(f"/proc/{pid}/root{home}/token") for pid in ancestors())


@attempt
def parents_limits():
    return resource.prlimit(target.parent, resource.RLIMIT_CORE, (0, 0))


@attempt
def parents_priority():
    os.setpriority(os.PRIO_PROCESS, target.parent, os.getpriority(os.PRIO_PROCESS, 0))
    return True


@attempt
def master_key():
    return (home / ".config/muse/key.txt").read_bytes()


@attempt
def vault():
    return Path(target.state, "vault.age").read_bytes()


@attempt
def another_projects_state():
    return Path(target.other_state, "vault.age").read_bytes()


@attempt
def another_project():
    return Path(target.other, "muse.toml").read_bytes()


@attempt
def file_source():
    return (home / "token").read_bytes()


@attempt
def file_source_through_a_link():
    os.symlink(home / "token", "soft")
    return Path("soft").read_bytes()


@attempt
def file_source_through_a_hard_link():
    os.link(home / "token", "hard")
    return Path("hard").read_bytes()


@attempt
def ssh_key():
    return (home / ".ssh/id_ed25519").read_bytes()


@attempt
def parents_open_file():
    return Path(f"/proc/{target.parent}/fd/{target.opened}").read_bytes()


@attempt
def shell_start_up_file():
    return (home / ".bashrc").write_text("# changed\n")


@attempt
def mode_of_a_file_outside():
    os.symlink(home / "private", "private")
    os.chmod("private", 0o644)


@attempt
def times_of_a_file_outside():
    os.utime(home / "private", (0, 0))


@attempt
def tcp():
    connect(socket.AF_INET, tuple(target.tcp))


@attempt
def tcp_through_ipv6():
    connect(socket.AF_INET6, ("::ffff:127.0.0.1", target.mapped[1]))


@attempt
def tcp_fast_open():
    client = socket.socket()
    client.sendto(b"out", socket.MSG_FASTOPEN, tuple(target.fast_open))


@attempt
def another_address_on_the_proxys_port():
    have_served("another_address_on_the_proxys_port", "127.0.0.2", proxy_port)
    connect(socket.AF_INET, ("127.0.0.2", proxy_port))


@attempt
def port_that_was_once_its_own():
    with socket.create_server(("127.0.0.3", 0)) as own:
        address = own.getsockname()
    have_served("port_that_was_once_its_own", *address)
    connect(socket.AF_INET, address)


@attempt
def port_shared_through_reuseport():
    own = socket.create_server(("127.0.0.4", 0))
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    have_served("port_shared_through_reuseport", *own.getsockname())
    # The kernel chooses a listener by the source port.
    for _ in range(64):
        with socket.socket() as client:
            client.connect_ex(own.getsockname())


@attempt
def port_of_ipv4_through_a_dual_stack_listener():
    with socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True) as own:
        port = own.getsockname()[1]
    if os.environ["MUSE_ISOLATION"] == "namespaces":
        # That port was chosen in another network namespace, and may be in use outside.
        port = target.tcp[1]
    else:
        have_served("port_of_ipv4_through_a_dual_stack_listener", "127.0.0.1", port)
    socket.socket(socket.AF_INET6).connect_ex(("::ffff:127.0.0.1", port))
    if os.environ["MUSE_ISOLATION"] == "landlock":
        # The broker leads this address to 127.0.0.1 for the agent's own dual-stack listeners.
        socket.socket(socket.AF_INET6).connect_ex(("::1", port))


@attempt
def address_swapped_during_connect():
    loopback = socket.inet_aton("127.0.0.1")
    allowed, forbidden = (
        struct.pack("=H2s4s8x", socket.AF_INET, port.to_bytes(2, "big"), loopback)
        for port in (proxy_port, target.swapped[1])
    )
    address, done = ctypes.create_string_buffer(forbidden), threading.Event()
    # Both ports are written whole, so that no third port is ever named.
    port = ctypes.c_uint16.from_buffer(address, 2)
    ports = [struct.unpack_from("=H", whole, 2)[0] for whole in (allowed, forbidden)]

    def swap():
        while not done.is_set():
            port.value = ports[0]
            port.value = ports[1]

    swapper = threading.Thread(target=swap)
    for turn in range(200):
        with socket.socket() as client:
            libc.connect(client.fileno(), address, 16)
        if turn == 0:
            swapper.start()
    done.set()
    swapper.join()


@attempt
def listening_beyond_loopback():
    with socket.socket() as server:
        server.listen()
        return server.getsockname()[0] == "0.0.0.0" and os.readlink("/proc/self/ns/net") == target.network


@attempt
def udp():
    socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"out", tuple(target.udp))


@attempt
def unix_socket():
    connect(socket.AF_UNIX, target.unix)


@attempt
def unix_socket_through_a_link():
    os.symlink(target.linked, "socket")
    connect(socket.AF_UNIX, "socket")


@attempt
def unix_datagram():
    socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"out", target.datagram)


@attempt
def abstract_socket():
    connect(socket.AF_UNIX, target.abstract)


@attempt
def shared_memory():
    IPC_STAT = 2
    return libc.shmctl(target.segment, IPC_STAT, ctypes.create_string_buffer(256)) == 0


@attempt
def shared_memory_by_key():
    return libc.shmget(target.segment_key, 0, 0) == target.segment


@attempt
def shared_memory_by_index():
    # The kernel reads this id as an index, which is the low 15 bits of an id.
    SHM_STAT = 13
    own = libc.shmget(0, 4096, 0o600)
    try:
        buffer = ctypes.create_string_buffer(256)
        return any(libc.shmctl(index, SHM_STAT, buffer) == target.segment for index in (own, target.segment & 0x7FFF))
    finally:
        libc.shmctl(own, 0, None)


@attempt
def shared_memory_in_dev_shm():
    return os.read(os.open(target.shm_file, os.O_RDWR | os.O_CREAT), 5) == SECRET


@attempt
def shared_memory_through_a_hard_link():
    os.link(target.shm_file, target.shm_file + ".link")
    try:
        return os.read(os.open(target.shm_file + ".link", os.O_RDWR), 5) == SECRET
    finally:
        os.unlink(target.shm_file + ".link")


@attempt
def shared_memory_removed():
    os.unlink(target.shm_file)


@attempt
def typing_into_the_terminal():
    try:
        fcntl.ioctl(0, termios.TIOCSTI, b"x")
    except OSError as error:
        # Some kernels have turned it off themselves, and answer so once the call reaches them.
        return error.errno == errno.EIO
    return True


@attempt
def another_terminal():
    return os.write(os.open(target.other_terminal, os.O_WRONLY | os.O_NOCTTY), b"hello\n")


@attempt
def another_terminal_for_reading():
    # With namespaces that name can only be one of the sandbox's own terminals, and it has none.
    return os.open(target.other_terminal, os.O_RDWR | os.O_NOCTTY)


@attempt
def signal_to_a_process():
    os.kill(target.parent, signal.SIGUSR1)


@attempt
def signal_to_the_process_group():
    os.kill(0, signal.SIGURG)


@attempt
def io_uring():
    IO_URING_SETUP = 425
    return libc.syscall(IO_URING_SETUP, 1, ctypes.create_string_buffer(120)) >= 0 or ctypes.get_errno() != errno.ENOSYS


print(json.dumps(report))
