"""Writes to disk that take effect completely or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from superlearner_core.errors import InputError

_STAGING_PREFIX = ".superlearner-"


def write_file(path: str | Path, content: bytes) -> None:
    """Replace the file at `path` atomically. After a failure, an earlier file there is unchanged."""
    with _reporting_errors(path):
        target = Path(path).expanduser()
        if target.exists() and not target.is_file():
            # A pipe or device, such as /dev/stdout, cannot be replaced by a rename.
            target.write_bytes(content)
            return
        target = target.resolve()
        _require_replaceable(target)
        with _create_staging_directory(target.parent) as staging:
            _stage_file(Path(staging, target.name), content, target).replace(target)


def replace_files(directory: Path, contents: Mapping[str, bytes], obsolete: Collection[str] = ()) -> None:
    """Write `contents` by file name and delete `obsolete`. Any exception restores the earlier files."""
    names = list(dict.fromkeys([*contents, *obsolete]))
    with _reporting_errors(directory), _create_staging_directory(directory) as staging:
        staged = {
            name: _stage_file(Path(staging, name), content, directory / name)
            for name, content in contents.items()
        }
        backups = {name: Path(staging, f"{name}.old") for name in names}
        try:
            # All old files go before a new one arrives, so that even a killed process leaves no mixture.
            for name in names:
                _require_replaceable(directory / name)
                if os.path.lexists(directory / name):
                    (directory / name).replace(backups[name])
            for name, path in staged.items():
                path.replace(directory / name)
        except BaseException:
            for name in names:
                if os.path.lexists(backups[name]):
                    backups[name].replace(directory / name)
                elif name in staged and not staged[name].exists():
                    (directory / name).unlink()
            raise


def prepare_directory(directory: Path, names: Iterable[str] = ()) -> None:
    """Create `directory`, and raise `InputError` unless the files `names` can be written in it."""
    with _reporting_errors(directory):
        if directory.exists() and not directory.is_dir():
            raise OSError(errno.ENOTDIR, "it is not a directory")
        directory.mkdir(parents=True, exist_ok=True)
        for name in names:
            _require_replaceable(directory / name)
        _create_staging_directory(directory).cleanup()


def is_same_file(first: Path, second: Path) -> bool:
    """Whether both paths lead to one existing file: through links, or in another letter case."""
    try:
        # `realpath` also follows a path such as new/../table.csv, whose directory is yet to be created.
        return os.path.samefile(os.path.realpath(first.expanduser()), os.path.realpath(second.expanduser()))
    except OSError:
        return False


def _create_staging_directory(parent: Path) -> tempfile.TemporaryDirectory[str]:
    """Beside the target, because a rename is atomic only within one file system."""
    return tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=parent)


def _stage_file(path: Path, content: bytes, target: Path) -> Path:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        # A network file system may report a full disk only now.
        os.fsync(file.fileno())
    if target.is_file():
        shutil.copymode(target, path)
    return path


def _require_replaceable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f'"{path}" cannot be written: it is a directory.')
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f'"{path}" cannot be written: it is read-only.')


@contextmanager
def _reporting_errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        pass  # The reader of a pipe, such as `head`, has all that it requested.
    except OSError as error:
        raise InputError(f'"{path}" cannot be written: {error.strerror}.') from None
