"""What the tests of the adapters share: a pool's router, and commands drawn at random."""

from shardroute import Router


def router_of(pool, **options):
    nodes = [{"addr": server.addr, "name": f"s{number}"} for number, server in enumerate(pool)]
    # FNV, the default, would put keys that differ only at the end on one node.
    return Router({"scheme": "twemproxy", "hash": "md5", "hash_tag": "{}", "nodes": nodes, **options})


def key_on(router, server, prefix="key"):
    return next(key for number in range(10_000) if router.route(key := f"{prefix}{number}").addr == server.addr)


def random_commands(rng, count, tags="abcdefghijkl"):
    """Commands whose replies do not depend on the server. Some meet a key of the wrong type, or a bad argument.

    The keys of a command that cannot be split share a tag. Sets hold small numbers, which Redis keeps in order.
    """

    def draw():
        tag = rng.choice(tags)

        def key(kind, tag=tag):
            return f"{{{tag}}}é{kind if rng.random() < 0.9 else rng.choice('slhtzx')}{rng.randrange(3)}"

        spread = [key("s", rng.choice(tags)) for _ in range(rng.randint(1, 12))]
        small = rng.randrange(9)
        value = rng.choice([str(small), "", "naïve", "x" * 5000])
        return rng.choice(
            [
                ["SET", key("s"), value],
                ["GET", key("s")],
                ["GETDEL", key("s")],
                ["INCRBY", key("s"), small],
                ["MGET", *spread],
                ["MGET", *spread, *spread],
                ["MSET", *(word for number, each in enumerate(spread) for word in (each, f"{value}{number}"))],
                ["MSETNX", key("s"), value, key("s"), small],
                [rng.choice(["DEL", "UNLINK"]), *spread[:3]],
                [rng.choice(["EXISTS", "TOUCH"]), *spread],
                ["RENAME", key("s"), key("s")],
                ["COPY", key("h"), key("h")],
                ["EXPIRE", key("s"), 1000],
                ["PERSIST", key("s")],
                ["TYPE", key("l")],
                ["RPUSH", key("l"), small, small + 1],
                ["LRANGE", key("l"), 0, -1],
                ["LMOVE", key("l"), key("l"), "LEFT", "RIGHT"],
                ["LMPOP", 2, key("l"), key("l"), "LEFT"],
                ["SORT", key("l"), "DESC", "STORE", key("l")],
                ["SORT_RO", key("l"), "BY", "nosort", "GET", f"{{{tag}}}és*"],
                ["HSET", key("h"), f"f{small}", value[:9]],
                ["HGETALL", key("h")],
                ["SADD", key("t"), small],
                ["SINTERCARD", 2, key("t"), key("t")],
                ["SUNIONSTORE", key("t"), key("t"), key("t")],
                ["SMEMBERS", key("t")],
                ["ZADD", key("z"), small / 2, f"m{small}"],
                ["ZSCORE", key("z"), f"m{small}"],
                ["ZUNIONSTORE", key("z"), 2, key("z"), key("z")],
                ["ZRANGE", key("z"), 0, -1, "WITHSCORES"],
                ["XADD", key("x"), f"{small + 1}-*", "f", small],
                ["XREAD", "COUNT", 2, "STREAMS", key("x"), key("x"), 0, 0],
                ["EVAL", "return {KEYS[2], redis.call('STRLEN', KEYS[1]), ARGV[1]}", 2, key("s"), key("s"), value],
                *([["DBSIZE"], ["PING"]] if len(tags) > 1 else []),
            ]
        )

    return [draw() for _ in range(count)]


def random_script(rng, count):
    """Steps that are each a single command, a pipeline or a transaction."""
    steps = []
    for kind in rng.choices(["command", "pipeline", "transaction"], [8, 1, 1], k=count):
        tags = rng.choice("abcdefghijkl") if kind == "transaction" else "abcdefghijkl"
        steps.append((kind, random_commands(rng, 1 if kind == "command" else rng.randint(1, 20), tags)))
    return steps
