"""A client-sharded pool of real servers with data in it, and a plan to change it."""

import json
import os

import data
import history
from clusters import Cluster
from processes import SHARDROUTE, wait_for
from relay import Relayed
from runs import Run, info, is_linked
from traps import Trap

OWN_PREFIX = b"shardroute:"
RECORD = b"shardroute:migration"
LISTS = ("missing", "different", "extra", "strays", "unowned")


def topology(scheme, nodes, **options):
    return {"scheme": scheme, "nodes": [node.addr for node in nodes], **options}


def users_contents(client):
    """Without the keys of `shardroute` itself, or of clients that keep their own history."""
    held = history.contents_apart_from_clients(client)
    return {key: value for key, value in held.items() if not key.startswith(OWN_PREFIX)}


class Pool:
    """Some servers of which the first are a pool, with a plan to put another topology in its place."""

    def __init__(self, cli, servers, nodes, before, after, db=0):
        self.cli, self.servers, self.nodes, self.db, self.expected = cli, servers, nodes, db, {}
        name = os.urandom(2).hex()
        self.before, self.after, self.plan = (servers.folder / f"{name}-{end}.json" for end in ("old", "new", "plan"))
        self.before.write_text(json.dumps(before))
        self.after.write_text(json.dumps(after))
        self.plan.write_text(cli("plan", self.before, self.after, "--json").stdout)

    def with_plan(self, before, after):
        """The same servers and data."""
        other = Pool(self.cli, self.servers, self.nodes, before, after, self.db)
        other.expected = self.expected
        return other

    def reversed(self):
        return self.with_plan(json.loads(self.after.read_text()), json.loads(self.before.read_text()))

    def owners(self, topology, keys):
        routed = self.cli("route", topology, "--hex", input="".join(key.hex() + "\n" for key in keys)).stdout
        by_port = {str(node.port): node for node in self.nodes}
        return {key: by_port[line.rpartition(":")[2]] for key, line in zip(keys, routed.splitlines(), strict=True)}

    def fill(self, count=100):
        """Makes the keys in a spare database, and puts each where the old topology has it."""
        client = self.nodes[0].client(db=15)
        data.write_every_type(client, count)
        data.write_streams(lambda _: client, 30)
        self.expected |= (made := data.contents(client))
        reader = client.pipeline(transaction=False)
        for key in made:
            reader.pttl(key).dump(key)
        replies = reader.flushdb().execute()
        writers = {node: node.client(db=self.db).pipeline(transaction=False) for node in self.nodes}
        for index, (key, owner) in enumerate(self.owners(self.before, made).items()):
            writers[owner].restore(key, max(replies[2 * index], 0), replies[2 * index + 1])
        for writer in writers.values():
            writer.execute()
        return self

    def put(self, strings, topology=None):
        """Writes as a client of `topology`, by default the old one."""
        writers = {node: node.client(db=self.db).pipeline(transaction=False) for node in self.nodes}
        for key, owner in self.owners(topology or self.before, strings).items():
            writers[owner].set(key, strings[key])
            self.expected[key] = (b"string", strings[key], 0)
        for writer in writers.values():
            writer.execute()

    def delete(self, keys, topology=None):
        for key, owner in self.owners(topology or self.before, keys).items():
            assert owner.client(db=self.db).delete(key) == 1, f"{key} was missing"
            del self.expected[key]

    def moves(self, keys):
        """Those that change server, each with its old and new one."""
        old, new = self.owners(self.before, keys), self.owners(self.after, keys)
        return {key: (old[key], new[key]) for key in keys if old[key] != new[key]}

    def moving_keys(self, prefix):
        return list(self.moves(sorted(key for key in self.expected if key.startswith(prefix))))

    def moving(self, prefix):
        """A key that changes server, with clients of its old and new one."""
        return self.first_moving(sorted(key for key in self.expected if key.startswith(prefix)))

    def unused(self, prefix):
        """The same, for a key that does not exist yet."""
        return self.first_moving([b"%s:%d" % (prefix, n) for n in range(100)])

    def first_moving(self, keys):
        key, (old, new) = next(iter(self.moves(keys).items()))
        return key, old.client(db=self.db), new.client(db=self.db)

    def held(self):
        return {node.addr: users_contents(node.client(db=self.db)) for node in self.nodes}

    def placed_by(self, *topologies):
        placed = {node.addr: {} for node in self.nodes}
        for topology in topologies:
            for key, owner in self.owners(topology, self.expected).items():
                placed[owner.addr][key] = self.expected[key]
        return placed

    def assert_holds(self, wanted):
        held = self.held()
        pairs = {(addr, key): (wanted[addr].get(key), held[addr].get(key)) for addr in held for key in held[addr]}
        pairs |= {(addr, key): (value, held[addr].get(key)) for addr in held for key, value in wanted[addr].items()}
        wrong = {place: pair for place, pair in pairs.items() if pair[0] != pair[1]}
        assert not wrong, f"{len(wrong)} keys differ; expected and found: {str(wrong)[:1000]}"

    def assert_serves(self, topology):
        """A client of `topology` finds every key."""
        held = self.held()
        lost = [
            key for addr, part in self.placed_by(topology).items() for key in part if held[addr].get(key) != part[key]
        ]
        assert not lost, f"{len(lost)} of {len(self.expected)} keys are lost or changed: {lost[:10]}"

    def assert_untouched(self):
        self.assert_holds(self.placed_by(self.before))
        assert not self.own_keys(), f"left behind: {self.own_keys()}"

    def assert_copied(self):
        self.assert_holds(self.placed_by(self.before, self.after))

    def assert_moved(self):
        self.assert_holds(self.placed_by(self.after))
        assert not self.own_keys(), f"left behind: {self.own_keys()}"

    def own_keys(self):
        """Those of `shardroute`, in any database."""
        places = [(node, int(name[2:])) for node in self.nodes for name in info(node, "keyspace")]
        return [(node, db, key) for node, db in places for key in node.client(db=db).keys(OWN_PREFIX + b"*")]

    def begin(self, *options, command="migrate"):
        """A run in the background."""
        return Run(self.servers, [*SHARDROUTE, command, self.plan, "--yes", *options])

    def hold(self, step, *options, nth=1, command="migrate"):
        """Starts a run, and holds it at a step. The servers must be behind relays."""
        run, trap = self.set_trap(step, *options, nth=nth, command=command)
        trap.wait(run)
        return run, trap

    def set_trap(self, step, *options, nth, command):
        runs = []
        # Before it says anything, it tries commands to see whether they are allowed.
        trap = Trap(self.nodes, step, nth, lambda: runs and runs[0].said)
        runs.append(self.begin(*options, command=command))
        return runs[0], trap

    def command(self, name, *options, status=0):
        done = self.cli(name, self.plan, "--yes", *options, status=status)
        print(f"$ {name} {' '.join(map(str, options))}\n{done.stderr}exit {status}")
        return done

    def migrate(self, *options, status=0):
        return self.command("migrate", *options, status=status)

    def cleanup(self, *options, status=0):
        return self.command("cleanup", *options, status=status)

    def changes_nothing(self, command, *options, statuses=(2,)):
        """What the command says. The data is judged first, as it matters more than the exit status."""
        before, run = self.held(), self.begin(*options, command=command)
        run.finish()
        self.assert_holds(before)
        assert run.process.returncode in statuses, f"exit {run.process.returncode}: {run.said}"
        return run.said

    def verify(self, *options, of=None, status=0):
        """Each of the report's lists that is not empty, as a set of keys."""
        report = json.loads(self.cli("verify", of or self.plan, "--json", *options, status=status).stdout)
        assert report["ok"] == (status == 0), report
        assert all(report[name]["count"] >= len(report[name]["keys"]) for name in LISTS), report
        return {name: set(map(key_of, report[name]["keys"])) for name in LISTS if report[name]["count"]}


