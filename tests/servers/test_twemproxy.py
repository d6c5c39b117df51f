"""Pools and keys drawn afresh, written through a real nutcracker and found where we say."""

import contextlib

import pytest
import redis
from processes import ROOT, wait_for

import shardroute

FNV = ["fnv1_64", "fnv1a_64", "fnv1_32", "fnv1a_32"]
HASHES = ["one_at_a_time", "md5", "crc16", "crc32", "crc32a", "hsieh", "murmur", "jenkins", *FNV]


def random_keys(rng, count):
    alphabet = bytes(range(256)) + b"{}:" * 10
    return list({bytes(rng.choices(alphabet, k=rng.randint(1, 70))) for _ in range(count)})


def server_lines(rng, backends):
    names = [rng.choice(["", f" s{rng.randrange(10**9)}"]) for _ in backends]
    return ["servers:", *(f"- {b.addr}:{rng.randint(1, 9)}{name}" for b, name in zip(backends, names, strict=True))]


def where_they_land(proxy, backends, keys):
    for backend in backends:
        backend.client().flushall()
    pipeline = proxy.client().pipeline(transaction=False)
    for key in keys:
        pipeline.set(key, 1)
    replies = pipeline.execute(raise_on_error=False)
    found = {key: backend.addr for backend in backends for key in backend.client().keys("*")}
    assert len(found) == sum(reply is True for reply in replies)
    return [found.get(key) for key in keys]


def predicted(router, keys):
    return [node and node.addr for node in router.route_many(keys)]


@pytest.mark.parametrize("distribution", ["ketama", "modula"])
def test_keys_land_where_we_say_under_every_hash(servers, rng, distribution):
    backends = servers.redis(5)
    for name in HASHES:
        tag = rng.choice([[], ['hash_tag: "{}"'], ['hash_tag: "::"']])
        pool = ["redis: true", f"hash: {name}", f"distribution: {distribution}", *tag, *server_lines(rng, backends)]
        proxy, keys = servers.nutcracker(pool), random_keys(rng, 1000)
        assert where_they_land(proxy, backends, keys) == predicted(shardroute.Router.load(proxy.config), keys), pool


def test_the_owners_that_every_install_is_checked_against_are_the_real_proxys(servers):
    pools = ROOT / "tests/samples/twemproxy/web-shop.yml"
    owners = dict(line.split("\t") for line in pools.with_suffix(".carts.tsv").read_text().splitlines())
    # The pool's names are hashed, so servers of ours can stand in for its addresses.
    backends = dict(zip(sorted(set(owners.values())), servers.redis(3), strict=True))
    pool = pools.read_text().partition("carts:\n")[2].partition("\n#")[0]
    for label, backend in backends.items():
        pool = pool.replace(label, backend.addr)
    assert "127.21." not in pool
    proxy = servers.nutcracker([line[2:] for line in pool.splitlines() if "listen:" not in line])
    proxy.client().mset(dict.fromkeys(owners, 1))
    assert {key.decode(): label for label, each in backends.items() for key in each.client(db=2).keys("*")} == owners


@pytest.mark.parametrize("eject", ["true", "false"])
def test_without_predicts_where_keys_go_once_a_server_is_dead(servers, rng, eject):
    backends = servers.redis(5)
    options = [f"auto_eject_hosts: {eject}", "server_failure_limit: 1", "server_retry_timeout: 600000"]
    proxy = servers.nutcracker(["redis: true", "hash: md5", *options, *server_lines(rng, backends)])
    keys = random_keys(rng, 2000)
    router = shardroute.Router.load(proxy.config)
    dead = backends.pop(2)
    dead.kill()

    def fails():
        with contextlib.suppress(redis.RedisError):
            proxy.client().get(next(key for key in keys if router.route(key).addr == dead.addr))
            return False
        return True

    wait_for(fails, "the proxy to notice")
    assert where_they_land(proxy, backends, keys) == predicted(router.without([dead.addr]), keys)
