"""The program that a host starts for each hook. It passes the event to Tipstaff, and the answer back.

    python -IS client.py HOST block|warn SECONDS run SOCKET
    python -IS client.py HOST block|warn SECONDS setup HOME [SETTINGS]

Hosts carry on when a hook crashes, stalls or prints nonsense, so every failure here ends in the exit status that
blocks. It starts twice for each tool call, so it imports only modules written in C: `os`, `json` and `socket` would
treble its cost.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys

RUN_VARIABLE = "TIPSTAFF_HOOKS"
SERVICE_SOCKET = "service.sock"
SERVICE_LOG = "service.log"
FOLDER_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME")
MAX_EVENT_BYTES = 30 << 20
SILENCE_SECONDS = 10
"""Tipstaff says every two seconds that it is still deciding, so this much silence is a stall."""

_VARIABLES = ("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ATTENDED", *FOLDER_VARIABLES)
_WAIT, _SAY, _DENY = b'{"id":1,"wait":', b'{"id":1,"say":', b'{"id":1,"deny":'


def main() -> int:
    host, on_failure, seconds, origin, place, *settings = sys.argv[1:]
    try:
        _signal.signal(_signal.SIGALRM, _expire)
        _signal.alarm(int(seconds))
        request = _request(host, origin, "".join(settings))
        # Inside a run, the hooks that `setup` installed belong to that run too.
        address = place if origin == "run" else posix.environ.get(RUN_VARIABLE.encode())
        reply = _exchange(_connect(address) if address else _service(place), request)
        if reply.startswith(_SAY):
            sys.stdout.buffer.write(reply[len(_SAY) : -1].removeprefix(b"{}"))
            sys.stdout.flush()
            return 0
        message = _refusal(reply)
    except BaseException as error:
        message = f"Tipstaff is not answering ({getattr(error, 'strerror', None) or error})."
    _signal.alarm(0)
    sys.stderr.buffer.write(message.encode(errors="replace") + b"\n")
    return 2 if on_failure == "block" else 1


def _expire(*_: object) -> None:
    raise RuntimeError("the hook's time is up")


def _request(host: str, origin: str, settings: str) -> bytes:
    event = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(event) > MAX_EVENT_BYTES:
        raise RuntimeError(f"it takes calls of at most {MAX_EVENT_BYTES >> 20} MB")
    facts = "\0".join((host, origin, settings, posix.getcwd(), str(posix.getppid())))
    variables = [
        b"%b=%b" % (name, posix.environ[name]) for name in map(str.encode, _VARIABLES) if name in posix.environ
    ]
    caller = b"\0".join([facts.encode(sys.getfilesystemencoding(), "surrogateescape"), *variables])
    # Hexadecimal needs no escaping, so the line is JSON whatever the host sent.
    return b'{"id":1,"caller":"%b","event":"%b"}\n' % (caller.hex().encode(), event.hex().encode())


def _connect(address: str | bytes) -> _socket.socket:
    link = _socket.socket(_socket.AF_UNIX)
    link.connect(address)
    link.settimeout(SILENCE_SECONDS)
    return link


def _service(home: str) -> _socket.socket:
    try:
        posix.chdir(home)  # A socket's whole path may have only about 100 bytes.
        return _connect(SERVICE_SOCKET)
    except (FileNotFoundError, ConnectionRefusedError):
        return _start_service(home)


def _start_service(home: str) -> _socket.socket:
    import os
    import subprocess
    import time

    os.makedirs(home, mode=0o700, exist_ok=True)
    os.chdir(home)
    with open(SERVICE_LOG, "ab") as log:
        argv = [sys.executable, "-P", "-m", "tipstaff.hosts.service", home]
        service = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    deadline = time.monotonic() + SILENCE_SECONDS
    while not service.poll() and time.monotonic() < deadline:
        try:
            return _connect(SERVICE_SOCKET)
        except (FileNotFoundError, ConnectionRefusedError):
            time.sleep(0.01)
    raise RuntimeError(f"its service did not start; see {home}/{SERVICE_LOG}")


def _exchange(link: _socket.socket, request: bytes) -> bytes:
    link.sendall(request)
    unread = b""
    while received := link.recv(1 << 16):
        *lines, unread = (unread + received).split(b"\n")
        for line in lines:
            if not line.startswith(_WAIT):
                return line
    raise RuntimeError("it hung up")


def _refusal(reply: bytes) -> str:
    from _json import scanstring

    if not reply.startswith(_DENY):
        raise RuntimeError("its reply makes no sense")
    return scanstring(reply.decode(), len(_DENY) + 1)[0]


if __name__ == "__main__":
    sys.exit(main())
