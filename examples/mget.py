"""An MGET across a client-sharded Redis pool, with the values in the caller's order.

Usage: python examples/mget.py TOPOLOGY KEY...    (needs redis-py)
"""

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from redis import Redis

from shardroute import Group, Router


def connect(router: Router) -> dict[str, Redis]:
    """A client for each address. Each connects when it is first used."""
    return {node.addr: Redis.from_url(f"redis://{node.addr}", socket_timeout=5) for node in router.nodes}


def mget(router: Router, clients: Mapping[str, Redis], keys: Sequence[str | bytes]) -> list[bytes | None]:
    """Asks every owner at once for its own keys."""
    groups = router.group(keys)
    if groups.unowned.keys:
        raise LookupError(f"no node owns {groups.unowned.keys[0]!r}")
    values: list[bytes | None] = [None] * len(keys)

    def fetch(group: Group[str | bytes]) -> None:
        replies = cast("list[bytes | None]", clients[group.node.addr].mget(group.keys))
        for position, value in zip(group.positions, replies, strict=True):
            values[position] = value

    with ThreadPoolExecutor() as threads:
        list(threads.map(fetch, groups))
    return values


def main(topology: str, *keys: str) -> None:
    router = Router.load(topology)
    for key, value in zip(keys, mget(router, connect(router), keys), strict=True):
        print(key, "(nil)" if value is None else repr(value), sep="\t")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
