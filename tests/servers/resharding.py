"""A real cluster with data in it, a client that keeps writing, and plans to carry out on it."""

import itertools
import json
import os
import re
import subprocess
import threading
from binascii import crc_hqx

import data
import redis
from clusters import SLOTS, Cluster
from processes import SHARDROUTE, wait_for


def slot_of(key):
    """For a key with no hash tag."""
    return crc_hqx(key, 0) % SLOTS


class Writer(threading.Thread):
    """redis-py's cluster client, counting and setting for as long as the `with` block lasts."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster, self.done, self.name = cluster, threading.Event(), os.urandom(4).hex()
        self.acknowledged, self.went_back = {}, []

    def run(self):
        client = self.cluster.client(socket_timeout=5)
        for n in itertools.takewhile(lambda _: not self.done.is_set(), itertools.count()):
            counter, key = f"counter:{self.name}:{n % 500}", f"written:{self.name}:{n}"
            try:
                count = client.incr(counter)
                if count <= self.acknowledged.get(counter, 0):
                    self.went_back.append(counter)
                self.acknowledged[counter] = count
                client.set(key, n)
                self.acknowledged[key] = n
            # redis-py raises AttributeError on an ASK to a master that it has not heard of.
            except (redis.RedisError, redis.exceptions.RedisClusterException, AttributeError):
                self.done.wait(0.01)

    def __enter__(self):
        self.start()
        wait_for(lambda: self.acknowledged, "the first write")
        return self

    def __exit__(self, failure, *_):
        self.done.set()
        self.join()
        if not failure:
            values = self.cluster.client().mget_nonatomic(list(self.acknowledged))
            rows = zip(self.acknowledged.items(), values, strict=True)
            # A counter may be ahead, by a write whose reply was lost.
            lost = [key for (key, least), value in rows if value is None or int(value) < least]
            assert (lost, self.went_back) == ([], [])


class Resharding(Cluster):
    """A cluster that holds `keys` strings of `size` bytes, and some keys of every type."""

    def __init__(self, servers, cli, flavour=None, *, keys=3000, size=100, node_timeout=20_000, **options):
        super().__init__(servers, flavour, node_timeout=node_timeout, **options)
        self.cli, self.file = cli, servers.folder / "plan.json"
        self.environment = {**os.environ, "REDISCLI_AUTH": self.password or ""}
        self.strings = {key: key.ljust(size, b".") for key in (b"key:%d" % n for n in range(keys))}
        for master in self.masters:
            pipeline = master.client().pipeline(transaction=False)
            for key in (key for key in self.strings if slot_of(key) in master.slots):
                pipeline.set(key, self.strings[key])
            pipeline.execute()
        client = self.client()
        data.write_every_type(client, 20)
        data.write_streams(lambda _: client, 5)
        self.expected = self.contents()

    def contents(self):
        """Every master's keys but the writer's. No key may be on two."""
        held = [data.contents(node.client()) for node in self.running if self.is_master(node)]
        keys = [key for part in held for key in part]
        assert len(keys) == len(set(keys))
        return {key: value for part in held for key, value in part.items() if not key.startswith((b"counter", b"writ"))}

    def line(self, node):
        return self.view(node)[node.id]

    def is_master(self, node):
        return "master" in self.line(node)[2]

    def owned(self, node):
        ranges = [item.split("-") for item in self.line(node)[8:] if item[0] != "["]
        return {slot for ends in ranges for slot in range(int(ends[0]), int(ends[-1]) + 1)}

    def marks(self):
        return [item for node in self.running for item in self.line(node)[8:] if item[0] == "["]

    def outsiders(self, count=1, *options):
        """New servers, which count as the cluster's although they have not joined."""
        self.nodes += self.start(count, *options)
        return self.nodes[-count:]

    def plan(self, *edits, leaving_out=None):
        first = next(node for node in self.running if self.owned(node))
        view = "\n".join(" ".join(line) for id, line in self.view(first).items() if id != leaving_out)
        self.file.write_text(self.cli("plan", "-", *edits, "--json", input=view).stdout)
        return json.loads(self.file.read_text())

    def plan_moves(self, *moves):
        """A stored plan of one batch. A move is a range of slots, a source and a target."""

        def side(owners):
            nodes = [{"addr": node.addr, "slots": [[slot, slot] for slot in sorted(slots)]} for node, slots in owners]
            return {"scheme": "redis-cluster", "nodes": nodes}

        owners = {node: self.owned(node) for node in self.masters}
        before = side(owners.items())
        for slots, source, target in moves:
            owners[source], owners[target] = owners[source] - set(slots), owners.get(target, set()) | set(slots)
        steps = [{"first": slots[0], "last": slots[-1], "from": old.addr, "to": new.addr} for slots, old, new in moves]
        self.file.write_text(
            json.dumps({"before": before, "after": side(owners.items()), "batches": [{"moves": steps}]})
        )

    def half_move(self, source, target):
        """Opens one of the source's first slots and moves one of its keys, as a killed run would. Gives the slot."""
        slot = next(slot for slot in source.slots if source.call("CLUSTER", "COUNTKEYSINSLOT", slot) > 1)
        [key] = source.client().execute_command("CLUSTER", "GETKEYSINSLOT", slot, 1)
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        source.call("MIGRATE", target.host, target.port, key, 0, 5000)
        return slot

    def migrate(self, *options, status=0):
        return self.cli("migrate", self.file, "--yes", *self.options, *options, status=status, env=self.environment)

    def refusal(self, *options):
        """What a refused run says, having changed nothing."""
        before = [self.line(node)[2:4] + self.line(node)[8:] + list(self.view(node)) for node in self.running]
        said = self.migrate(*options, status=2).stderr
        assert [self.line(node)[2:4] + self.line(node)[8:] + list(self.view(node)) for node in self.running] == before
        return said

    def launch(self, *options, until=None):
        """A run in the background, once it has passed its checks and `until` holds."""
        command = [*SHARDROUTE, "migrate", self.file, "--yes", *self.options, *options]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=self.environment
        )
        said = ""
        while "This will" not in said:
            said += (line := process.stderr.readline())
            assert line, said
        wait_for(lambda: not until or until() or process.poll() is not None, "the migration to get under way")
        return process

    def verify(self, heirs=None):
        """The plan's layout, all the data, and the server's own check. `heirs` maps masters to their successors."""
        by_addr = {node.addr: (heirs or {}).get(node, node) for node in self.nodes}
        for planned in json.loads(self.file.read_text())["after"]["nodes"]:
            if slots := {slot for first, last in planned.get("slots") or [] for slot in range(first, last + 1)}:
                assert self.owned(by_addr[re.sub(r"[][]", "", planned["addr"])]) == slots
        wait_for(lambda: all("loading:0" in node.call("INFO", "persistence") for node in self.running), "replicas")
        assert self.marks() == []
        found = self.contents()
        differences = {key: (self.expected.get(key), found.get(key)) for key in found.keys() | self.expected.keys()}
        differences = {key: pair for key, pair in differences.items() if pair[0] != pair[1]}
        assert not differences, f"{len(differences)} keys differ; expected and found: {str(differences)[:2000]}"
        check = [self.flavour.program("cli"), *self.options, "--cluster", "check", self.running[0].addr]
        environment = self.environment if self.password else None
        done = subprocess.run(check, capture_output=True, text=True, env=environment, check=False)
        assert done.returncode == 0, done.stdout + done.stderr


