"""Keys of every type, and reading them back in a form that can be compared."""

import redis


def write_every_type(client, count, big=0):
    """Through any client, a proxy's included. `big` adds a hash of that many fields."""
    pipeline = client.pipeline(transaction=False)
    for n in range(count):
        pipeline.set(f"string:{n}", n)
        pipeline.set(b"\xff\x00binary\r\n %d" % n, b"\x00\xfe" * (n % 50), ex=100_000)
        pipeline.rpush(f"list:{n}", *range(n % 7 + 1))
        pipeline.sadd(f"set:{n}", *(f"m{m}" for m in range(n % 200 + 1)))
        pipeline.zadd(f"zset:{n}", {"a": 0.1 * n, "b": -1e300})
        pipeline.hset(f"hash:{n}", mapping={f"f{m}": "v" * 70 for m in range(n % 20 + 1)})
        pipeline.expire(f"hash:{n}", 200_000)
    for first in range(0, big, 1000):
        pipeline.hset("big", mapping=dict.fromkeys(range(first, first + 1000), 1))
    pipeline.execute()


def write_streams(client_for, count):
    """twemproxy does not pass these, so each goes to the client that `client_for` gives for its key."""
    for key in (f"stream:{n}" for n in range(count)):
        client_for(key).xadd(key, {"field": key}, id="1-1")
        client_for(key).xgroup_create(key, "group", id=0)
        client_for(key).xreadgroup("group", "reader", {key: ">"})


READERS = {
    b"string": lambda pipeline, key: pipeline.get(key),
    b"list": lambda pipeline, key: pipeline.lrange(key, 0, -1),
    b"set": lambda pipeline, key: pipeline.smembers(key),
    b"zset": lambda pipeline, key: pipeline.zrange(key, 0, -1, withscores=True),
    b"hash": lambda pipeline, key: pipeline.hgetall(key),
    b"stream": lambda pipeline, key: pipeline.xpending(key, "group"),
}


def read(client, kinds):
    """Each key's type, value and time to live in ten-thousands of seconds, given its type."""
    pipeline = client.pipeline(transaction=False)
    for key, kind in kinds.items():
        READERS[kind](pipeline, key)
        pipeline.ttl(key)
    replies = pipeline.execute()
    rows = zip(kinds.items(), replies[::2], replies[1::2], strict=True)
    return {key: (kind, value, round(ttl / 10_000)) for (key, kind), value, ttl in rows}


def contents(client: redis.Redis):
    """All that one server holds."""
    keys = list(client.scan_iter(count=5000))
    pipeline = client.pipeline(transaction=False)
    for key in keys:
        pipeline.type(key)
    return read(client, dict(zip(keys, pipeline.execute(), strict=True)))
