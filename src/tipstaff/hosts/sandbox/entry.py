"""The first program inside the sandbox. It is run as a script, imports nothing of Tipstaff's, and becomes the agent."""

import _signal  # type: ignore[import-not-found]  # `signal` would double this script's start-up time.
import os
import sys

_NEW_USER_AND_MOUNT_NAMESPACES = 0x10000000 | 0x00020000
_NO_SETUID_DEVICES_OR_EXEC = 2 | 4 | 8


def lock_mounts() -> None:
    """Root could unmount what hides Tipstaff. In a user namespace of its own it cannot, and is otherwise still root."""
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    # bubblewrap covers parts of /proc for root, and a host's own sandbox cannot mount another while they are locked.
    libc.mount(b"proc", b"/proc", b"proc", _NO_SETUID_DEVICES_OR_EXEC, None)
    unshared, tell = os.pipe()
    agent = os.getpid()
    if not (mapper := os.fork()):
        os.close(tell)
        os.read(unshared, 1)
        for kind in ("uid_map", "gid_map"):
            with open(f"/proc/self/{kind}") as outer, open(f"/proc/{agent}/{kind}", "w") as inner:
                inner.write("".join(f"{first} {first} {count}\n" for first, _, count in map(str.split, outer)))
        os._exit(0)
    failed = libc.unshare(_NEW_USER_AND_MOUNT_NAMESPACES)
    os.close(tell)
    if os.waitpid(mapper, 0)[1] or failed:
        sys.exit(f"cannot make a user namespace: {os.strerror(ctypes.get_errno())}")


def main(argv: list[str]) -> None:
    if sys.platform == "linux" and os.geteuid() == 0:
        lock_mounts()
    # bubblewrap was started with signals blocked, since one meant for the agent would kill it. Python ignores two more.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"tipstaff: cannot start `{argv[0]}`: {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main(sys.argv[1:])
