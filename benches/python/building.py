"""Building a ketama ring of 1,000 nodes."""

import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from timeit import timeit

import uhashring

import shardroute

# Labels only: nothing connects to them.
SERVERS = [f"10.0.{number // 250}.{number % 250 + 1}:11211" for number in range(1000)]
ROUNDS = 3


def measure() -> Iterator[dict[str, object]]:
    """pylibmc is no peer here: libmemcached's ring is made for at most 100 servers."""

    def ours() -> shardroute.Router:
        return shardroute.Router({"scheme": "uhashring", "hash_fn": "ketama", "nodes": SERVERS})

    def peer() -> uhashring.HashRing:
        return uhashring.HashRing(SERVERS, hash_fn="ketama")

    keys = [f"user:{number}" for number in range(1000)]
    if [node and node.addr for node in ours().route_many(keys)] != list(map(peer().get_node, keys)):
        sys.exit("the rings of 1,000 nodes differ")
    builders: list[Callable[[], object]] = [ours, peer]
    rounds = [[timeit(build, number=1) for build in builders] for _ in range(ROUNDS)]
    ours_ns, peer_ns = (round(min(times) * 1e9) for times in zip(*rounds, strict=True))
    row = {"interface": "Python", "job": "build a ketama ring of 1,000 nodes", "unit": "ns"}
    yield {**row, "ours": ours_ns, "peer": f"uhashring {version('uhashring')}", "theirs": peer_ns}
