"""Where a key goes in sharded Redis or memcached, and what a change would move.

>>> import shardroute
>>> shardroute.slot("foo")
12182

The types of the rich results are in `shardroute.results`.
"""

from ._native import Error, Node, Router, __version__, diff, slot, slot_many

__all__ = ["Error", "Node", "Router", "__version__", "diff", "slot", "slot_many"]
