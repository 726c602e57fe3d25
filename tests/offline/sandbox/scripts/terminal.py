"""Plays a person at a real terminal, with bash and a full-screen program under `muse exec`."""

import fcntl
import os
import pty
import select
import struct
import sys
import termios

EDITOR = r"""
import os, signal, termios, tty
def say(*words): os.write(1, ("<" + " ".join(map(str, words)) + ">").encode())
cooked = termios.tcgetattr(0)
signal.signal(signal.SIGWINCH, lambda *_: say("size", *os.get_terminal_size(0)))
signal.signal(signal.SIGINT, lambda *_: say("interrupted"))
signal.signal(signal.SIGCONT, lambda *_: say("continued"))
tty.setcbreak(0)
say("drawn on", os.path.exists(os.ttyname(0)))
while (key := os.read(0, 1)) != b"q":
    if key == b"z":
        termios.tcsetattr(0, termios.TCSANOW, cooked)
        os.kill(0, signal.SIGTSTP)
    elif key != b"\n":
        say("key", key.decode())
termios.tcsetattr(0, termios.TCSANOW, cooked)
"""
with open("editor.py", "w") as file:
    file.write(EDITOR)

shell, terminal = pty.fork()
if shell == 0:
    os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], os.environ | {"PS1": "outside> "})
screen, read_to = "", 0


def wait_for(text):
    global screen, read_to
    while text not in screen[read_to:]:
        assert select.select([terminal], [], [], 60)[0], f"no {text!r} in {screen!r}"
        screen += os.read(terminal, 4096).decode()
    read_to = screen.index(text, read_to) + len(text)


def press(keys, *answers):
    os.write(terminal, keys.encode())
    for answer in answers:
        wait_for(answer)


muse = f"muse exec --isolation {sys.argv[1]} --"
wait_for("outside> ")
press(f"{muse} python3 editor.py\n", "<drawn on True>")
fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 33, 111, 0, 0))
wait_for("<size 111 33>")
press("\x03", "<interrupted>")
for suspend in ("\x1a", "z\n"):
    press(suspend, "Stopped", "outside> ")
    press("echo back=$((6 * 7))\n", "back=42", "outside> ")
    press("fg\n", "<continued>")
    press("a\n", "<key a>")
press("q\n", "outside> ")
press("echo status=$?\n", "status=0")
assert (screen.count("<interrupted>"), screen.count("<size")) == (1, 1), screen

press(f"{muse} env PS1='in''side> ' bash --norc --noediting -i\n", "inside> ")
press("sh -c 'echo sleep''ing; exec sleep 300'\n", "sleeping")
press("\x1a", "Stopped", "inside> ")
press("exit 9\n", "stopped jobs", "inside> ")
press("exit 9\n", "outside> ")
press("echo status=$?\n", "status=9")
