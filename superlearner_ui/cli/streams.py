"""Standard streams on which a failed write cannot abort a command."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# Windows reports a closed pipe as EINVAL.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)


class _GuardedStream:
    """Escapes characters that the stream's encoding lacks, and discards output after an `OSError`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        try:
            self._stream.write(str.encode(text, encoding, "backslashreplace").decode(encoding))
            self._stream.flush()
        except OSError as error:
            self.error = error
            # The interpreter flushes the stream's buffer at exit, which would fail again.
            with open(os.devnull, "wb") as null_device:
                os.dup2(null_device.fileno(), self._stream.fileno())
        return len(text)


@contextmanager
def guard_streams() -> Iterator[None]:
    """Run the block to its end. Exit with 2 if standard output failed, unless its reader closed it."""
    # A stream is None if the process started with its descriptor closed.
    output, errors = (stream and _GuardedStream(stream) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(cast(TextIO, output)), redirect_stderr(cast(TextIO, errors)):
        try:
            yield
        finally:
            if output and output.error and output.error.errno not in _CLOSED_PIPE:
                print(f"Error: Standard output cannot be written: {output.error.strerror}.", file=sys.stderr)
                sys.exit(2)