def meet_a_running_job(cluster, start):
    """`start` has slots 0-499 migrated atomically from a source to a target. The cluster must be slow to copy keys."""
    source, target, other = cluster.masters
    cluster.plan_moves((range(1000), source, other))
    start(source, target)
    checked = cluster.cli("check", cluster.url, "--skip", "no_replica", "--json", status=1)
    [finding] = json.loads(checked.stdout)["findings"]
    assert (finding["nodes"], finding["slots"]) == ([source.addr, target.addr], [[0, 499]])
    assert "an atomic migration of slots 0-499" in cluster.migrate(status=2).stderr
    cluster.plan_moves((range(510), source, target))
    assert "classic" not in cluster.migrate().stderr
    cluster.verify()


def add_drain_and_rebalance(cluster, *options):
    """With replicas, and a client writing throughout."""
    new, its_replica = cluster.outsiders(2)
    with Writer(cluster):
        cluster.plan("--add", f"{new.addr},replica={its_replica.addr}")
        report = json.loads(cluster.migrate("--json", *options).stdout)
        assert (report["finished"], report["slots"]) == (True, 4096)
        assert report["keys"] > len(cluster.strings) / 5
        assert {cluster.view(master)[its_replica.id][3] for master in cluster.masters} == {new.id}
    cluster.verify()

    with Writer(cluster):
        cluster.plan("--remove", cluster.masters[0].addr)
        cluster.migrate(*options)
    cluster.verify()
    assert cluster.owned(cluster.masters[0]) == set()
    assert json.loads(cluster.migrate("--json").stdout)["slots"] == 0

    load, hot = cluster.file.with_name("load.csv"), cluster.owned(new)
    rows = (f"{key.decode()},{2 if slot_of(key) in hot else 1}\n" for key in cluster.strings)
    load.write_text("key,requests\n" + "".join(rows))
    with Writer(cluster):
        # The drained master may still be one, and turn into a replica at any moment.
        plan = cluster.plan("--load", load, "--by", "requests", leaving_out=cluster.masters[0].id)
        assert plan["summary"]["slots"] > 0
        cluster.migrate(*options)
    cluster.verify()


