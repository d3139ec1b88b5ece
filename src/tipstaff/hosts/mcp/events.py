"""Reads server-sent events, and remembers where to take the stream up again."""

from tipstaff.hosts.mcp.pipes import MAX_LINE_BYTES


class Events:
    def __init__(self) -> None:
        self.last_id: str | None = None
        self.retry_seconds = 1.0
        self.reconnected()

    def reconnected(self) -> None:
        """An event that was cut short is dropped: the server sends it again."""
        self._partial = bytearray()
        self._after_return = False
        self._data: list[bytes] = []
        self._kind = b""
        self._id = self.last_id
        self._size = 0

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each `message` event that this chunk completes. Raises `ValueError` for one too large."""
        self._size += len(chunk)
        if self._size > MAX_LINE_BYTES:
            raise ValueError(f"it sent a message of more than {MAX_LINE_BYTES >> 20} MB")
        pieces = (chunk.removeprefix(b"\n") if self._after_return else chunk).splitlines(keepends=True)
        self._after_return = chunk.endswith(b"\r")
        messages = []
        for piece in pieces:
            self._partial += piece
            if piece.endswith((b"\n", b"\r")):
                line = bytes(self._partial).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
                self._partial.clear()
                if line:
                    self._take(line)
                elif message := self._dispatch():
                    messages.append(message)
        return messages

    def _take(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"data":
            self._data.append(value)
        elif field == b"event":
            self._kind = value
        elif field == b"id":
            self._id = value.decode(errors="replace") or None
        elif field == b"retry" and value.isdigit():
            self.retry_seconds = int(value[:9]) / 1000

    def _dispatch(self) -> bytes:
        data = b"\n".join(self._data).strip() if self._kind in (b"", b"message") else b""
        self.last_id, self._data, self._kind, self._size = self._id, [], b"", 0
        return data
