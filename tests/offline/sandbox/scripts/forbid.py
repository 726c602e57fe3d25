"""Runs a command on a machine that forbids some system calls: `forbid.py WHAT,WHAT COMMAND...`."""

import ctypes
import errno
import os
import platform
import struct
import sys

clone, mount = {"x86_64": (56, 165), "aarch64": (220, 40)}[platform.machine()]
LOAD, EQUAL, HAS_BIT, DECIDE = 0x20, 0x15, 0x45, 0x06
REFUSE, ALLOW, CLONE_NEWUSER = 0x50000 | errno.EPERM, 0x7FFF0000, 0x10000000


def refuse(number):
    return [(LOAD, 0, 0, 0), (EQUAL, 0, 1, number), (DECIDE, 0, 0, REFUSE)]


RULES = {
    "user-namespaces": [
        (LOAD, 0, 0, 0),
        (EQUAL, 0, 3, clone),
        (LOAD, 0, 0, 16),
        (HAS_BIT, 0, 1, CLONE_NEWUSER),
        (DECIDE, 0, 0, REFUSE),
    ],
    "mount": refuse(mount),
    "pidfd_getfd": refuse(438),
    "landlock": refuse(444),
}
steps = [step for what in sys.argv[1].split(",") for step in RULES[what]] + [(DECIDE, 0, 0, ALLOW)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP = 38, 22
assert libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert libc.prctl(PR_SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
os.execvp(sys.argv[2], sys.argv[2:])
