"""A cached property that threads do not queue for.

Python 3.11's holds one lock for all instances of a class, so the window would wait for a worker's other snapshot.
"""

import functools
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: Any, owner: Any = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
