"""pymemcache's HashClient, sharing real memcached servers with a real nutcracker."""

import contextlib

import pytest
from processes import wait_for
from pymemcache import Client, HashClient, MemcacheError

from shardroute import Error, Router
from shardroute.pymemcache import hasher

KEYS = [f"app:user:{number}" for number in range(300)]
EJECTING = ["auto_eject_hosts: true", "server_failure_limit: 1", "server_retry_timeout: 600000"]


@pytest.fixture
def pool(servers):
    return servers.memcached(4)


def proxy_for(servers, pool, *options):
    lines = [f"- {server.addr}:{weight} cache{weight}" for weight, server in enumerate(pool, 1)]
    return servers.nutcracker(["hash: fnv1a_64", *options, "servers:", *lines])


def write(proxy, value):
    """Whether every key could be written through the proxy."""
    with contextlib.closing(Client(proxy.addr, default_noreply=False, timeout=10)) as client:
        try:
            return all(client.set(key, value) for key in KEYS)
        except (MemcacheError, OSError):
            return False


def reader(hasher, **options):
    # Reversed, since the order that counts is the topology's.
    options = {"ignore_exc": True, "retry_attempts": 0, "dead_timeout": 600, **options}
    return contextlib.closing(HashClient(hasher.servers[::-1], hasher=hasher, **options))


def reads(client, value):
    return [client.get(key) for key in KEYS] == [value] * len(KEYS)


@pytest.mark.parametrize("distribution", ["ketama", "modula"])
def test_it_reads_what_the_proxy_wrote_as_a_server_dies_and_comes_back(servers, pool, distribution):
    options = [f"distribution: {distribution}", *EJECTING]
    proxy = proxy_for(servers, pool, *options)
    with reader(hasher(Router.load(proxy.config))) as client:
        assert write(proxy, b"healthy")
        assert client.get_many(KEYS) == dict.fromkeys(KEYS, b"healthy")

        pool[1].kill()
        wait_for(lambda: write(proxy, b"noticed"), "the proxy to eject it")
        wait_for(lambda: write(proxy, b"ejected") and reads(client, b"ejected"), "the client to eject it")

        pool[1].start()
        pool[1].ready()
        assert write(proxy_for(servers, pool, *options), b"back")
        client.dead_timeout = 0
        assert reads(client, b"back")


def test_a_dead_servers_keys_are_not_remapped_where_the_proxy_would_not(servers, pool):
    proxy = proxy_for(servers, pool)
    router = Router.load(proxy.config)
    dead = pool.pop(1)
    dead.kill()
    with reader(hasher(router), default_noreply=False) as client:
        stored = [key for key in KEYS if client.set(key, b"1")]
    assert stored == [key for key in KEYS if router.route(key).addr != dead.addr] != KEYS


def test_a_key_prefix_is_hashed_when_it_is_repeated(servers, pool):
    proxy = proxy_for(servers, pool)
    assert write(proxy, b"1")
    with reader(hasher(Router.load(proxy.config), key_prefix="app:"), key_prefix=b"app:") as client:
        assert all(client.get(key.removeprefix("app:")) == b"1" for key in KEYS)


def test_the_clients_servers_must_be_the_topologys():
    chosen = hasher({"scheme": "modulo", "nodes": ["a", "[::1]:1"]})
    with pytest.raises(Error, match="'c:1' is not in the topology"):
        HashClient(["a", "c:1"], hasher=chosen)
    assert {HashClient(chosen.servers, hasher=chosen).hasher.get_node(key) for key in KEYS} == {"a:11211", "::1:1"}
    with pytest.raises(Error, match="HashClient was not given"):
        list(map(HashClient(["a"], hasher=chosen).hasher.get_node, KEYS))


def test_keys_miss_where_the_fleets_failover_is_not_modelled():
    chosen = hasher({"scheme": "dalli", "nodes": ["a:1", "b:1"]})
    ring = HashClient(chosen.servers, hasher=chosen).hasher
    before = list(map(ring.get_node, KEYS))
    ring.remove_node("a:1")
    assert list(map(ring.get_node, KEYS)) == [server if server == "b:1" else None for server in before]
