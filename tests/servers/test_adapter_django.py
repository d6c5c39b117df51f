"""`shardroute.django.RedisCache` on real servers, beside Django's own backend and django-redis's."""

import asyncio
import itertools
import json
import os
import threading

import django
import django_redis.cache
import pytest
import redis
from django.conf import settings
from django.core.cache import CacheHandler, CacheKeyWarning
from django.core.cache.backends.redis import RedisCache as PlainCache
from django.core.exceptions import ImproperlyConfigured
from django_redis.hash_ring import HashRing
from processes import Servers, wait_for

from adapters import key_on, router_of
from shardroute.django import RedisCache

KEYS = [f"user:{number}" for number in range(200)]
VALUES = [0, -7, 10**30, 1.5, True, None, "", "12", b"12", "naïve" * 20, [1, {"a": (2, 3)}]]

if not settings.configured:
    settings.configure()
    django.setup()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("pool")) as servers:
        yield servers.redis(5)


@pytest.fixture
def pool(running):
    for server in running:
        server.call("FLUSHALL")
    return running[:4]


@pytest.fixture
def topology(tmp_path, pool):
    return save(tmp_path / "topology.json", router_of(pool).to_dict())


def save(path, document, age=60):
    path.write_text(json.dumps(document))
    os.utime(path, (0, path.stat().st_mtime - age))
    return path


def random_call(rng):
    key = rng.choice(KEYS[:12])
    keys = rng.sample(KEYS[:12], rng.randrange(8))
    value = rng.choice(VALUES)
    timeout = rng.choice([{}, {}, {"timeout": None}, {"timeout": 0}, {"timeout": -1}, {"timeout": 1000}])
    version = rng.choice([{}, {}, {"version": 2}])
    return rng.choice(
        [
            ("set", [key, value], timeout | version),
            ("add", [key, value], timeout | version),
            ("get", [key], version),
            ("get", [key, "missing"], version),
            ("get_or_set", [key, lambda: value], timeout | version),
            ("get_many", [keys], version),
            ("set_many", [{each: rng.choice(VALUES) for each in keys}], timeout | version),
            ("delete", [key], version),
            ("delete_many", [keys[:3]], version),
            ("touch", [key], timeout | version),
            ("has_key", [key], version),
            ("incr", [key], version),
            ("decr", [key, 3], version),
            ("incr_version", [key], {}),
            ("decr_version", [key], {"version": 2}),
            ("close" if rng.random() < 0.9 else "clear", [], {}),
        ]
    )


def outcome(call, *args, **options):
    try:
        return repr(call(*args, **options))
    except (ValueError, redis.ResponseError) as error:
        return type(error), str(error)


def lifetimes(servers):
    """Each stored key, with its time to live in hundreds of seconds."""
    return {key: round(server.call("TTL", key) / 100) for server in servers for key in server.call("KEYS", "*")}


@pytest.mark.parametrize("is_async", [False, True])
def test_the_documented_api_answers_as_djangos_own_backend_does(running, pool, topology, rng, is_async):
    params = {"KEY_PREFIX": "site", "TIMEOUT": 500}
    ours = CacheHandler({"default": {"BACKEND": "shardroute.django.RedisCache", "LOCATION": topology, **params}})
    reference = PlainCache(running[4].url, params)

    def call(name, *args, **options):
        if is_async:
            return runner.run(getattr(ours["default"], f"a{name}")(*args, **options))
        return getattr(ours["default"], name)(*args, **options)

    with asyncio.Runner() as runner:
        for step in range(1500):
            name, args, options = random_call(rng)
            expected = outcome(getattr(reference, name), *args, **options)
            assert outcome(call, name, *args, **options) == expected, (name, args, options)
            if step % 150 == 0:
                assert lifetimes(pool) == lifetimes(running[4:])
    with pytest.warns(CacheKeyWarning):
        ours["default"].get_many(["a key with spaces"])


@pytest.mark.parametrize("prefix", ["", "a"])
def test_many_keys_take_one_round_trip_to_each_node(pool, topology, prefix):
    cache = RedisCache(topology, {})
    cache.client.ping()

    def reads(name, *args):
        pool[0].call("CONFIG", "RESETSTAT")
        result = getattr(cache, prefix + name)(*args)
        if prefix:
            asyncio.run(result)
        return int(pool[0].call("INFO", "stats").partition("total_reads_processed:")[2].split()[0])

    # One read is ours, and the others are of this test's own connections.
    baseline = reads("get_many", [])
    for name, argument in ("set_many", dict.fromkeys(KEYS, 1)), ("get_many", KEYS), ("delete_many", KEYS):
        assert baseline < reads(name, argument) <= baseline + 2


def test_threads_share_one_client(topology):
    caches = CacheHandler({"default": {"BACKEND": "shardroute.django.RedisCache", "LOCATION": str(topology)}})
    seen = []
    thread = threading.Thread(target=lambda: seen.append(caches["default"]))
    thread.start()
    thread.join()
    assert seen[0] is not caches["default"]
    assert seen[0].client is caches["default"].client


