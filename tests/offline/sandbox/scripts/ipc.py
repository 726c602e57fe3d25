"""Communication between the sandbox's own processes. Each check must pass outside and at every level."""

import ctypes
import errno
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import shared_memory
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
libc.shmat.restype = ctypes.c_void_p
IPC_CREAT, IPC_EXCL, IPC_RMID, GETVAL = 0o1000, 0o2000, 0, 12


def run_python(script):
    subprocess.run([sys.executable, "-c", script], check=True)


def increment_counter(counter, queue):
    with counter.get_lock():
        counter.value += 1
    queue.put("done")


def check_multiprocessing():
    for method in ("fork", "spawn", "forkserver"):
        context = multiprocessing.get_context(method)
        counter, queue = context.Value("i", 1), context.Queue()
        process = context.Process(target=increment_counter, args=(counter, queue))
        process.start()
        assert (queue.get(), counter.value) == ("done", 2)
        process.join()
        with ProcessPoolExecutor(2, context) as pool:
            assert list(pool.map(abs, [-1, -2])) == [1, 2]
    with multiprocessing.Manager() as manager:
        assert manager.list([1]).pop() == 1


def check_posix_shared_memory():
    memory = shared_memory.SharedMemory(create=True, size=4)
    name = f"/{memory.name}".encode()
    run_python(f"import ctypes, os; os.write(ctypes.CDLL(None).shm_open({name}, os.O_RDWR, 0), b'data')")
    assert bytes(memory.buf) == b"data"
    assert os.read(libc.shm_open(name, os.O_RDONLY, 0), 4) == b"data"
    assert (libc.shm_open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), ctypes.get_errno()) == (-1, errno.EEXIST)
    memory.unlink()
    assert (libc.shm_open(name, os.O_RDWR, 0), ctypes.get_errno()) == (-1, errno.ENOENT)


def check_system_v():
    key, flags = int.from_bytes(os.urandom(3), "big") + 1, IPC_CREAT | IPC_EXCL | 0o600
    segment, semaphores, queue = libc.shmget(key, 4096, flags), libc.semget(key, 1, flags), libc.msgget(key, flags)
    assert (libc.shmget(key, 4096, flags), ctypes.get_errno()) == (-1, errno.EEXIST)
    run_python(f"""
import ctypes, struct
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
ctypes.memmove(libc.shmat(libc.shmget({key}, 0, 0), None, 0), b"data", 4)
assert libc.semop(libc.semget({key}, 0, 0), struct.pack("Hhh", 0, 3, 0), 1) == 0
assert libc.msgsnd(libc.msgget({key}, 0), struct.pack("l4s", 1, b"text"), 4, 0) == 0""")
    assert ctypes.string_at(libc.shmat(segment, None, 0)) == b"data"
    assert libc.semctl(semaphores, 0, GETVAL) == 3
    assert libc.msgrcv(queue, ctypes.create_string_buffer(16), 8, 0, 0) == 4
    assert libc.shmctl(segment, IPC_RMID, None) == libc.semctl(semaphores, 0, IPC_RMID) == 0
    assert libc.msgctl(queue, IPC_RMID, None) == 0
    assert (libc.shmget(key, 0, 0), ctypes.get_errno()) == (-1, errno.ENOENT)


def check_socket_pairs():
    for kind in (socket.SOCK_DGRAM, socket.SOCK_SEQPACKET):
        sender, receiver = socket.socketpair(socket.AF_UNIX, kind)
        sender.send(b"one")
        sender.send(b"two")
        assert (receiver.recv(16), receiver.recv(16)) == (b"one", b"two")


def check_terminal_by_name():
    master, slave = os.openpty()
    subprocess.run(["sh", "-c", 'printf text > "$0"', os.ttyname(slave)], check=True)
    assert os.read(master, 4) == b"text"


def check_full_backlog():
    path = str(Path(os.environ.get("TMPDIR", "."), "backlog.sock"))
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    server.listen(0)
    clients = [socket.socket(socket.AF_UNIX) for _ in range(4)]
    threads = [threading.Thread(target=client.connect, args=(path,)) for client in clients]
    for thread in threads:
        thread.start()
    for _ in clients:
        # The broker answers this call while other clients wait.
        socket.socket().close()
        server.accept()[0].send(b"x")
    for thread in threads:
        thread.join()
    assert [client.recv(1) for client in clients] == [b"x"] * 4
    os.remove(path)


def check_loopback_servers():
    for reuse_port in (False, True):
        server = socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True, reuse_port=reuse_port)
        for host in ("127.0.0.1", "::1"):
            with socket.create_connection((host, server.getsockname()[1])) as client:
                client.send(b"x")
                assert server.accept()[0].recv(1) == b"x"


def check_hard_links():
    cached, installed = Path.home() / "cached", Path("installed")
    cached.write_text("data")
    os.link(cached, installed)
    assert installed.samefile(cached)
    assert (libc.link(bytes(cached), bytes(installed)), ctypes.get_errno()) == (-1, errno.EEXIST)
    cached.unlink()
    os.link(installed, "cached", dst_dir_fd=os.open(Path.home(), os.O_RDONLY))
    assert installed.samefile(cached)
    cached.unlink()
    installed.unlink()


if __name__ == "__main__":
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check()
            print(name)
