"""The Python examples, and what redis-py really hands back, against real servers."""

import itertools
import runpy
import subprocess
import sys
from contextlib import closing

import pytest
import redis
from clusters import Cluster
from processes import ROOT, wait_for

from shardroute import CommandTable, Router, parse_redirect, slot

mget = runpy.run_path(ROOT / "examples" / "mget.py")
Client = runpy.run_path(ROOT / "examples" / "cluster_client.py")["Client"]


def test_mget_returns_what_a_proxy_wrote_in_the_callers_order(servers, rng):
    lines = [f"- {backend.addr}:1" for backend in servers.redis(3)]
    proxy = servers.nutcracker(["redis: true", "servers:", *lines])
    stored = {f"{rng.random()}": b"%d" % number for number in range(300)}
    with proxy.client() as client:
        client.mset(stored)
    keys = rng.choices([*stored, "missing"], k=500)
    router = Router.load(proxy.config)
    clients = mget["connect"](router)
    assert mget["mget"](router, clients, keys) == [stored.get(key) for key in keys]
    for client in clients.values():
        client.close()
    printed = subprocess.check_output([sys.executable, mget["__file__"], proxy.config, "missing", next(iter(stored))])
    assert [line.split(b"\t")[1] for line in printed.splitlines()] == [b"(nil)", b"b'0'"]


def test_everything_that_redis_py_hands_back_is_read(servers, flavour):
    cluster = Cluster(servers, flavour, replicas=1, node_timeout=30_000)
    asked = cluster.masters[0]
    expected = {master.addr: ((master.slots[0], master.slots[-1]),) for master in cluster.masters}
    for protocol, decode in itertools.product([2, 3], [False, True]):
        options = {"protocol": protocol, "decode_responses": decode}
        with asked.client(**options) as plain, cluster.client(**options) as clustered:
            replies = [plain.execute_command("CLUSTER", form) for form in ("SLOTS", "SHARDS", "NODES")]
            replies += [plain.cluster(form) for form in ("SLOTS", "SHARDS", "NODES")]
            replies += [clustered.cluster_slots(), clustered.cluster_shards(), clustered.cluster_nodes()]
            for reply in replies:
                router = Router.from_reply(reply)
                assert {node.addr: node.slots for node in router.nodes} == expected, (options, reply)

            parsed = plain.command()
            plain.response_callbacks.clear()
            for reply in parsed, plain.execute_command("COMMAND"):
                assert CommandTable(reply).keys(["ZUNIONSTORE", "to", 2, "a", "b"]) == [1, 3, 4]

    with asked.client() as client:
        for args, kind in (["GET", "foo"], "moved"), (["MGET", "bar", "b"], "crossslot"):
            with pytest.raises(redis.ResponseError) as raised:
                client.execute_command(*args)
            assert parse_redirect(raised.value).kind == kind


def test_the_client_loses_no_write_while_a_slot_migrates(servers, flavour):
    cluster = Cluster(servers, flavour, node_timeout=30_000)
    source, target, moving = cluster.masters[0], cluster.add(), slot("bar")
    written = {}
    with closing(Client(source.addr)) as client:

        def write_and_check(stage):
            fresh = [f"{tag}:{stage}:{number}" for tag in ("{bar}", "") for number in range(10)]
            for key in [*written, *fresh]:
                assert client.call("SET", key, f"{key} {stage}") == "OK"
                written[key] = f"{key} {stage}".encode()
            assert {key: client.call("GET", key) for key in written} == written

        def migrate(count):
            keys = source.call("CLUSTER", "GETKEYSINSLOT", moving, count)
            source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 10_000, "KEYS", *keys)

        write_and_check("before")
        target.call("CLUSTER", "SETSLOT", moving, "IMPORTING", source.id)
        source.call("CLUSTER", "SETSLOT", moving, "MIGRATING", target.id)
        migrate(5)
        write_and_check("half")
        assert client.router.owner(moving).addr == source.addr
        migrate(100)
        for node in target, source:
            node.call("CLUSTER", "SETSLOT", moving, "NODE", target.id)
        write_and_check("after")
        assert target.call("DBSIZE") == 30
        assert client.call("MGET", *written) == list(written.values())
        assert client.call("DEL", *written) == len(written)


def test_the_client_loses_no_replicated_write_in_a_failover(servers):
    cluster = Cluster(servers, replicas=1, node_timeout=1000)
    doomed, heir = cluster.masters[0], cluster.replicas[0]
    keys = [f"user:{number}" for number in range(200)]
    with closing(Client(doomed.addr, patience=60)) as client:
        for key in keys[:100]:
            assert client.call("SET", key, key) == "OK"
        # Redis replicates after it acknowledges, so a write is safe from a crash only once the replica has it.
        wait_for(lambda: heir.call("DBSIZE") == doomed.call("DBSIZE"), "the replica to catch up")
        doomed.kill()
        for key in keys[100:]:
            assert client.call("SET", key, key) == "OK"
        assert client.call("MGET", *keys) == [key.encode() for key in keys]
        assert client.router.owner(0).addr == heir.addr
