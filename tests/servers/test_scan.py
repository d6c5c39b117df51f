"""`--scan` and `identify --scan`, on clusters and on pools of Redis and of memcached."""

import contextlib
import json
import os
import socket

import pytest
from clusters import Cluster
from datasets import types_of, write_mix
from processes import wait_for
from pymemcache import HashClient


def save(tmp_path, **topology):
    path = tmp_path / "topology.json"
    path.write_text(json.dumps(topology))
    return path


def fill_memcached(pool, keys, **options):
    """Through pymemcache. Gives each server's statistics afterwards."""
    with contextlib.closing(HashClient([(server.host, server.port) for server in pool], **options)) as client:
        client.set_many(dict.fromkeys(keys, "x" * 100), expire=500, noreply=False)
        return [each.stats() for each in client.clients.values()]


def calls(server):
    stats = server.client().info("commandstats")
    return {name.removeprefix("cmdstat_").split("|")[0] for name in stats}


def test_a_cluster_is_read_from_its_replicas(servers, flavour, cli, rng):
    cluster = Cluster(servers, flavour, masters=2, replicas=1, password="s3cret", node_timeout=30_000)
    for master, tag in zip(cluster.masters, ["bar", "foo"], strict=True):
        write_mix(master.client(), rng, 400, 200, name=lambda kind, n, tag=tag: f"{{{tag}}}:{kind}:{n}")
    wait_for(lambda: all(r.client().dbsize() == r.master.client().dbsize() for r in cluster.replicas), "the replicas")
    for node in cluster.nodes:
        node.call("CONFIG", "RESETSTAT")
    found = json.loads(cli("analyze", cluster.url, "--scan", "--json").stdout)

    assert not any({"scan", "memory"} & calls(master) for master in cluster.masters)
    assert "replica: 2 of 2" in found["notes"][0]
    for replica in cluster.replicas:
        client = replica.client(single_connection_client=True)
        client.readonly()
        sizes = [client.memory_usage(key) for key in client.scan_iter(count=1000)]
        [node] = [node for node in found["nodes"] if node["addr"] == replica.master.addr]
        assert (node["keys"], node["bytes"]) == (len(sizes), sum(sizes))
    one, other = (types_of(master.client()) for master in cluster.masters)
    assert {each["type"]: each["keys"] for each in found["types"]} == one + other

    cluster.replicas[0].kill()
    again = json.loads(cli("analyze", cluster.url, "--scan", "--json").stdout)
    assert (again["keys"], "replica: 1 of 2" in again["notes"][0]) == (found["keys"], True)


def test_a_saved_topology_that_lacks_a_master_is_refused(servers, cli, tmp_path):
    cluster = Cluster(servers, masters=2, node_timeout=30_000)
    stale = save(tmp_path, scheme="redis-cluster", nodes=[{"addr": cluster.masters[0].addr, "slots": [[0, 16383]]}])
    assert "own 8192 of the cluster's 16384" in cli("analyze", stale, "--scan", status=2).stderr


def test_a_master_that_is_now_a_replica_is_refused_even_if_info_is_forbidden(servers, cli, tmp_path):
    cluster = Cluster(servers, masters=2, replicas=1, node_timeout=30_000)
    cluster.client().mset_nonatomic({"bar": 1, "foo": 1})
    [replica] = [each for each in cluster.replicas if each.master.addr == cluster.masters[1].addr]
    wait_for(replica.client().dbsize, "the replica")
    replica.call("ACL", "SETUSER", "default", "-info")
    cluster.masters[0].call("ACL", "SETUSER", "default", "-info")
    nodes = [{"addr": cluster.masters[0].addr, "slots": [[0, 8191]]}, {"addr": replica.addr, "slots": [[8192, 16383]]}]
    stale = save(tmp_path, scheme="redis-cluster", nodes=nodes)
    assert "redirects every key" in cli("analyze", stale, "--scan", status=2).stderr


