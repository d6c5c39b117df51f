"""Data for dumps and scans: every type and encoding that a server has, and some shapes that are common in use."""

import json
from collections import Counter

# 2100, in Unix milliseconds, so that nothing expires during a test.
FAR = 4_102_444_800_000
TYPES = {"string", "list", "set", "zset", "hash", "stream", "array"}


class Writer:
    """Queues commands for one server, and passes over those that it does not have."""

    def __init__(self, client, rng):
        self.pipeline, self.rng = client.pipeline(transaction=False), rng
        self.known = {name.upper() for name in client.command()}
        words = [rng.randbytes(3).hex() for _ in range(200)]
        self.prose = json.dumps([{rng.choice(words[:8]): rng.choice(words), "n": n} for n in range(1000)])

    def __call__(self, *words):
        if words[0] in self.known:
            self.pipeline.execute_command(*words)
        if len(self.pipeline) >= 2000:
            self.flush()

    def flush(self):
        self.pipeline.execute()

    def text(self, longest):
        """It compresses to about a half."""
        start = self.rng.randrange(len(self.prose) - longest)
        return self.prose[start : start + self.rng.randint(1, longest)]

    def members(self, count):
        return [f"m{n}:{self.rng.getrandbits(32):x}" for n in range(count)]

    def hash(self, key, count, longest=30):
        self("HSET", key, *(word for n in range(count) for word in (f"f{n}", self.text(longest))))

    def expiring_hash(self, key, count):
        self.hash(key, count)
        self("HPEXPIREAT", key, FAR, "FIELDS", 1, "f0")

    def zset(self, key, count):
        self("ZADD", key, *(word for member in self.members(count) for word in (self.rng.random(), member)))

    def stream(self, key, count):
        for n in range(1, count + 1):
            self("XADD", key, f"{n}-1", "body", self.text(80))
        self("XDEL", key, f"{count}-1")
        self("XGROUP", "CREATE", key, "group", 0)
        for consumer in "one", "two":
            self("XREADGROUP", "GROUP", "group", consumer, "COUNT", 2, "STREAMS", key, ">")
        self("XNACK", key, "group", "FAIL", "IDS", 1, "1-1")
        if "XCFGSET" in self.known:
            self("XADD", key, "IDMP", "producer", "once", "*", "body", "idempotent")

    def kinds(self, large):
        """By name: how common each is, and what writes one. A collection of `large` elements is not packed."""
        rng, number = self.rng, self.rng.randint
        return {
            "count": (150, lambda key: self("SET", key, number(-(2 ** number(1, 62)), 2 ** number(1, 62)))),
            "token": (300, lambda key: self("SET", key, rng.randbytes(number(0, 20)).hex())),
            "page": (150, lambda key: self("SET", key, self.text(4 * large))),
            "blob": (20, lambda key: self("SET", key, rng.randbytes(number(1, 8 * large)))),
            "user": (150, lambda key: self.hash(key, number(1, 8))),
            "index": (2, lambda key: self.hash(key, large)),
            "cart": (10, lambda key: self.expiring_hash(key, 5)),
            "lease": (1, lambda key: self.expiring_hash(key, large)),
            "recent": (40, lambda key: self("RPUSH", key, *(self.text(60) for _ in range(number(1, 8))))),
            "queue": (1, lambda key: self("RPUSH", key, *(self.text(200) for _ in range(large)))),
            "ids": (30, lambda key: self("SADD", key, *rng.sample(range(2**40), number(1, 8)))),
            "tags": (40, lambda key: self("SADD", key, *self.members(number(1, 8)))),
            "seen": (2, lambda key: self("SADD", key, *self.members(large))),
            "top": (30, lambda key: self.zset(key, number(1, 8))),
            "rank": (2, lambda key: self.zset(key, large)),
            "events": (2, lambda key: self.stream(key, 5 + large // 5)),
            "array": (2, lambda key: self("ARINSERT", key, 7, 2.5, "short", self.text(40) * 9)),
            "sparse": (1, lambda key: self("ARSET", key, 10**6, -1, "far")),
        }


def write_mix(client, rng, count, large=1000, name=lambda kind, n: f"t{n % 7}:{kind}:{n}"):
    """One key of each kind, and then `count` more. A quarter of them expire."""
    write = Writer(client, rng)
    kinds = write.kinds(large)
    for n, kind in enumerate([*kinds, *rng.choices(list(kinds), [weight for weight, _ in kinds.values()], k=count)]):
        kinds[kind][1](name(kind, n))
        if n % 4 == 1:
            write("PEXPIREAT", name(kind, n), FAR)
    write.flush()


def write_oddities(client, rng):
    """Keys that are stored as numbers or compressed, a module's value, and a library of functions."""
    write = Writer(client, rng)
    for key in b"", 7, -300, 70_000, "long:" * 100, b"\x00\xff\r\n ":
        write("SET", key, "v")
    write("VADD", "vectors", "VALUES", 3, 1, 0.5, 2, "a")
    write("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('one', function() return 1 end)")
    write.flush()


def write_strings(client, count, key="'user:' .. n", value="string.rep('x', 8 + n % 25)", options=""):
    """`key` and `value` are Lua expressions of `n`."""
    script = f"for n = tonumber(ARGV[1]), tonumber(ARGV[2]) do redis.call('SET', {key}, {value}{options}) end"
    for first in range(0, count, 100_000):
        client.eval(script, 0, first, min(first + 100_000, count) - 1)


def types_of(client):
    """How many keys the server has of each type, by its own account."""
    asks = client.pipeline(transaction=False)
    for key in client.scan_iter(count=1000):
        asks.type(key)
    return Counter(name.decode() if name.decode() in TYPES else "module" for name in asks.execute())