def kill_at_random(cluster, kills, rng, *options):
    """Each kill comes while there is work left, which the bandwidth sees to."""
    [new] = cluster.outsiders()
    cluster.plan("--add", new.addr)
    rate = sum(map(len, cluster.strings.values())) // 4 // (kills // 2 + 1)
    with Writer(cluster):
        for kill in range(kills):
            # The first kills fall in the join.
            process = cluster.launch(
                "--bandwidth", f"{rate}B/s", *options, until=lambda k=kill: k < 2 or cluster.owned(new)
            )
            threading.Event().wait(rng.uniform(0, 0.25))
            assert process.poll() is None, process.communicate()
            process.kill()
            process.communicate()
        cluster.migrate(*options)
    cluster.verify()


def lose_a_master(cluster, end, how, *options):
    """Kills the source or the target mid-run, or fails it over. The cluster needs replicas and a short node timeout."""
    source, target = cluster.masters[:2]
    victim = {"source": source, "target": target}[end]
    heir = next(replica for replica in cluster.replicas if replica.master is victim)
    cluster.plan_moves((range(1000), source, target))
    process = cluster.launch("--bandwidth", "30kB/s", *options, until=lambda: 0 in cluster.owned(target))
    if how == "kill":
        # Replication is asynchronous, so Redis itself would lose a write that the victim had not passed on.
        with victim.client(single_connection_client=True) as client:
            client.execute_command("CLIENT", "PAUSE", 10_000, "WRITE")
            offset = client.info("replication")["master_repl_offset"]
            wait_for(lambda: heir.client().info("replication")["master_repl_offset"] >= offset, "the replica")
        victim.kill()
    else:
        heir.call("CLUSTER", "FAILOVER")
    said = process.communicate(timeout=120)[1]
    # A Redis target imports from whichever master has the slots, so a batch can outlast its source's failover.
    if (process.returncode, how) != (0, "failover"):
        assert (process.returncode, victim.addr in said) == (3, True), said
    wait_for(lambda: cluster.is_master(heir) and cluster.is_up(heir), "the failover")
    # Valkey deletes a slot that it was taking if the source's heartbeat came before we could end the source's claim.
    deleted = [int(slot) for slot in re.findall(r"I have keys for slot (\d+)", (heir.folder / "log").read_text())]
    if deleted:
        [slot] = deleted
        assert f"Assigning slot {slot} to node {victim.id}" in (source.folder / "log").read_text()
        cluster.expected = {key: value for key, value in cluster.expected.items() if slot_of(key) != slot}
    up = [node for node in cluster.running if not deleted or node not in (source, *cluster.replicas)]
    wait_for(lambda: all(map(cluster.is_up, up)), "the failover")
    assert f"{heir.addr} is now the master in place of {victim.addr}" in cluster.migrate(*options).stderr
    cluster.verify({victim: heir})