def test_a_changed_file_is_taken_up_only_once_it_is_whole_and_valid(pool, topology, caplog):
    cache = RedisCache(topology, {"OPTIONS": {"reload_interval": 0}})
    fixed = RedisCache(topology, {})
    assert len(cache.client.clients) == len(fixed.client.clients) == 4
    save(topology, {"scheme": "twemproxy", "nodes": "none"})
    assert len(cache.client.clients) == 4
    assert "keeps its topology" in caplog.text
    save(topology, router_of(pool[:2]).to_dict(), age=0)
    assert len(cache.client.clients) == 4
    wait_for(lambda: len(cache.client.clients) == 2, "the new topology")
    cache.set_many(dict.fromkeys(KEYS, 1))
    assert len(lifetimes(pool[:2])) == len(KEYS)
    assert len(fixed.client.clients) == 4


def test_an_outage_raises_or_with_ignore_exceptions_misses(servers, tmp_path, caplog):
    pool = servers.redis(2, password="hunter2")
    router = router_of(pool)
    topology = save(tmp_path / "topology.json", router.to_dict())
    strict = RedisCache(topology, {"OPTIONS": {"password": "hunter2", "pool_class": "redis.BlockingConnectionPool"}})
    lenient = RedisCache(topology, {"OPTIONS": {"PASSWORD": "hunter2", "IGNORE_EXCEPTIONS": True}})
    kept, lost = (key_on(router, server, ":1:key").removeprefix(":1:") for server in pool)
    strict.set_many({kept: 1, lost: 2})
    pool[1].kill()
    with pytest.raises(redis.ConnectionError, match=f"node {pool[1].addr}"):
        strict.get(lost)
    assert (lenient.get(kept), lenient.get(lost, "missing"), lenient.add(lost, 1)) == (1, "missing", False)
    assert f"node {pool[1].addr}" in caplog.text
    lenient.delete_many([lost, kept])
    assert kept not in strict


def shard_client(locations, options):
    # Its ring keeps the nodes of every instance in one list.
    HashRing.nodes.clear()
    options = {"CLIENT_CLASS": "django_redis.client.ShardClient", **options}
    return django_redis.cache.RedisCache(locations, {"KEY_PREFIX": "site", "OPTIONS": options}), options


# ShardClient's batch calls warn about themselves.
@pytest.mark.filterwarnings("ignore:.* on sharded client should not specify client")
@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({"SOCKET_TIMEOUT": 30, "CONNECTION_POOL_KWARGS": {"max_connections": 5}}, VALUES),
        ({"COMPRESSOR": "django_redis.compressors.zlib.ZlibCompressor", "PICKLE_VERSION": 4}, VALUES),
        ({"SERIALIZER": "django_redis.serializers.json.JSONSerializer"}, [1, 1.5, True, "12", {"a": [None]}]),
    ],
)
def test_it_takes_over_from_a_shard_client_with_no_key_moved(pool, tmp_path, options, values):
    old, options = shard_client([f"{server.url}/1" for server in pool], options)
    document = {"scheme": "django-redis", "db": 1, "nodes": [server.addr for server in pool]}
    new = RedisCache(save(tmp_path / "topology.json", document), {"KEY_PREFIX": "site", "OPTIONS": options})
    keys = [*KEYS, *(f"{{a}}{{{number}}}é" for number in range(20))]
    written = dict(zip(keys, itertools.cycle(values)))
    old.set_many(written)
    assert repr(new.get_many(keys)) == repr(written)

    # Both run side by side during a deployment.
    written = dict(zip(keys, itertools.cycle(values[::-1])))
    new.set_many(written)
    assert repr({key: old.get(key, "missing") for key in keys}) == repr(written)
    assert new.client.dbsize() == len(keys)
    old.set("count", 1)
    assert (new.incr("count"), old.incr("count")) == (2, 3)


def test_it_takes_over_locations_with_a_password_and_their_own_databases(servers, tmp_path, monkeypatch):
    first, second = servers.redis(2, password="hunter/2")
    places = [(first, 1), (first, 2), (second, 0)]
    old, _ = shard_client([f"{server.url}/{db}" for server, db in places], {})
    monkeypatch.setenv("CACHE_PASSWORD", "hunter%2F2")
    nodes = [{"addr": at.addr, "name": f"redis://:${{CACHE_PASSWORD}}@{at.addr}/{db}"} for at, db in places]
    topology = save(tmp_path / "topology.json", {"scheme": "django-redis", "nodes": nodes})
    for key in KEYS:
        old.set(key, key)
    new = RedisCache(topology, {"KEY_PREFIX": "site", "OPTIONS": {"PASSWORD": "hunter/2"}})
    assert new.get_many(KEYS) == {key: key for key in KEYS}
    assert new.client.clients.keys() == {f"{first.addr}/1", f"{first.addr}/2", second.addr}


@pytest.mark.parametrize(
    ("location", "options", "message"),
    [
        ("redis://:secret@a:6379/1", {}, "LOCATION: expected the path of a topology file"),
        (["a.json", "b.json"], {}, "LOCATION: expected the path of a topology file"),
        ("no-such-file.json", {}, "LOCATION: .*no-such-file.json"),
        (None, {"CLIENT_CLASS": "django_redis.client.HerdClient"}, "OPTIONS: got CLIENT_CLASS"),
        (None, {"db": 1}, "db: got 1, and the topology keeps"),
    ],
)
def test_bad_settings_are_explained(topology, location, options, message):
    with pytest.raises(ImproperlyConfigured, match=message):
        RedisCache(location or topology, {"OPTIONS": options}).get("key")
