"""The one exception that users see."""

from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Something the user can put right. The message says what is wrong, where, and what to do.

    Messages are plain text. They may quote the user's own words, so pages show them without Markdown.
    """


def quoted(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: `"a", "b" and 3 more`."""
    shown = [f'"{name}"' for name in names]
    return joined([*shown[:most], f"{len(shown) - most} more"] if len(shown) > most else shown)


def joined(parts: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def cannot_open(path: object, error: OSError) -> InputError:
    return InputError(f'The file "{path}" cannot be opened: {error.strerror}. Check its name and folder.')