def key_of(entry):
    return entry["key"].encode() if "key" in entry else bytes.fromhex(entry["key_hex"])


def grown(servers, cli, flavour=None, *options, db=0, count=40):
    """A filled modulo pool of three, with a plan for four. The first three both give and take."""
    nodes = Relayed(servers).redis(4, *options, flavour=flavour)
    return Pool(cli, servers, nodes, topology("modulo", nodes[:3]), topology("modulo", nodes), db).fill(count)


def replaced(servers, cli, flavour=None, *options, count=40):
    """A filled pool of one, the `source`, with a plan to move it all to the `target`."""
    nodes = Relayed(servers).redis(2, "--repl-diskless-sync-delay", 0, *options, flavour=flavour)
    pool = Pool(cli, servers, nodes, topology("jump", nodes[:1]), topology("jump", nodes[1:]))
    pool.source, pool.target = nodes
    return pool.fill(count)


def add_replica(pool, master, flavour):
    """Gives a new server a replica, and lists it in the new topology."""
    [replica] = Relayed(pool.servers).redis(1, "--replicaof", master.host, master.port, flavour=flavour)
    wait_for(lambda: is_linked(replica), "the replica's link")
    wait_for(lambda: info(master, "replication").get("slave0", {}).get("state") == "online", "the replica")
    after = json.loads(pool.after.read_text())
    after["nodes"][after["nodes"].index(master.addr)] = {"addr": master.addr, "replicas": [replica.addr]}
    pool.after.write_text(json.dumps(after))
    pool.plan.write_text(pool.cli("plan", pool.before, pool.after, "--json").stdout)
    return replica


def through_nutcracker_into_a_cluster(servers, cli, flavour, big):
    nodes = servers.redis(4, flavour=flavour)
    lines = ["redis: true", "redis_db: 2", "hash: murmur", "servers:", *(f"- {n.addr}:1 s{n.port}" for n in nodes)]
    three, four = servers.nutcracker(lines[:-1]), servers.nutcracker(lines)
    data.write_every_type(three.client(), 200, big)
    by_addr = {node.addr: node.client(db=2) for node in nodes}
    data.write_streams(lambda key: by_addr[cli("route", three.config, key).stdout.split()[1]], 5)
    expected = {key: value for client in by_addr.values() for key, value in data.contents(client).items()}
    kinds = {key: value[0] for key, value in expected.items()}
    passed = {key: kind for key, kind in kinds.items() if kind != b"stream"}
    plan = servers.folder / "plan.json"

    def copy(before, after):
        plan.write_text(cli("plan", before, after, "--json").stdout)
        copied = json.loads(cli("migrate", plan, "--yes", "--json").stdout)["keys"]
        cli("verify", plan)
        return copied

    def is_served_by(proxy):
        return data.read(proxy.client(), passed) == {key: expected[key] for key in passed}

    assert 0 < copy(three.config, four.config) < len(expected) / 2
    assert is_served_by(three)
    assert is_served_by(four)
    cli("cleanup", plan, "--yes")
    assert sum(client.dbsize() for client in by_addr.values()) == len(expected)

    cluster = Cluster(servers, flavour, replicas=1, node_timeout=60_000)
    assert copy(four.config, cluster.url) == len(expected)
    assert is_served_by(four)
    cli("cleanup", plan, "--yes")
    assert data.read(cluster.client(), kinds) == expected
    assert [client.dbsize() for client in by_addr.values()] == [0] * 4
    assert sum(master.call("DBSIZE") for master in cluster.masters) == len(expected)
