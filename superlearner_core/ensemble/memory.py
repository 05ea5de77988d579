"""Recognises running out of memory, which libraries report through several exception types."""

import re

OUT_OF_MEMORY = (
    "Memory ran out. Close other programs, or use fewer cores (--jobs 1), fewer rows or predictors, "
    "or smaller learners."
)
# From C++ libraries, the operating system, the dynamic loader and `threading`.
_ALLOCATION_FAILURE = re.compile(
    r"bad.alloc|cannot allocate memory|out of memory|failed to map segment|can't start new thread", re.I
)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether `error`, or an exception that caused it, is a failed allocation."""
    if error is None:
        return False
    return (
        isinstance(error, MemoryError)
        or bool(_ALLOCATION_FAILURE.search(str(error)))
        or is_out_of_memory(error.__cause__)
    )
