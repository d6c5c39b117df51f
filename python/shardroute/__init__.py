"""Where a key goes in sharded Redis or memcached, and what a change would move.

>>> import shardroute
>>> shardroute.slot("foo")
12182

The types of the rich results are in `shardroute.results`.
"""

from ._native import (
    Analyzer,
    CommandTable,
    Error,
    Group,
    Groups,
    IndexColumn,
    Node,
    Part,
    Redirect,
    Route,
    Router,
    SlotSet,
    __version__,
    analyze,
    capacity,
    check,
    diff,
    identify,
    parse_redirect,
    plan,
    plan_script,
    slot,
    slot_indexes,
    slot_many,
)

__all__ = [
    "Analyzer",
    "CommandTable",
    "Error",
    "Group",
    "Groups",
    "IndexColumn",
    "Node",
    "Part",
    "Redirect",
    "Route",
    "Router",
    "SlotSet",
    "__version__",
    "analyze",
    "capacity",
    "check",
    "diff",
    "identify",
    "parse_redirect",
    "plan",
    "plan_script",
    "slot",
    "slot_indexes",
    "slot_many",
]

# Type checkers know this name, and importing it from `typing` would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import django as django
    from . import pymemcache as pymemcache
    from . import redis as redis
else:

    def __getattr__(name: str) -> object:
        """Loads an adapter on first use, since each needs a client that may not be installed."""
        if name not in ("django", "pymemcache", "redis"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import importlib

        return importlib.import_module(f"{__name__}.{name}")
