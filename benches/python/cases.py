"""What is timed. A contender is a loop, written as a user would write it, and a way to read its answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import pylibmc
import uhashring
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
    call: Contender
    batch: Contender
    # Keys that the peer is known to place by another rule; they are neither compared nor timed.
    differs: Callable[[str], bool] = lambda _: False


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
        call=Contender(call, lambda keys: [shardroute.slot(key) for key in keys]),
        batch=Contender(shardroute.slot_many, shardroute.slot_many),
    )


def routing(router: shardroute.Router) -> tuple[Contender, Contender]:
    """Our contenders for a router, per call and in batches. They answer with addresses."""

    def call(keys: Keys) -> None:
        for key in keys:
            router.route(key)

    return (
        Contender(call, lambda keys: [node and node.addr for node in map(router.route, keys)]),
        Contender(router.route_many, lambda keys: [node and node.addr for node in router.route_many(keys)]),
    )


def ketama_beside_pylibmc() -> Case:
    client = pylibmc.Client(SERVERS, behaviors={"ketama_weighted": True})
    router = shardroute.Router({"scheme": "libmemcached", "ketama_weighted": True, "nodes": SERVERS})

    def run(keys: Keys) -> None:
        for key in keys:
            client.hash(key)

    peer = Contender(run, lambda keys: [SERVERS[client.hash(key)] for key in keys])
    return Case("ketama", f"pylibmc {version('pylibmc')}", peer, *routing(router))


def ketama_beside_uhashring() -> Case:
    ring = uhashring.HashRing(SERVERS, hash_fn="ketama")
    router = shardroute.Router({"scheme": "libketama", "nodes": [{"addr": addr, "weight": 1} for addr in SERVERS]})

    def run(keys: Keys) -> None:
        for key in keys:
            ring.get_node(key)

    def lands_on_a_point(key: str) -> bool:
        # The rings are the same, but libketama stops at a point equal to the hash and uhashring takes the next.
        return ring.get_key(key) in ring.ring

    peer = Contender(run, lambda keys: [ring.get_node(key) for key in keys])
    return Case("ketama", f"uhashring {version('uhashring')}", peer, *routing(router), differs=lands_on_a_point)


CASES = [slot, ketama_beside_pylibmc, ketama_beside_uhashring]
