"""What one visitor's pages have worked out. Streamlit's own caches are shared between visitors."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any


class Memo:
    """The latest results of pure functions."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, Any] = OrderedDict()

    def get[T](self, key: Hashable, make: Callable[[], T]) -> T:
        value: T = self._values.pop(key) if key in self._values else make()
        self._values[key] = value
        while len(self._values) > self._size:
            self._values.popitem(last=False)
        return value
