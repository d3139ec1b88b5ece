"""Runs the command line on a terminal of its own, for hosts that prompt."""

import os
import pty
import re
import select
import termios
import time
from contextlib import contextmanager, suppress

_CODES_AND_SPACE = re.compile(rb"\x1b\[[0-9;?<>= ]*[a-zA-Z]|\s")


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.shown = descriptor, b""

    def wait_for(self, text, pressing="", seconds=60):
        deadline, pressed = time.monotonic() + seconds, 0
        while text.replace(" ", "").encode() not in (shown := _CODES_AND_SPACE.sub(b"", self.shown)):
            assert time.monotonic() < deadline, shown[-2000:].decode(errors="replace")
            if pressing and time.monotonic() > pressed + 0.5:
                pressed = time.monotonic()
                os.write(self.descriptor, pressing.encode())
            self.read()

    def read(self):
        if select.select([self.descriptor], [], [], 0.1)[0]:
            self.shown += (received := os.read(self.descriptor, 1 << 16))
            if b"\x1b[6n" in received:  # Where is the cursor?
                os.write(self.descriptor, b"\x1b[1;1R")


@contextmanager
def at_terminal(user, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 140))
    user.env["TERM"] = "xterm-256color"
    with user.start(*arguments, preexec_fn=lambda: os.login_tty(theirs)) as process:
        os.close(theirs)
        terminal = Terminal(ours)
        try:
            yield terminal
        finally:
            process.terminate()
            with suppress(OSError):  # The terminal closes when the last program has left it.
                while process.poll() is None:
                    terminal.read()
            os.close(ours)
