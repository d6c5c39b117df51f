"""Times whole calls over loopback: a pool of four servers, a cluster of four masters, and one plain server."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import redis
from clusters import Cluster  # type: ignore[import-not-found]
from django.conf import settings
from django.core.cache import caches
from processes import Servers  # type: ignore[import-not-found]

import shardroute.pymemcache
from shardroute import Router
from shardroute.redis import AsyncShardedRedis, ShardedRedis

ROUNDS = 60
ROUND_NS = 10_000_000
VALUE = "v" * 100
Call = Callable[[], object]


def one_round(call: Call) -> float:
    count = 0
    start = time.perf_counter_ns()
    while (elapsed := time.perf_counter_ns() - start) < ROUND_NS:
        call()
        count += 1
    return elapsed / count


def contest(job: str, ours: Call, peer: str, theirs: Call) -> None:
    """The two take turns, and the median round of each counts. The fastest would be the scheduler's luck."""
    if not ours() or ours() != theirs():
        sys.exit(f"{job}: the answers differ from those of {peer}")
    rounds = [(one_round(ours), one_round(theirs)) for _ in range(ROUNDS)]
    medians = dict(zip(["ours", "theirs"], map(median, zip(*rounds, strict=True)), strict=True))
    row = {"interface": "Python", "topic": "Adapters", "job": job, "unit": "ns", "peer": peer}
    print(json.dumps(row | medians), flush=True)


def read_each(pipeline: Any, keys: list[str]) -> object:
    for key in keys:
        pipeline.get(key)
    return pipeline.execute()


def redis_py(router: Router, master: Any, plain: Any, keys: list[str]) -> None:
    name = f"redis-py {version('redis')}"
    ours = ShardedRedis(router)
    cluster = redis.RedisCluster(master.host, master.port)
    for write in ours.mset, cluster.mset_nonatomic, plain.client().mset:
        write(dict.fromkeys(keys, VALUE))
    key = keys[0]
    nonatomic = f"{name} RedisCluster.mget_nonatomic"
    contest("mget, 1,000 keys", lambda: ours.mget(keys), nonatomic, lambda: cluster.mget_nonatomic(keys))
    contest("mget, 10 keys", lambda: ours.mget(keys[:10]), nonatomic, lambda: cluster.mget_nonatomic(keys[:10]))
    contest("get", lambda: ours.get(key), f"{name} RedisCluster", lambda: cluster.get(key))
    # The same server on both sides, since the scheduler may treat two processes differently.
    unsharded = redis.Redis(**{part: ours.client_for(key).get_connection_kwargs()[part] for part in ("host", "port")})
    contest("get, beside one server", lambda: ours.get(key), f"{name} Redis", lambda: unsharded.get(key))
    contest(
        "pipeline, 1,000 gets",
        lambda: read_each(ours.pipeline(transaction=False), keys),
        f"{name} RedisCluster",
        lambda: read_each(cluster.pipeline(), keys),
    )
    with asyncio.Runner() as runner:
        wait: Callable[[Any], object] = runner.run
        async_ours = AsyncShardedRedis(router)
        async_cluster = redis.asyncio.RedisCluster(master.host, master.port)
        job = "mget with asyncio, 1,000 keys"
        contest(job, lambda: wait(async_ours.mget(keys)), nonatomic, lambda: wait(async_cluster.mget_nonatomic(keys)))
        wait(async_ours.aclose())
        wait(async_cluster.aclose())


def django(topology: Path, pool: list[Any], memcached: list[Any], keys: list[str]) -> None:
    addrs = [server.addr for server in memcached]
    hasher = shardroute.pymemcache.hasher({"scheme": "pymemcache", "nodes": addrs})
    pymemcache = {"BACKEND": "django.core.cache.backends.memcached.PyMemcacheCache", "LOCATION": addrs}
    backends = {
        "ours": {"BACKEND": "shardroute.django.RedisCache", "LOCATION": topology},
        "ShardClient": {
            "BACKEND": "django_redis.cache.RedisCache",
            "LOCATION": [f"{server.url}/1" for server in pool],
            "OPTIONS": {"CLIENT_CLASS": "django_redis.client.ShardClient"},
        },
        "our hasher": pymemcache | {"OPTIONS": {"hasher": hasher}},
        "its hasher": pymemcache,
    }
    # ShardClient's batch calls warn about themselves.
    warnings.filterwarnings("ignore", module="django_redis")
    settings.configure(CACHES=backends)
    values = dict.fromkeys(keys, VALUE)
    ours, theirs, our_hasher, its_hasher = (caches[name] for name in backends)
    for cache in ours, theirs, our_hasher:
        cache.set_many(values)
    peer = f"django-redis {version('django-redis')} ShardClient"
    contest("Django get_many, 100 keys", lambda: ours.get_many(keys), peer, lambda: dict(theirs.get_many(keys)))
    contest("Django set_many, 100 keys", lambda: not ours.set_many(values), peer, lambda: not theirs.set_many(values))
    contest(
        "Django get_many on memcached, 100 keys",
        lambda: our_hasher.get_many(keys),
        f"pymemcache {version('pymemcache')} with its own hasher",
        lambda: its_hasher.get_many(keys),
    )


def main(keys_dir: Path) -> None:
    key_file = keys_dir / "short.txt"
    keys = key_file.read_text().splitlines()[:1000]
    with tempfile.TemporaryDirectory() as scratch, Servers(Path(scratch)) as servers:
        *pool, plain = servers.redis(5)
        master = Cluster(servers, masters=4, node_timeout=60_000).masters[0]
        router = Router({"scheme": "twemproxy", "hash": "md5", "nodes": [server.addr for server in pool]})
        topology = Path(scratch, "topology.json")
        topology.write_text(json.dumps(router.to_dict()))
        redis_py(router, master, plain, keys)
        django(topology, pool, servers.memcached(4), keys[:100])
        script = Path(__file__).with_name("ioredis.js")
        subprocess.run(["node", script, topology, master.addr, plain.addr, key_file], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
