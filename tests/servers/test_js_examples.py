"""The JavaScript examples, and the replies of Node's Redis clients, against real servers."""

import json
import subprocess

from clusters import Cluster
from processes import ROOT, wait_for


def run(node, script, *arguments):
    command = [node, ROOT / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def key_on(master):
    return next(key for key in map(str, range(1000)) if master.call("CLUSTER", "KEYSLOT", key) in master.slots)


def test_mget_reads_what_twemproxy_wrote_in_the_callers_order(node, servers, rng):
    backends = servers.redis(4)
    proxy = servers.nutcracker(["redis: true", "hash: md5", "servers:", *(f"- {b.addr}:1" for b in backends)])
    stored = {f"ключ:{rng.randrange(10**9)}": f"value {n}" for n in range(300)}
    proxy.client().mset(stored)
    keys = [*rng.choices(list(stored), k=400), "absent"]
    rng.shuffle(keys)
    assert run(node, "examples/mget.js", proxy.config, *keys) == [stored.get(key) for key in keys]


def test_every_reply_of_ioredis_and_node_redis_gives_the_real_layout(node, servers, flavour):
    cluster = Cluster(servers, flavour, replicas=1, node_timeout=60_000)
    asked, other, _ = cluster.masters
    expected = {
        r.master.addr: {"slots": [[r.master.slots[0], r.master.slots[-1]]], "replicas": [r.addr]}
        for r in cluster.replicas
    }
    wait_for(lambda: all(len(entry) == 4 for entry in asked.call("CLUSTER", "SLOTS")), "the replicas to be listed")
    key = key_on(other)
    found = run(node, "js/test/servers/replies.js", asked.port, key)

    assert found["layouts"] == dict.fromkeys(found["layouts"], expected)
    assert (len(found["layouts"]), found["merged"]) == (28, sorted(expected))
    moved = ("moved", asked.call("CLUSTER", "KEYSLOT", key), other.addr, [3, 4])
    assert [(r["kind"], r["slot"], r["addr"], r["evalKeys"]) for r in found["redirects"].values()] == [moved] * 8


def test_the_client_splits_merges_and_broadcasts(node, servers):
    cluster = Cluster(servers, node_timeout=60_000)

    def call(*args):
        return run(node, "examples/cluster-client.js", cluster.masters[0].addr, *args)

    assert call("MSET", "a", 1, "b", 2, "c", 3) == "OK"
    assert cluster.client().mget_nonatomic("a", "b", "c") == [b"1", b"2", b"3"]
    assert call("MGET", "c", "absent", "a", "b") == ["3", None, "1", "2"]
    assert (call("DBSIZE"), call("DEL", "a", "b", "absent"), call("KEYS", "*")) == (3, 2, ["c"])


class Writer:
    """The example client, writing keys with each of these hash tags all the while."""

    def __init__(self, node, seed, tags, folder):
        self.log = folder / "acknowledged"
        with self.log.open("w") as log:
            command = [node, ROOT / "js/test/servers/writer.js", seed.addr, *tags]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def makes_progress(self, tag):
        def count():
            assert self.process.poll() is None
            return self.log.read_text().count(f"{{{tag}}}")

        goal = count() + 20
        wait_for(lambda: count() >= goal, f"writes to {tag}", 60)

    def finish(self, cluster):
        """Checks that every acknowledged write is there, and gives the count of each kind of redirect."""
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0
        *writes, redirects = map(json.loads, self.log.read_text().splitlines())
        written = {key: str(value).encode() for write in writes for key, value in write.items()}
        assert cluster.client().mget_nonatomic(list(written)) == list(written.values())
        return redirects


def test_the_client_loses_no_write_while_a_slot_migrates(node, servers, flavour, tmp_path):
    cluster = Cluster(servers, flavour, node_timeout=60_000)
    source, target, third = cluster.masters
    tag = key_on(source)
    slot = source.call("CLUSTER", "KEYSLOT", tag)
    with Writer(node, third, [tag, key_on(target)], tmp_path) as writer:
        writer.makes_progress(tag)
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        writer.makes_progress(tag)
        while keys := source.call("CLUSTER", "GETKEYSINSLOT", slot, 10):
            source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 10_000, "KEYS", *keys)
        for master in target, source, third:
            master.call("CLUSTER", "SETSLOT", slot, "NODE", target.id)
        writer.makes_progress(tag)
        redirects = writer.finish(cluster)
    assert redirects["ask"] >= 15
    assert 1 <= redirects["moved"] <= 5


def test_the_client_loses_no_write_in_a_failover(node, servers, tmp_path):
    cluster = Cluster(servers, replicas=1)
    replica = cluster.replicas[0]
    master, tag = replica.master, key_on(replica.master)
    with Writer(node, master, [tag, key_on(cluster.masters[1])], tmp_path) as writer:
        writer.makes_progress(tag)
        replica.call("CLUSTER", "FAILOVER")
        wait_for(lambda: master.call("ROLE")[0] == "slave", "the planned failover")
        writer.makes_progress(tag)
        cluster.settle()

        # Now a crash of the new master. Redis itself loses what it has not replicated, so let that drain first.
        wait_for(lambda: "master_link_status:up" in master.call("INFO", "replication"), "the old master to follow")
        replica.call("CLIENT", "PAUSE", 60_000, "WRITE")

        def offset(server):
            return server.client().info("replication")["master_repl_offset"]

        wait_for(lambda: offset(master) == offset(replica), "the last writes to be replicated")
        replica.kill()
        writer.makes_progress(tag)
        cluster.settle()
        assert writer.finish(cluster)["moved"] >= 1
    assert master.call("ROLE")[0] == "master"


def test_results_equal_those_of_the_command_line(node, cli, tmp_path):
    nodes = ROOT / "tests/samples/cluster/healthy-redis7.nodes.txt"
    load = tmp_path / "load.csv"
    load.write_text("key,bytes,requests\n" + "".join(f"{{t{n % 90}}}:{n},{n * 7},{900 // n}\n" for n in range(1, 900)))
    topology, rows, added = nodes.read_text(), load.read_text(), {"add": ["d:1"]}
    traffic = {"qps": 10_000, "readsPerRequest": 10, "hitRate": "99%", "dbCapacity": 90_000, "maxMoved": "50%"}
    flags = "--qps 10000 --reads-per-request 10 --hit-rate 99% --db-capacity 90000 --max-moved 50%"
    for name, arguments, words in [
        ("diff", [topology, added | traffic], [nodes, "--add", "d:1", *flags.split()]),
        ("diff", [topology, added | {"load": rows}], [nodes, "--add", "d:1", "--load", load]),
        ("plan", [topology, {"load": rows, "by": "bytes"}], [nodes, "--load", load, "--by", "bytes"]),
        ("analyze", [topology, rows], [nodes, "--load", load]),
        ("capacity", [{"data": "40GB", "qps": 120_000}], ["--data", "40GB", "--qps", 120_000]),
    ]:
        ours = run(node, "js/test/servers/call.js", name, json.dumps(arguments))
        # Advice names an option as its reader would write it.
        assert ours == json.loads(cli(name, *words, "--json").stdout.replace("`--by ", "`by=")), name
