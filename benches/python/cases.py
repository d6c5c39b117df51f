"""What is timed. A contender is a loop, written as a user would write it, and a way to read its answers."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import jump
import pylibmc
import uhashring
import xxhash
from pymemcache.client.rendezvous import RendezvousHash
from redis.crc import key_slot

import shardroute

Keys = list[str]

# Labels only: nothing connects to them.
SERVERS = [f"10.0.0.{number}:11211" for number in range(1, 101)]


@dataclass(frozen=True)
class Contender:
    run: Callable[[Keys], object]
    answers: Callable[[Keys], Sequence[object]]


@dataclass(frozen=True)
class Case:
    name: str
    peer_name: str
    peer: Contender
    modes: dict[str, Contender]
    nodes: int = len(SERVERS)
    most_keys: int | None = None


def slot() -> Case:
    def peer(keys: Keys, key_slot: Callable[[bytes], int] = key_slot) -> None:
        for key in keys:
            key_slot(key.encode())

    def call(keys: Keys, slot: Callable[[str], int] = shardroute.slot) -> None:
        for key in keys:
            slot(key)

    return Case(
        "slot",
        f"redis-py {version('redis')}",
        peer=Contender(peer, lambda keys: [key_slot(key.encode()) for key in keys]),
        modes={
            "call": Contender(call, lambda keys: [shardroute.slot(key) for key in keys]),
            "batch 1000": Contender(shardroute.slot_many, shardroute.slot_many),
        },
    )


def routing(router: shardroute.Router) -> dict[str, Contender]:
    """Our contenders for a router, per call and in batches. They answer with addresses."""

    def call(keys: Keys) -> None:
        for key in keys:
            router.route(key)

    return {
        "call": Contender(call, lambda keys: [node and node.addr for node in map(router.route, keys)]),
        "batch 1000": Contender(
            router.route_many, lambda keys: [node and node.addr for node in router.route_many(keys)]
        ),
    }


def beside_pylibmc(name: str, behaviors: dict[str, object]) -> Case:
    client = pylibmc.Client(SERVERS, behaviors=behaviors)
    router = shardroute.Router({"scheme": "libmemcached", **behaviors, "nodes": SERVERS})

    def run(keys: Keys) -> None:
        for key in keys:
            client.hash(key)

    peer = Contender(run, lambda keys: [SERVERS[client.hash(key)] for key in keys])
    return Case(name, f"pylibmc {version('pylibmc')}", peer, routing(router))


def beside_ring(name: str, package: str, ring: Any, document: dict[str, object]) -> Case:
    """For a peer with a `get_node` method."""

    def run(keys: Keys) -> None:
        for key in keys:
            ring.get_node(key)

    peer = Contender(run, lambda keys: [ring.get_node(key) for key in keys])
    return Case(name, f"{package} {version(package)}", peer, routing(shardroute.Router(document)))


def beside_uhashring(name: str, **options: str) -> Case:
    document: dict[str, object] = {"scheme": "uhashring", **options, "nodes": SERVERS}
    return beside_ring(name, "uhashring", uhashring.HashRing(SERVERS, **options), document)


def beside_pymemcache() -> Case:
    # It hashes each key once for each node, in Python, so it gets a small pool and one round of keys.
    document: dict[str, object] = {"scheme": "pymemcache", "nodes": SERVERS[:3]}
    return replace(
        beside_ring("pymemcache", "pymemcache", RendezvousHash(SERVERS[:3]), document), nodes=3, most_keys=1000
    )


def beside_jump() -> Case:
    def run(keys: Keys, bucket: Any = jump.hash, digest: Any = xxhash.xxh64_intdigest) -> None:
        for key in keys:
            SERVERS[bucket(digest(key.encode()), 100)]

    peer = Contender(run, lambda keys: [SERVERS[jump.hash(xxhash.xxh64_intdigest(key.encode()), 100)] for key in keys])
    name = f"jump-consistent-hash {version('jump-consistent-hash')}"
    return Case("jump", name, peer, routing(shardroute.Router({"scheme": "jump", "nodes": SERVERS})))


def beside_modulo() -> Case:
    def run(keys: Keys, crc32: Callable[[bytes], int] = zlib.crc32) -> None:
        for key in keys:
            SERVERS[crc32(key.encode()) % 100]

    peer = Contender(run, lambda keys: [SERVERS[zlib.crc32(key.encode()) % 100] for key in keys])
    return Case("modulo", "zlib.crc32 % n", peer, routing(shardroute.Router({"scheme": "modulo", "nodes": SERVERS})))


def grouping(name: str, package: str, router: shardroute.Router, owner: Callable[[str], int]) -> Case:
    """Beside the loop that a user would write. `owner` is the peer's call that gives a node's index."""

    def loop(keys: Keys) -> list[tuple[int, Keys, list[int]]]:
        groups: defaultdict[int, tuple[Keys, list[int]]] = defaultdict(lambda: ([], []))
        for position, key in enumerate(keys):
            own_keys, positions = groups[owner(key)]
            own_keys.append(key)
            positions.append(position)
        return [(index, *groups[index]) for index in sorted(groups)]

    ours = Contender(router.group, lambda keys: [(g.node.index, g.keys, g.positions) for g in router.group(keys)])
    return Case(name, f"{package} {version(package)}", Contender(loop, loop), {"group 1000": ours}, len(router.nodes))


def cluster() -> shardroute.Router:
    nodes = [{"addr": addr, "slots": [[at * 2048, at * 2048 + 2047]]} for at, addr in enumerate(SERVERS[:8])]
    return shardroute.Router({"scheme": "redis-cluster", "nodes": nodes})


def grouping_by_slot() -> Case:
    return grouping("cluster", "redis", cluster(), lambda key: key_slot(key.encode()) // 2048)


def grouping_on_a_ring() -> Case:
    router = shardroute.Router({"scheme": "libmemcached", "ketama_weighted": True, "nodes": SERVERS[:8]})
    client = pylibmc.Client(SERVERS[:8], behaviors={"ketama_weighted": True})
    return grouping("ketama", "pylibmc", router, client.hash)


CASES: list[Callable[[], Case]] = [
    slot,
    lambda: beside_pylibmc("ketama", {"ketama_weighted": True}),
    lambda: beside_pylibmc("libmemcached consistent", {"distribution": "consistent"}),
    lambda: beside_pylibmc("libmemcached modula", {}),
    lambda: beside_uhashring("uhashring"),
    lambda: beside_uhashring("ketama", hash_fn="ketama"),
    beside_pymemcache,
    beside_jump,
    beside_modulo,
    grouping_by_slot,
    grouping_on_a_ring,
]
