"""`analyze`, `diff`, `plan` and `capacity` on the dumps that real servers write."""

import gzip
import json
import subprocess
import time

import pytest
from clusters import Cluster
from datasets import Writer, types_of, write_mix, write_oddities, write_strings
from processes import wait_for

ONE_NODE = '{"scheme": "modulo", "nodes": ["a:1"]}'


def save(server):
    server.call("SAVE")
    return server.folder / "dump.rdb"


def analyze(cli, *dumps, topology=ONE_NODE, status=0):
    done = cli("analyze", "-", *(f"--load={dump}" for dump in dumps), "--json", input=topology, status=status)
    return done.stderr if status == 2 else json.loads(done.stdout)


def data_memory(server, write):
    """What some data adds to `used_memory`, once the writer's buffers are gone."""

    def used():
        return server.client().info("memory")["used_memory"]

    # Valkey keeps this reply once it has been asked for it.
    server.client().command()
    before = used()
    with server.client() as client:
        write(client)
    server.call("SCRIPT", "FLUSH", "SYNC")
    return used() - before


@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-lfu"])
def test_every_key_of_every_type_is_found(servers, flavour, cli, rng, tmp_path, policy):
    (server,) = servers.redis(1, "--maxmemory-policy", policy, flavour=flavour)
    client = server.client()
    write_mix(client, rng, 1500)
    write_oddities(client, rng)
    dump = save(server)
    found = analyze(cli, dump)
    assert {each["type"]: each["keys"] for each in found["types"]} == types_of(client)
    expiring = client.info("keyspace")["db0"]["expires"]
    lasting = client.dbsize() - expiring
    assert {each["ttl"]: each["keys"] for each in found["ttls"]} == {"longer": expiring, "never": lasting}
    assert any("estimates" in note for note in found["notes"])

    listed = cli("diff", "-", "--replace", "a:1=b:1", "--load", dump, "--list", "--hex", input=ONE_NODE).stdout
    assert {bytes.fromhex(line.split("\t")[0]) for line in listed.splitlines()} == set(client.scan_iter(count=1000))
    packed = tmp_path / "dump.rdb.gz"
    packed.write_bytes(gzip.compress(dump.read_bytes(), 1))
    assert analyze(cli, packed) == found


def collections(write_one, count):
    def write(client, rng):
        writer = Writer(client, rng)
        for n in range(count):
            write_one(writer, f"thing:{n}")
        writer.flush()

    return write


