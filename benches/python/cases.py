"""What is timed. Each side is an expression in `key`, which is pasted into its loop so that no wrapper slows it."""

import binascii
import bisect
import hashlib
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

import fastcrc
import jump
import memcache
import pylibmc
import uhashring
import xxhash
from django_redis.client import ShardClient
from django_redis.hash_ring import HashRing
from pymemcache.client.rendezvous import RendezvousHash
from redis.crc import key_slot

import by_hand
import shardroute

# What the expressions may use, besides a case's own names.
NAMES: dict[str, Any] = vars(by_hand) | vars(shardroute) | vars(bisect) | {"key_slot": key_slot, "jump": jump.hash}
NAMES |= {"crc16": binascii.crc_hqx, "xmodem": fastcrc.crc16.xmodem, "xxh64": xxhash.xxh64_intdigest}
NAMES |= {"first_word": struct.Struct("<I").unpack_from}


@dataclass(frozen=True)
class Case:
    name: str
    peer_name: str
    peer: str
    names: dict[str, Any]
    call: str = "router.route(key)"
    batch: str | None = "router.route_many(keys)"
    column: str = "router.route_indexes(keys)"
    # Makes the key that the case expects from a workload's.
    reshape: Callable[[str], str | bytes] | None = None
    # What is compared in place of `peer`, if that does only part of the job.
    checked: str = field(default="", kw_only=True)


def servers(count: int) -> list[str]:
    """Labels only: nothing connects to them."""
    return [f"10.0.{number // 250}.{number % 250 + 1}:11211" for number in range(count)]