def test_keys_in_other_databases_are_pointed_out(servers, cli, tmp_path):
    (server,) = servers.redis(1)
    server.client(db=2).mset({"a": 1, "b": 1})
    pool = save(tmp_path, scheme="twemproxy", redis=True, nodes=[server.addr])
    assert "other databases have keys" in cli("analyze", pool, "--scan", status=2).stderr
    server.client().set("c", 1)
    assert "other databases: 2." in cli("capacity", pool, "--scan", "--qps", 1).stdout


def test_a_pool_behind_twemproxy_is_read_gently(servers, cli):
    *pool, replica = servers.redis(4, "--repl-diskless-sync-delay", 0)
    proxy = servers.nutcracker(["redis: true", "redis_db: 3", "servers:", *(f"- {each.addr}:1" for each in pool)])
    proxy.client().mset({f"acme:cart:{n * 7919}": "x" * 200 for n in range(600)})
    proxy.client().set("other:1", 1, ex=100)
    replica.call("REPLICAOF", pool[0].host, pool[0].port)
    wait_for(lambda: "state=online" in pool[0].call("INFO", "replication"), "the replica to sync")
    pool[1].call("CONFIG", "RESETSTAT")

    found = json.loads(cli("analyze", proxy.config, "--scan", "--json").stdout)
    assert [node["keys"] for node in found["nodes"]] == [server.client(db=3).dbsize() for server in pool]
    assert [(each["prefix"], each["keys"]) for each in found["prefixes"]] == [("acme:cart:*", 600), ("other:*", 1)]
    assert [each["ttl"] for each in found["ttls"]] == ["hour", "never"]
    assert found["notes"] == ["Shards that were read from a replica: 1 of 3."]
    assert calls(pool[1]) <= {"config", "dbsize", "select", "info", "scan", "memory", "type", "pttl"}
    assert json.loads(cli("diff", proxy.config, "--add", "new:1", "--scan", "--json").stdout)["keys"] == 601

    next(each for each in pool[1:] if not each.client(db=3).exists("other:1")).client(db=3).set("other:1", 1)
    assert "does not own them: 1 " in cli("analyze", proxy.config, "--scan").stdout


def test_memcached_is_listed_whole_whatever_password_is_meant_for_redis(servers, cli, tmp_path):
    pool = servers.memcached(2)
    stats = fill_memcached(pool, [f"page:{n}%" for n in range(5000)])
    environment = os.environ | {"REDISCLI_AUTH": "s3cret"}
    document = save(tmp_path, scheme="pymemcache", nodes=[server.addr for server in pool])
    found = json.loads(cli("analyze", document, "--scan", "--json", env=environment).stdout)
    assert [(n["keys"], n["bytes"]) for n in found["nodes"]] == [(s[b"curr_items"], s[b"bytes"]) for s in stats]
    assert (found["keys"], found["notes"], [each["ttl"] for each in found["ttls"]]) == (5000, [], ["hour"])
    assert "memcached" in cli("analyze", document, "--traffic", 1, status=2).stderr


def test_a_server_that_is_down_or_will_not_list_gives_no_answer(servers, cli, tmp_path):
    (open_server,) = servers.memcached(1)
    closed = servers.start(lambda port, _: [*open_server.command[:-1], port, "-X"]).ready()
    document = save(tmp_path, scheme="modulo", nodes=[open_server.addr, closed.addr])
    refused = cli("analyze", document, "--scan", status=2)
    assert (refused.stdout, closed.addr in refused.stderr, "-X" in refused.stderr) == ("", True, True)
    closed.kill()
    assert "cannot connect" in cli("analyze", document, "--scan", status=2).stderr