SHAPES = {
    "mix": lambda client, rng: write_mix(client, rng, 8000),
    "small strings": lambda client, _: write_strings(client, 50_000),
    "counters": lambda client, _: write_strings(client, 50_000, value="n + 20000"),
    "sessions": lambda client, _: write_strings(
        client, 30_000, "'session:' .. redis.sha1hex(n)", "string.rep('x', n % 400)", ", 'EX', 9999"
    ),
    "pages": lambda client, _: write_strings(client, 2000, value="string.rep('ab', n * 3)"),
    "small hashes": collections(lambda write, key: write.hash(key, 6), 8000),
    "large hashes": collections(lambda write, key: write.hash(key, write.rng.randint(600, 2400)), 30),
    "large sets": collections(lambda write, key: write("SADD", key, *write.members(write.rng.randint(600, 2400))), 40),
    "large zsets": collections(lambda write, key: write.zset(key, write.rng.randint(600, 2400)), 20),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_estimated_memory_is_within_a_quarter(servers, flavour, cli, rng, shape):
    (server,) = servers.redis(1, "--latency-tracking", "no", "--slowlog-log-slower-than", -1, flavour=flavour)
    used = data_memory(server, lambda client: SHAPES[shape](client, rng))
    ratio = analyze(cli, save(server))["bytes"] / used
    print(f"{flavour.name}, {shape}: {ratio - 1:+.1%}")
    assert 0.75 < ratio < 1.25


def test_a_clusters_dumps_give_each_masters_keys_and_share(servers, flavour, cli, rng):
    options = ["--latency-tracking", "no", "--slowlog-log-slower-than", -1]
    cluster = Cluster(servers, flavour, node_timeout=30_000, options=options)
    used = []
    for master, count in zip(cluster.masters, [9000, 3000, 4000], strict=True):
        tags = [tag for tag in range(300) if master.call("CLUSTER", "KEYSLOT", tag) in master.slots]

        def write(client, count=count, tags=tags):
            write_mix(client, rng, count, name=lambda kind, n: f"{kind}:{{{tags[n % len(tags)]}}}:{n}")

        used.append(data_memory(master, write))
    dumps = [save(master) for master in cluster.masters]
    nodes = cluster.masters[0].call("CLUSTER", "NODES")
    found = analyze(cli, *dumps, topology=nodes)
    by_addr = {node["addr"]: node for node in found["nodes"]}
    for master, memory in zip(cluster.masters, used, strict=True):
        assert by_addr[master.addr]["keys"] == master.client().dbsize()
        error = by_addr[master.addr]["bytes"] / found["bytes"] - memory / sum(used)
        print(f"{flavour.name}, share: {error:+.2%} of all, {error * sum(used) / memory:+.2%} of its own")
        assert abs(error) < 0.02

    loads = [f"--load={dump}" for dump in dumps]
    plan = json.loads(cli("plan", "-", *loads, "--json", input=nodes).stdout)
    assert plan["balance"]["before"] > 1.3 > 1.03 > plan["balance"]["after"]
    sized = json.loads(cli("capacity", "-", *loads, "--qps", 1, "--json", input=nodes).stdout)
    told = json.loads(cli("capacity", "--data", found["bytes"], "--shards", 3, "--qps", 1, "--json").stdout)
    assert (sized["shard_memory_bytes"], sized["today"]) == (told["shard_memory_bytes"], told["today"])
    assert analyze(cli, *dumps[:2], topology=nodes, status=1)["uncovered"] == [cluster.masters[2].addr]
    assert "only some nodes" in cli("capacity", "-", *loads[:2], "--qps", 1, input=nodes, status=2).stderr


def test_a_master_and_its_replica_are_not_counted_twice(servers, cli):
    master, replica = servers.redis(2, "--repl-diskless-sync-delay", 0)
    master.call("SET", "only", 1)
    replica.call("REPLICAOF", master.host, master.port)
    wait_for(lambda: replica.client().dbsize(), "the replica to sync")
    wait_for(lambda: not master.client().info("persistence")["rdb_bgsave_in_progress"], "the master's fork to end")
    assert "same replication ID" in analyze(cli, save(master), save(replica), status=2)


def test_two_backups_of_one_server_are_not_counted_twice(servers, cli, tmp_path):
    (server,) = servers.redis(1)
    write_strings(server.client(), 1000)
    earlier = save(server).rename(tmp_path / "earlier.rdb")
    write_strings(server.client(), 1100)
    assert "many of the same keys" in analyze(cli, earlier, save(server), status=2)


def test_keys_count_as_they_stood_when_the_dump_was_made(servers, flavour, cli):
    (server,) = servers.redis(1, "--enable-debug-command", "yes", "--rdbchecksum", "no", flavour=flavour)
    server.call("DEBUG", "SET-ACTIVE-EXPIRE", 0)
    server.call("SET", "gone", 1, "PX", 1)
    server.call("SET", "soon", 1, "EX", 30)
    server.client(db=5).set("soon", 1)
    # A dump has its time in whole seconds.
    time.sleep(1.05)
    found = analyze(cli, save(server))
    assert [(each["ttl"], each["keys"]) for each in found["ttls"]] == [("minute", 1), ("never", 1)]
    assert found["keys"] == 2
    assert all(words in " ".join(found["notes"]) for words in ["expired before the dump: 1", "database", "checksum"])


def test_a_dump_can_be_piped_from_the_server(servers, flavour, cli, tmp_path):
    (server,) = servers.redis(1, "--repl-diskless-sync-delay", 0, flavour=flavour)
    write_strings(server.client(), 500)
    command = [flavour.program("cli"), "-h", server.host, "-p", str(server.port), "--rdb", "-"]
    (tmp_path / "one.json").write_text(ONE_NODE)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as fetch:
        found = cli("analyze", tmp_path / "one.json", "--load", "-", "--json", stdin=fetch.stdout)
    assert json.loads(found.stdout)["keys"] == 500


def test_the_base_of_an_append_only_file_says_what_it_lacks(servers, flavour, cli):
    (server,) = servers.redis(1, flavour=flavour)
    write_strings(server.client(), 50)
    server.call("CONFIG", "SET", "appendonly", "yes")
    found = analyze(cli, *wait_for(lambda: list(server.folder.glob("appendonlydir/*.base.rdb")), "the base file"))
    assert (found["keys"], "later writes" in found["notes"][0]) == (50, True)