def document(scheme: str, count: int, **options: object) -> dict[str, object]:
    nodes: list[Any] = servers(count)
    if slots := {"redis-cluster": 16384, "codis": 1024}.get(scheme):
        spans = ([slots * at // count, slots * (at + 1) // count - 1] for at in range(count))
        nodes = [{"addr": addr, "slots": [span]} for addr, span in zip(nodes, spans, strict=True)]
    return {"scheme": scheme, "nodes": nodes, **options}


def package(name: str) -> str:
    return f"{'redis-py' if name == 'redis' else name} {version(name)}"


def slots() -> Iterator[Case]:
    slot = Case(
        "slot", package("redis"), "key_slot(key.encode())", {}, "slot(key)", "slot_many(keys)", "slot_indexes(keys)"
    )
    yield slot
    bare = replace(slot, name="slot, beside a bare CRC", batch=None, reshape=str.encode)
    yield replace(bare, peer_name="binascii.crc_hqx", peer="crc16(key, 0)", checked="crc16(tag(key), 0) % 16384")
    yield replace(bare, peer_name=package("fastcrc"), peer="xmodem(key)", checked="xmodem(tag(key)) % 16384")


def routing(name: str, topology: dict[str, object], peer_name: str, peer: str, **names: Any) -> Case:
    router = shardroute.Router(topology)
    spans = [(first, last, node.index) for node in router.nodes for first, last in node.slots or ()]
    table = [owner for first, last, owner in spans for _ in range(first, last + 1)]
    return Case(name, peer_name, peer, {"router": router, "count": len(router.nodes), "table": table, **names})


def libraries(count: int) -> Iterator[Case]:
    addrs = servers(count)
    behaviors: dict[str, dict[str, object]] = {"libmemcached, modula, default": {}}
    # The library aborts on a larger ring.
    if count <= 100:
        behaviors = {"ketama": {"ketama_weighted": True}, "libmemcached, consistent": {"ketama": True}, **behaviors}
    for name, options in behaviors.items():
        topology, client = document("libmemcached", count, **options), pylibmc.Client(addrs, behaviors=options)
        yield routing(name, topology, package("pylibmc"), "client.hash(key)", client=client)
    for name, scheme, given, ring in [
        ("ketama", "uhashring", {"hash_fn": "ketama"}, uhashring.HashRing(addrs, hash_fn="ketama")),
        ("uhashring", "uhashring", {}, uhashring.HashRing(addrs)),
        ("pymemcache", "pymemcache", {}, RendezvousHash(addrs)),
    ]:
        case = routing(name, document(scheme, count, **given), package(scheme), "ring.get_node(key)", ring=ring)
        yield case
        if name == "ketama":
            peer = "[node['nodename'] for node in ring.range(key, 3)]"
            yield replace(case, name="3 candidates, ketama", peer=peer, call="router.candidates(key, 3)", batch=None)
    yield routing("jump", document("jump", count), package("jump-consistent-hash"), "jump(xxh64(key.encode()), count)")

    # Neither client is given a chance to connect.
    sharded = ShardClient.__new__(ShardClient)
    sharded._ring = HashRing([f"redis://{addr}" for addr in addrs])
    peer = "client.get_server_name(key)"
    case = routing("django-redis", document("django-redis", count), package("django-redis"), peer, client=sharded)
    yield replace(case, checked=f"{peer}.removeprefix('redis://')")
    plain = memcache.Client(addrs)
    for server in plain.servers:
        server.socket = object()
    peer, name = "client._get_server(key.encode())", "python-memcached"
    case = routing(name, document(name, count), package(name), peer, client=plain)
    yield replace(case, checked=f"'%s:%d' % {peer}[0].address")


def written_by_hand(count: int) -> Iterator[Case]:
    def case(scheme: str, how: str, peer: str, names: dict[str, Any], name: str = "", **options: object) -> Case:
        return routing(name or scheme, document(scheme, count, **options), f"by hand: {how}", peer, **names)

    def numbered(points: int, form: str, position: Callable[[bytes], int], labels: list[str], wraps_to: int = 0) -> Any:
        def points_of(label: str) -> Iterator[int]:
            return (position(form.format(label, n).encode()) for n in range(points))

        return by_hand.ring(labels, points_of, wraps_to, last_wins=True)

    addrs, above, below = servers(count), "owners[bisect_left(points, {})]", "owners[bisect_right(points, {})]"
    for scheme in "libketama", "spymemcached", "node-hashring":
        ketama = by_hand.ring(addrs, by_hand.ketama(40), last_wins=scheme == "spymemcached")
        yield case(scheme, "hashlib, bisect", above.format("first_word(md5(key.encode()).digest())[0]"), ketama)
    # twemproxy rounds in single precision, which costs 100 nodes a digest each.
    ring = by_hand.ring([addr.removesuffix(":11211") for addr in addrs], by_hand.ketama(39 if count == 100 else 40))
    yield case("twemproxy", "a loop, bisect", above.format("fnv1a_64(key.encode())"), ring, "twemproxy, fnv1a_64")
    ring = by_hand.ring(addrs, by_hand.nginx)
    yield case("nginx", "zlib, bisect", above.format("crc32(key.encode())"), ring, "CRC-32 ring", consistent=True)
    ring = numbered(160, "SHARD-{}-NODE-{}", by_hand.murmur64a, [str(at) for at in range(count)])
    yield case("jedis", "a loop, bisect", above.format("murmur64a(key.encode())"), ring)
    ring = numbered(160, "{}:{}", lambda label: int.from_bytes(hashlib.sha1(label).digest()[:4]), addrs, -1)
    yield case("dalli", "zlib, bisect", below.format("crc32(key.encode())"), ring)
    ring = numbered(128, "{}:{}", zlib.crc32, addrs, -1)
    yield case("predis", "zlib, bisect", below.format("crc32(tag(key.encode()))"), ring)
    yield case("codis", "zlib, a table", "table[crc32(tag(key.encode())) % 1024]", {})
    yield case("modulo", "zlib", "crc32(key.encode()) % count", {})
    yield case("phpredis", "zlib", "crc32(tag(key.encode())) * count // 0xFFFFFFFF", {})
    seeds = {"seeds": [xxhash.xxh64_intdigest(addr.encode()) for addr in addrs]}
    for scheme, score in ("go-redis", "xorshift"), ("rendezvous", "draw"):
        yield case(scheme, "a loop over nodes", f"highest({score}, xxh64(tag(key.encode())), seeds)", seeds)

    lasts = [2**32 * (at + 1) // count for at in range(count)]
    ranges = [{"first": a + 1, "last": b, "node": addr} for a, b, addr in zip([-1, *lasts], lasts, addrs, strict=False)]
    peer, tables = "bisect_left(lasts, int(key.split(':', 2)[1]))", [{"prefix": "user:", "ranges": ranges}]
    by_id = case("range", "split, bisect", peer, {"lasts": lasts}, tables=tables)
    yield replace(by_id, reshape=lambda key: f"user:{zlib.crc32(key.encode())}:{key}")
    route = {"hash": "tenant", "with": "crc16", "buckets": count, "as": "p", "then": "{p}:1"}
    layers: dict[str, object] = {"scheme": "layered", "fields": ["tenant", "rest"], "route": route}
    peer, names = "names[crc16(key.partition(':')[0].encode(), 0) % count]", [f"{at}:1" for at in range(count)]
    by_tenant = routing("layered", layers, "by hand: split, binascii", peer, names=names)
    yield replace(by_tenant, reshape=lambda key: f"tenant{zlib.crc32(key.encode()) % 5000}:{key}")


def cluster(count: int) -> Iterator[Case]:
    owner, how = "table[key_slot(key.encode())]", f"by hand: {package('redis')}, a table"
    case = routing("redis-cluster", document("redis-cluster", count), how, owner, command="get", one_key={"GET", "SET"})
    yield case
    call, peer = "router.route_command((command, key)).node", f"{owner} if command.upper() in one_key else None"
    yield replace(case, name="route a command", call=call, peer=peer, batch=None)
    addrs = servers(count)

    def reply(key: str) -> str:
        return f"MOVED {key_slot(key.encode())} {addrs[len(key) % count]}"

    yield Case(
        "parse a redirect", "by hand: split, int", "redirect(key)[1]", {}, "parse_redirect(key).slot", None, "", reply
    )


def at_size(count: int) -> Iterator[Case]:
    for cases in libraries, cluster, written_by_hand:
        yield from cases(count)
