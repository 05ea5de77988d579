"""The container of a saved file: a zip of one JSON document and the arrays that it names, all in memory."""

import hashlib
import io
import json
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from superlearner_core.errors import InputError, cannot_open

Holds = Literal["model", "project"]

VERSION = 2
CONTENTS = "contents.json"
MOST_UNPACKED = 2 * 2**30
# Parsed, JSON takes many times its own size.
MOST_JSON = 400 * 2**20
_FORMATS: dict[Holds, str] = {"model": "superlearner-model", "project": "superlearner-project"}
_SUFFIXES: dict[Holds, str] = {"model": ".slm", "project": ".slp"}
_PAGES: dict[Holds, str] = {"model": "New patients", "project": "Report and save"}
# What zipfile, json, numpy, pandas and pydantic raise on bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, ArithmeticError, SyntaxError, tokenize.TokenError),
)


class Unsound(ValueError):
    """Contents that break the format's rules. The message quotes nothing from the file."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Unsound(problem)


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names: dict[bytes, str] = {}
        # Parts that several others refer to, by kind: as they are stored, and each object with its place.
        self.shared: dict[str, list[Any]] = {}
        self.places: dict[int, tuple[object, int]] = {}
        self.size = 0

    def array(self, values: NDArray[Any]) -> str:
        """The name under which the array is stored. Equal arrays are stored once."""
        buffer = io.BytesIO()
        np.save(buffer, values, allow_pickle=False)
        digest = hashlib.sha256(buffer.getbuffer()).digest()
        if digest not in self._names:
            self._names[digest] = f"arrays/{len(self._names)}.npy"
            self.member(self._names[digest], buffer.getvalue())
        return self._names[digest]

    def member(self, name: str, content: bytes) -> None:
        self.size += len(content)
        if self.size > MOST_UNPACKED or (name == CONTENTS and len(content) > MOST_JSON):
            raise InputError(
                f"The file would be too large to open again: the limit is {_limits()}. "
                "Use fewer trees or larger leaves, or save fewer runs."
            )
        # With no date in it, the same contents give the same bytes.
        self._archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 3)


class Reader:
    def __init__(self, archive: zipfile.ZipFile, shared: dict[str, list[Any]]) -> None:
        self._archive = archive
        self._arrays: dict[str, NDArray[Any]] = {}
        self.shared = shared
        self.opened: dict[tuple[str, int], Any] = {}

    def array(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            content = io.BytesIO(_member(self._archive, name))
            self._arrays[name] = np.lib.format.read_array(content, allow_pickle=False)
        return self._arrays[name]


def pack(holds: Holds, write: Callable[[Writer], Any]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        writer = Writer(archive)
        document = {"format": _FORMATS[holds], "version": VERSION, holds: write(writer)}
        writer.member(CONTENTS, json.dumps(document | {"shared": writer.shared}, allow_nan=False).encode())
    return buffer.getvalue()


def unpack[T](source: str | Path | bytes, holds: Holds, read: Callable[[Any, Reader], T]) -> T:
    """What `read` makes of the file's contents. Whatever is wrong with them becomes an `InputError`."""
    with _opened(source) as file:
        if file.read(2) != b"PK":
            raise _foreign(holds)
        try:
            with zipfile.ZipFile(file) as archive:
                document = _document(archive, holds)
                try:
                    return read(document[holds], Reader(archive, document["shared"]))
                except InputError as error:
                    raise Unsound("it holds a table or setting that is not allowed") from error
        except InputError:
            raise
        except _DAMAGE as error:
            # A library's own message might quote a patient's cell.
            why = f" ({error})" if isinstance(error, Unsound) else ""
            raise InputError(
                f"This {holds} file is damaged{why}, so it was not opened. "
                "Copy or download it again, or save a new one."
            ) from None


def _opened(source: str | Path | bytes) -> io.BufferedIOBase:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return Path(source).expanduser().open("rb")
    except OSError as error:
        raise cannot_open(source, error) from None


def _document(archive: zipfile.ZipFile, holds: Holds) -> dict[str, Any]:
    if CONTENTS not in archive.namelist():
        raise _foreign(holds)
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_UNPACKED or archive.getinfo(CONTENTS).file_size > MOST_JSON:
        raise InputError(f"This file unpacks to {unpacked // 2**20:,} MB, and the limit is {_limits()}.")
    document = json.loads(_member(archive, CONTENTS))
    stated = document.get("format") if isinstance(document, dict) else None
    if stated != _FORMATS[holds]:
        for other, name in _FORMATS.items():
            if stated == name:
                raise InputError(
                    f"This is a {other} file, not a {holds} file ({_SUFFIXES[holds]}). "
                    f'Open it on the dashboard\'s page "{_PAGES[other]}".'
                )
        raise _foreign(holds)
    version = document["version"]
    require(type(version) is int and version >= 1, "it has no format version")
    if version > VERSION:
        raise InputError(
            f"This {holds} file was saved by a newer release, in format {version}; this one reads up to "
            f"format {VERSION}. Update Super Learner Dashboard to open it."
        )
    return dict(document)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    # Only with these methods does reading stop at the declared size, which is what the limit counted.
    require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "it was packed another way")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _foreign(holds: Holds) -> InputError:
    return InputError(
        f"This is not a {holds} file of Super Learner Dashboard. Choose one that it saved: "
        f"the name ends in {_SUFFIXES[holds]}."
    )


def _limits() -> str:
    return f"{MOST_UNPACKED // 2**20:,} MB unpacked, of which {MOST_JSON // 2**20:,} MB may be text"
