"""A cached property that threads do not queue for.

In Python 3.11, `functools.cached_property` holds one lock for all instances of a class, so the window would wait for a
worker that is busy with another snapshot.
"""

import functools
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """A cached property without a lock. Two threads may both compute it, and both then get the first result."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            value = self.func(instance)
            return vars(instance).setdefault(self.attrname, value)
