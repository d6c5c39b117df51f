"""A real cluster with data in it, a client that keeps writing, and plans to carry out on it."""

import contextlib
import functools
import itertools
import json
import os
import re
import subprocess
import threading
import time
from binascii import crc_hqx

import data
import history
import pytest
import redis
from clusters import SLOTS, Cluster
from processes import FLAVOURS, SHARDROUTE, wait_for
from runs import Run, catch_up, info, is_linked

REDIS7, REDIS8, VALKEY9 = FLAVOURS
# Each server with each protocol that it has: a flavour, and the options that choose the protocol.
HAND_OVER = [pytest.param(flavour, ["--classic"], id=f"{flavour.name}-hand-over") for flavour in FLAVOURS]
ATOMIC = [pytest.param(flavour, [], id=f"{flavour.name}-atomic") for flavour in (REDIS8, VALKEY9)]
by_hand_over = pytest.mark.parametrize(("make_of", "protocol"), HAND_OVER)
by_atomic_jobs = pytest.mark.parametrize(("make_of", "protocol"), ATOMIC)
by_each_protocol = pytest.mark.parametrize(("make_of", "protocol"), HAND_OVER + ATOMIC)


def slot_of(key):
    tag = re.match(rb"[^{]*{([^}]+)}", key)
    return crc_hqx(tag[1] if tag else key, 0) % SLOTS


@functools.cache
def tags():
    """A hash tag for each slot."""
    return {crc_hqx(b"%d" % n, 0) % SLOTS: b"{%d}" % n for n in range(110_000)}


def ranges_of(slots):
    runs = itertools.groupby(enumerate(sorted(slots)), lambda pair: pair[1] - pair[0])
    return [[run[0][1], run[-1][1]] for run in (list(run) for _, run in runs)]


class Writer(threading.Thread):
    """redis-py's cluster client, counting and setting for as long as the `with` block lasts. It must meet no error."""

    def __init__(self, cluster):
        super().__init__(daemon=True)
        self.cluster, self.done, self.name = cluster, threading.Event(), os.urandom(4).hex()
        self.acknowledged, self.rounds, self.error = {}, 0, None

    def run(self):
        try:
            client = self.cluster.client(socket_timeout=10)
            while not self.done.wait(0.001):
                counter, key = (f"client:{self.name}:{name}" for name in (self.rounds % 500, f"once:{self.rounds}"))
                count = self.acknowledged.get(counter, 0) + 1
                assert client.incr(counter) == count, f"{counter} did not reach {count}"
                client.set(key, self.rounds)
                self.acknowledged |= {counter: count, key: self.rounds}
                self.rounds += 1
        except Exception as error:
            self.error = error

    def wait_for_rounds(self):
        wanted = self.rounds + 50
        wait_for(lambda: self.rounds >= wanted or self.error, "the writer")
        if self.error:
            raise self.error

    def __enter__(self):
        self.start()
        self.wait_for_rounds()
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.wait_for_rounds()
        finally:
            self.done.set()
            self.join()
        if not failure:
            values = self.cluster.client().mget_nonatomic(list(self.acknowledged))
            rows = zip(self.acknowledged.items(), values, strict=True)
            wrong = [(key, written, value) for (key, written), value in rows if value != b"%d" % written]
            assert (wrong, self.error) == ([], None), f"{self.error!r}, {len(wrong)} wrong: {wrong[:10]}"


