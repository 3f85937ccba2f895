"""A bounded store.

It has no lock: each step is one operation on a built-in container, and a lost race only repeats
work.
"""

import contextlib
from collections import OrderedDict
from collections.abc import Hashable
from typing import TypeVar

Value = TypeVar("Value")


class Recent(OrderedDict[Hashable, Value]):
    """Forgets what was used longest ago."""

    def use(self, key: Hashable) -> Value | None:
        try:
            self.move_to_end(key)
        except KeyError:
            return None
        return self.get(key)

    def add(self, key: Hashable, value: Value, most: int) -> Value:
        self[key] = value
        while len(self) > most:
            with contextlib.suppress(KeyError):
                self.popitem(last=False)
        return value