@pytest.mark.parametrize(("distribution", "weights"), [("ketama", [1, 2, 1]), ("modula", [3, 2, 5])])
def test_the_weights_behind_a_real_proxy_are_inferred(servers, cli, tmp_path, distribution, weights):
    pool = servers.redis(3)
    listed = [f"- {server.addr}:{weight}" for server, weight in zip(pool, weights, strict=True)]
    proxy = servers.nutcracker(["redis: true", "hash: murmur", f"distribution: {distribution}", "servers:", *listed])
    proxy.client().mset({f"user:{n}": n for n in range(6000)})
    out = tmp_path / "found.json"
    cli("identify", "--scan", *(server.url for server in pool), "--out", out)
    assert json.loads(cli("diff", proxy.config, out, "--json").stdout)["moved"] == 0
    assert json.loads(out.read_text())["redis"] is True
    assert json.loads(cli("analyze", out, "--scan", "--json").stdout)["notes"] == []
    assert "not a topology document" in cli("identify", out, "--scan", "--out", proxy.config, status=2).stderr


def test_a_prefix_that_a_real_client_does_not_hash_is_inferred(servers, cli, tmp_path):
    pool = servers.memcached(3)
    fill_memcached(pool, [f"user:{n}" for n in range(1000)], key_prefix=b"shop:")
    out = tmp_path / "found.json"
    assert (
        '"shop:" is stored, but not hashed' in cli("identify", "--scan", *(s.addr for s in pool), "--out", out).stdout
    )
    assert json.loads(cli("analyze", out, "--scan", "--json").stdout)["notes"] == []
    for line in cli("route", out, "user:7", "shop:user:7").stdout.splitlines():
        host, port = line.split("\t")[1].split(":")
        with socket.create_connection((host, int(port))) as owner:
            owner.sendall(b"get shop:user:7\r\n")
            assert owner.recv(5) == b"VALUE"


def test_each_server_to_identify_may_have_its_own_password(servers, cli, tmp_path):
    pool = servers.redis(2)
    proxy = servers.nutcracker(["redis: true", "servers:", *(f"- {server.addr}:1" for server in pool)])
    proxy.client().mset({f"{n * 7919}:user": n for n in range(500)})
    for number, server in enumerate(pool):
        server.call("CONFIG", "SET", "requirepass", f"s3cret{number}")
    urls = [f"redis://:s3cret{number}@{server.addr}" for number, server in enumerate(pool)]
    out = tmp_path / "found.json"
    done = cli("identify", "--scan", *urls, "--out", out, "--json")
    assert "s3cret" not in done.stdout + done.stderr + out.read_text()
    assert json.loads(cli("diff", proxy.config, out, "--json").stdout)["moved"] == 0
    for mistyped in [urls[1].replace("//", "/"), f"x{urls[1]}", f"{urls[1]},name=b", urls[1].replace("t1@", "t2@")]:
        assert "s3cret" not in cli("identify", "--scan", urls[0], mistyped, status=2).stderr
    assert "different databases" in cli("identify", "--scan", urls[0], f"{urls[1]}/2", status=2).stderr
    assert "given twice" in cli("identify", "--scan", *urls, urls[0], status=2).stderr


def test_keys_that_follow_no_scheme_write_no_file(servers, cli, tmp_path, rng):
    pool = servers.redis(3)
    for server, count in zip(pool, [2000, 200, 100], strict=True):
        server.client().mset({f"app:{rng.random()}": 1 for _ in range(count)})
    out = tmp_path / "found.json"
    assert "Nothing fits" in cli("identify", "--scan", *(s.addr for s in pool), "--out", out, status=1).stdout
    assert not out.exists()


def test_a_cluster_is_asked_for_its_own_table(servers, cli, tmp_path):
    cluster = Cluster(servers, node_timeout=30_000)
    cluster.client().mset_nonatomic({f"user:{n}": n for n in range(100)})
    out = tmp_path / "found.json"
    assert "100% of 100" in cli("identify", "--scan", cluster.masters[0].addr, "--out", out).stdout
    assert json.loads(cli("diff", cluster.url, out, "--json").stdout)["moved"] == 0