class Resharding(Cluster):
    """A cluster that holds `keys` strings of `size` bytes, and some keys of every type."""

    def __init__(self, servers, cli, flavour=None, *, keys=3000, size=100, node_timeout=20_000, **options):
        self.first_settings, self.stepping_down = {}, []
        super().__init__(servers, flavour, node_timeout=node_timeout, **options)
        self.cli, self.file = cli, servers.folder / "plan.json"
        self.environment = {**os.environ, "REDISCLI_AUTH": self.password or ""}
        self.strings = {key: key.ljust(size, b".") for key in (b"key:%d" % n for n in range(keys))}
        for master in self.masters:
            if own := {key: value for key, value in self.strings.items() if slot_of(key) in master.slots}:
                pipeline = master.client().pipeline(transaction=False)
                for key, value in own.items():
                    pipeline.set(key, value)
                pipeline.execute()
        client = self.client()
        data.write_every_type(client, 20)
        data.write_streams(lambda _: client, 5)
        self.expected = self.contents()

    def start(self, count=1, *options):
        started = super().start(count, *options)
        self.first_settings |= {node: self.settings(node) for node in started}
        return started

    def settle(self):
        # A new master is down for two seconds, and this is the cheapest way to wait.
        wait_for(lambda: all(map(self.is_up, self.running)), "the cluster to be up", 60)
        super().settle()

    def settings(self, node):
        """Those that a migration may change for a while."""
        words = node.call("CONFIG", "GET", "cluster-*", "repl-timeout")
        return dict(zip(words[::2], words[1::2], strict=True))

    def changed_settings(self):
        now = {node: self.settings(node) for node in self.running}
        return {name for node in now for name, value in now[node].items() if value != self.first_settings[node][name]}

    def put(self, master, strings):
        pipeline = master.client().pipeline(transaction=False)
        for key, value in strings.items():
            pipeline.set(key, value)
        pipeline.execute()
        self.expected |= {key: (b"string", value, 0) for key, value in strings.items()}
        return list(strings)

    def fill(self, master, slots, count=5):
        """Gives each of these slots `count` more keys."""
        return self.put(master, {b"%s:%d" % (tags()[slot], n): b"%0100d" % n for slot in slots for n in range(count)})

    def delete(self, keys):
        client = self.client()
        for key in keys:
            assert client.delete(key) == 1, f"{key} was missing"
            del self.expected[key]

    def clients(self, rng, slots, **options):
        """Clients whose keys are spread over `slots`."""
        slots, name = list(slots), history.PREFIX + os.urandom(2).hex().encode()
        names = [b"%s:%s:%d" % (name, tags()[slots[n * len(slots) // 48]], n) for n in range(48)]
        return history.Clients(self.nodes, names, rng, stale=self.stepping_down, **options)

    def contents(self):
        """Every master's keys but the clients'. No key may be on two."""
        held = [history.contents_apart_from_clients(node.client()) for node in self.running if self.is_master(node)]
        keys = [key for part in held for key in part]
        assert len(keys) == len(set(keys)), f"{len(keys) - len(set(keys))} keys are on two masters"
        return {key: value for part in held for key, value in part.items()}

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
            nodes = [{"addr": node.addr, "slots": ranges_of(slots)} for node, slots in owners]
            return {"scheme": "redis-cluster", "nodes": nodes}

        owners = {node: self.owned(node) for node in self.running if self.owned(node)}
        before = side(owners.items())
        for slots, source, target in moves:
            owners[source], owners[target] = owners[source] - set(slots), owners.get(target, set()) | set(slots)
        steps = [{"first": slots[0], "last": slots[-1], "from": old.addr, "to": new.addr} for slots, old, new in moves]
        self.file.write_text(
            json.dumps({"before": before, "after": side(owners.items()), "batches": [{"moves": steps}]})
        )

    def half_move(self, source, target):
        """Opens one of the source's first slots and moves one of its keys, as redis-cli would. Gives the slot."""
        slot = next(slot for slot in source.slots if source.call("CLUSTER", "COUNTKEYSINSLOT", slot) > 1)
        [key] = source.client().execute_command("CLUSTER", "GETKEYSINSLOT", slot, 1)
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        source.call("MIGRATE", target.host, target.port, key, 0, 5000)
        return slot

    def command(self, name, *options, status=0):
        done = self.cli(name, self.file, "--yes", *self.options, *options, status=status, env=self.environment)
        print(f"$ {name} {' '.join(map(str, options))}\n{done.stderr}exit {status}")
        return done

    def migrate(self, *options, status=0):
        return self.command("migrate", *options, status=status)

    def cleanup(self, *options, status=0):
        return self.command("cleanup", *options, status=status)

    def refusal(self, *options):
        """What a refused run says, having changed nothing."""
        before = self.state()
        said = self.migrate(*options, status=2).stderr
        assert self.state() == before, f"a refused run changed {before} to {self.state()}"
        return said

    def state(self):
        return [
            (self.line(node)[2:4], self.line(node)[8:], set(self.view(node)), self.settings(node), key_count(node))
            for node in self.running
        ]

    def begin(self, *options):
        """A run in the background."""
        command = [*SHARDROUTE, "migrate", self.file, "--yes", *self.options, *options]
        return Run(self.servers, command, self.environment)

    def launch(self, *options, until=None):
        """A run in the background, once it has passed its checks and `until` holds."""
        run = self.begin(*options)
        wait_for(lambda: "This will" in run.said or not run.is_running, "the checks")
        assert "This will" in run.said, run.said
        wait_for(lambda: not until or until() or not run.is_running, "the migration to get under way")
        return run

    def see_through(self, run, *options):
        """Waits for a run that met a fault. If it stopped, one more must finish."""
        if run.finish(0, 3, -9) != 0:
            self.follow_advice(run)
            self.heal()
            self.migrate(*options)

    def follow_advice(self, run):
        """Forgets a dead Valkey target, if the run asks for that."""
        for dead in re.findall("CLUSTER FORGET ([0-9a-f]{40})", run.said):
            if all(node.id != dead for node in self.running):
                for node in self.running:
                    with contextlib.suppress(redis.ResponseError):  # It has heard from another node.
                        node.call("CLUSTER", "FORGET", dead)

    def replica_of(self, master):
        return next(node for node in self.running if self.line(node)[3] == master.id)

    def fail_over(self, master):
        """By hand, which loses no write. Gives the new master."""
        heir = self.replica_of(master)
        # Only its writes are paused, so it answers reads with old values until it hears of the election.
        self.stepping_down.append(master)
        self.promote(heir)
        wait_for(lambda: not self.is_master(master), "the old master to follow")
        self.stepping_down.remove(master)
        return heir

    def promote(self, heir, *how):
        """An election can be lost, as when slots have just changed owner, so this asks until one is won."""
        for attempt in range(2000):
            if self.is_master(heir):
                return
            if attempt % 300 == 0:
                heir.call("CLUSTER", "FAILOVER", *how)
            time.sleep(0.02)
        pytest.fail(f"{heir.addr} was not elected")

    def heal(self):
        """Waits for what an operator would before a rerun: each replica has its link, and all agree on the roles."""

        def is_ready(node):
            saving = info(node, "persistence")
            is_busy = saving["loading"] or saving["aof_rewrite_in_progress"] or saving["aof_rewrite_scheduled"]
            return not is_busy and (self.is_master(node) or is_linked(node))

        def roles_are_known():
            views = {node.id: self.view(node) for node in self.running}
            lines = [(views[id][id], view[id]) for view in views.values() for id in views if id in view]
            return all(own[3] == seen[3] and not {"fail", "fail?"} & {*seen[2].split(",")} for own, seen in lines)

        wait_for(lambda: roles_are_known() and all(map(is_ready, self.running)), "the nodes to recover", 60)

    def differences(self):
        found = self.contents()
        pairs = {key: (self.expected.get(key), found.get(key)) for key in found.keys() | self.expected.keys()}
        return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}

    def verify_data(self):
        differences = self.differences()
        assert not differences, f"{len(differences)} keys differ; expected and found: {str(differences)[:1000]}"

    def verify(self, heirs=None, may_hide_copies=()):
        """All the data, the plan's layout, nothing left behind, and the server's own check.

        `heirs` maps masters to their successors.
        """
        wait_for(lambda: all("loading:0" in node.call("INFO", "persistence") for node in self.running), "replicas")
        self.verify_data()
        by_addr = {node.addr: (heirs or {}).get(node, node) for node in self.nodes}
        for planned in json.loads(self.file.read_text())["after"]["nodes"]:
            if slots := {slot for first, last in planned.get("slots") or [] for slot in range(first, last + 1)}:
                owned = self.owned(by_addr[re.sub(r"[][]", "", planned["addr"])])
                assert owned == slots, f"{planned['addr']} is wrong about slots {ranges_of(owned ^ slots)}"
        assert not self.marks(), f"slots are open: {self.marks()}"
        assert not self.changed_settings(), f"not put back: {self.changed_settings()}"
        for master in set(filter(self.is_master, self.running)) - set(may_hide_copies):
            wait_for(lambda node=master: not self.hidden_keys(node), f"{master.addr} to drop its hidden keys", 10)
        check = [self.flavour.program("cli"), *self.options, "--cluster", "check", self.running[0].addr]
        environment = self.environment if self.password else None
        done = subprocess.run(check, capture_output=True, text=True, env=environment, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    def hidden_keys(self, master):
        """How many it has outside its slots. Newer servers leave those out of SCAN."""
        owned = self.owned(master)
        visible = sum(slot_of(key) in owned for key in set(master.client().scan_iter(count=5000)))
        return key_count(master) - visible


def key_count(node):
    return info(node, "keyspace").get("db0", {"keys": 0})["keys"]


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
    cluster.migrate()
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
        plan = cluster.plan("--load", load, "--by", "requests", leaving_out=cluster.masters[0].id)
        assert plan["summary"]["slots"] > 0
        cluster.migrate(*options)
    cluster.verify()


def kill_at_random(cluster, kills, rng, *options):
    """Each kill comes while there is work left, which the bandwidth sees to."""
    [new] = cluster.outsiders()
    plan = cluster.plan("--add", new.addr)
    moves = [move for batch in plan["batches"] for move in batch["moves"]]
    rate = sum(map(len, cluster.strings.values())) // 4 // (kills // 2 + 1)
    with cluster.clients(rng, [slot for move in moves for slot in range(move["first"], move["last"] + 1)]):
        for kill in range(kills):
            # The first kills fall in the join.
            run = cluster.launch(
                "--bandwidth", f"{rate}B/s", *options, until=lambda k=kill: k < 2 or cluster.owned(new)
            )
            time.sleep(rng.uniform(0, 0.25))
            assert run.is_running, run.said
            run.kill()
        cluster.migrate(*options)
    cluster.verify()


def lose_a_master(cluster, rng, end, how, *options):
    """Kills the source or the target mid-run, or fails it over. The cluster needs replicas and a short node timeout."""
    source, target = cluster.masters[:2]
    victim = {"source": source, "target": target}[end]
    heir = cluster.replica_of(victim)
    cluster.plan_moves((range(1000), source, target))
    with cluster.clients(rng, range(1000), crashes=True) as clients:
        run = cluster.launch("--bandwidth", "30kB/s", *options, until=lambda: 0 in cluster.owned(target))
        if how == "kill":
            # Replication is asynchronous, so Redis itself would lose a write that the victim had not passed on.
            with clients.avoiding(victim):
                catch_up(heir, victim)
                victim.kill()
        else:
            cluster.fail_over(victim)
        assert (run.finish(), victim.addr in run.said) == (3, True), run.said
        wait_for(lambda: cluster.is_master(heir), "the failover")
        cluster.follow_advice(run)
        cluster.migrate(*options)
    cluster.verify({victim: heir})
