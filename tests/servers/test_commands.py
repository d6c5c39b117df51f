"""The command table, and the recorded answers that the Rust tests play, against real servers.

With SHARDROUTE_RECORD=1 the recordings are written again.
"""

import json
import os
import random
import subprocess
import sys

import pytest
import redis
from processes import FLAVOURS, ROOT, Servers

SAMPLES = ROOT / "tests/samples/commands"
# Between them, every kind of key spec and tip.
DESCRIBED = ["get", "mget", "mset", "msetnx", "blpop", "lcs", "eval", "zunionstore", "xread", "georadius", "object"]
DESCRIBED += ["spublish", "dbsize", "scan", "sort", "migrate"]
COUNTED = {
    "eval|evalsha|eval_ro|evalsha_ro|fcall|fcall_ro": (["body"], [[], ["arg"], ["2", "x", "y"]]),
    "lmpop|zmpop": ([], [["LEFT"], ["MIN", "COUNT", "3"]]),
    "blmpop|bzmpop": (["0"], [["LEFT"], ["MAX", "COUNT", "3"]]),
    "sintercard|zintercard": ([], [[], ["LIMIT", "1"]]),
    "zdiff|zinter|zunion": ([], [[], ["WITHSCORES"]]),
    "zdiffstore|zinterstore|zunionstore": (["destination"], [[], ["AGGREGATE", "MAX"], ["WEIGHTS", "1", "2"]]),
}


def movable_shapes(rng):
    """Well-formed commands, whose keys and values are often spelt like keywords."""

    def some(*options):
        return [word for option in rng.sample(options, rng.randint(0, len(options))) for word in option]

    def keys(*keywords):
        return rng.sample(["k1", "k2", "k3", "{t}k", "1", "", *keywords], rng.randint(1, 4))

    def spelt(word):
        return rng.choice([word, word.lower(), word.title()])

    for names, (head, tails) in COUNTED.items():
        for name in names.split("|"):
            for tail in tails:
                listed = keys("weights", "count")
                yield [spelt(name), *head, str(len(listed)), *listed, *tail]
            yield [name, *head, "9", "k1", "k2", "k3"]
            yield [name, *head, "-1", "k1", "k2", "k3"]
            if head == ["body"]:
                yield [name, *head, "0", "arg"]
    for _ in range(25):
        streams = keys("streams", "count", "group")
        rest = [*some(["COUNT", "2"], ["BLOCK", "0"]), spelt("STREAMS"), *streams, *["0"] * len(streams)]
        yield ["XREAD", *rest]
        group = [rng.choice(["g", "streams"]), rng.choice(["c", "STREAMS"])]
        yield ["XREADGROUP", "GROUP", *group, *some(["NOACK"]), *rest]
        reads = [["BY", rng.choice(["w_*", "store"])], ["GET", rng.choice(["#", "store"])], ["LIMIT", "0", "5"]]
        yield ["SORT", keys("store")[0], *some(*reads, ["ALPHA"], [spelt("STORE"), "d1"], ["STORE", "d2"])]
        yield ["SORT_RO", keys("store")[0], *some(*reads, ["DESC"])]
        stores = some(["COUNT", "3"], ["ASC"], [spelt("STORE"), "d1"], [spelt("STOREDIST"), "d2"])
        yield ["GEORADIUS", keys("store")[0], "1", "2", "3", "km", *stores]
        yield ["GEORADIUSBYMEMBER", "k", rng.choice(["m", "store"]), "3", "km", *stores]
        flags = some(["COPY"], ["REPLACE"], rng.choice([["AUTH", "secret"], ["AUTH2", "user", "secret"]]))
        yield ["MIGRATE", "host", "1", "k", "0", "10", *flags]
        yield ["MIGRATE", "host", "1", "", "0", "10", *flags, spelt("KEYS"), *keys("auth", "copy")]
        pairs = [word for key in keys("nx") for word in (key, "v")]
        yield ["MSETEX", str(len(pairs) // 2), *pairs, *some(["NX"], ["EX", "10"])]


def fixed_shapes(commands):
    """Every command that has keys at fixed places, with its fewest arguments and with more."""
    for name, arity, flags, *_, key_specs, subcommands in commands:
        yield from fixed_shapes(subcommands)
        if key_specs and "movablekeys" not in flags:
            words = name.split("|")
            for length in [arity] if arity > 0 else [-arity, 2 - arity]:
                yield [*words, *(f"a{at}" for at in range(len(words), length))]


def getkeys(client, args):
    """`None` where the arguments are malformed, and "unknown" where this server lacks the command or this form."""
    try:
        return client.execute_command("COMMAND", "GETKEYS", *args)
    except redis.ResponseError as error:
        if "no key arguments" in str(error):
            return []
        return None if "Invalid arguments" in str(error) else "unknown"


def connect(server, **options):
    client = server.client(decode_responses=True, **options)
    client.response_callbacks.clear()
    return client


def version(server):
    return subprocess.check_output([server.command[0], "--version"], text=True).split(" sha=")[0]


def save(name, produced_by, field, rows):
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    (SAMPLES / name).write_text(f'{{"produced_by": {json.dumps(produced_by)}, "{field}": [\n{lines}\n]}}\n')


def all_shapes(clients):
    fixed = [shape for client in clients for shape in fixed_shapes(client.execute_command("COMMAND"))]
    return sorted({tuple(shape) for shape in [*fixed, *movable_shapes(random.Random(1))]})


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    if os.environ.get("SHARDROUTE_RECORD"):
        with Servers(tmp_path_factory.mktemp("record")) as servers:
            started = [servers.redis(1, flavour=flavour)[0] for flavour in FLAVOURS]
            clients = [connect(server) for server in started]
            answers = [(args, [getkeys(client, args) for client in clients]) for args in all_shapes(clients)]
            cases = [(args, next((keys for keys in found if isinstance(keys, list)), None)) for args, found in answers]
            save("getkeys.json", f"COMMAND GETKEYS on {', '.join(map(version, started))}", "cases", cases)
            for protocol in 2, 3:
                with connect(started[0], protocol=protocol) as client:
                    reply = client.execute_command("COMMAND", "INFO", *DESCRIBED)
                save(f"info-resp{protocol}.json", f"COMMAND INFO on {version(started[0])}", "reply", reply)
            for client in clients:
                client.close()
    return {tuple(args): keys for args, keys in json.loads((SAMPLES / "getkeys.json").read_text())["cases"]}


def test_the_recorded_keys_are_those_that_the_server_finds(recorded, servers, flavour):
    [server] = servers.redis(1, flavour=flavour)
    with connect(server) as client:
        assert set(all_shapes([client])) <= recorded.keys()
        found = {args: keys for args in recorded if (keys := getkeys(client, args)) != "unknown"}
    assert len(found) > 500
    # Valid on all three, but only Redis 8's GETKEYS accepts it.
    found["pfmerge", "a1"] = found["pfmerge", "a1"] or ["a1"]
    assert {args: keys for args, keys in found.items() if keys != recorded[args]} == {}


def test_the_table_is_what_the_servers_describe():
    programs = [flavour.program() for flavour in FLAVOURS]
    subprocess.run([sys.executable, ROOT / "tools/command_table.py", "--check", *programs], check=True)
