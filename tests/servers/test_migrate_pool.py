"""`migrate` on client-sharded pools of real servers."""

import json
import signal
import subprocess
import threading

import data
import pytest
from clusters import Cluster
from processes import FLAVOURS, SHARDROUTE, wait_for


class Pool:
    """Some servers of which the first are a pool, with a plan to put another topology in its place."""

    def __init__(self, cli, folder, nodes, before, after, db=0):
        self.cli, self.nodes, self.db, self.plan = cli, nodes, db, folder / "plan.json"
        self.before, self.after = folder / "before.json", folder / "after.json"
        self.before.write_text(json.dumps(before))
        self.after.write_text(json.dumps(after))
        self.plan.write_text(cli("plan", self.before, self.after, "--json").stdout)

    def owners(self, topology, keys):
        routed = self.cli("route", topology, "--hex", input="".join(key.hex() + "\n" for key in keys)).stdout
        by_port = {str(node.port): node for node in self.nodes}
        return [by_port[line.rpartition(":")[2]] for line in routed.splitlines()]

    def fill(self, scratch, count=100):
        """Makes the keys on a scratch server, and puts each where the old topology has it."""
        client = scratch.client()
        data.write_every_type(client, count)
        data.write_streams(lambda _: client, 10)
        self.expected = data.contents(client)
        clients = {node: node.client(db=self.db) for node in self.nodes}
        for key, owner in zip(self.expected, self.owners(self.before, self.expected), strict=True):
            clients[owner].restore(key, max(client.pttl(key), 0), client.dump(key))
        return self

    def moving(self, prefix):
        """A key that changes server, with its old and new one."""
        keys = [key for key in self.expected if key.startswith(prefix)]
        rows = zip(keys, self.owners(self.before, keys), self.owners(self.after, keys), strict=True)
        return next((key, old.client(db=self.db), new.client(db=self.db)) for key, old, new in rows if old != new)

    def held(self):
        return {node: data.contents(node.client(db=self.db)) for node in self.nodes}

    def placed_by(self, topology):
        placed = {node: {} for node in self.nodes}
        for (key, value), owner in zip(self.expected.items(), self.owners(topology, self.expected), strict=True):
            placed[owner][key] = value
        return placed

    def migrate(self, *options, **expectations):
        return self.cli("migrate", self.plan, "--yes", *options, **expectations)

    def start(self, *options, bandwidth="20kB/s"):
        """A slow run in the background, once it has begun to move keys."""
        command = [*SHARDROUTE, "migrate", self.plan, "--yes", "--bandwidth", bandwidth, *options]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        held = self.nodes[-1].client(db=self.db).dbsize
        start = held()
        wait_for(lambda: held() > start or process.poll() is not None, "keys to move")
        return process


def topology(scheme, nodes, **options):
    return {"scheme": scheme, "nodes": [node.addr for node in nodes], **options}


@pytest.fixture
def grow(servers, cli, tmp_path):
    """Makes a filled modulo pool of three, with a plan for four."""

    def make(*options, flavour=None, db=0, after=lambda nodes: topology("modulo", nodes)):
        *nodes, scratch = servers.redis(5, *options, flavour=flavour)
        return Pool(cli, tmp_path, nodes, topology("modulo", nodes[:3]), after(nodes), db).fill(scratch)

    return make


def through_nutcracker_into_a_cluster(servers, cli, tmp_path, flavour, big):
    nodes = servers.redis(4, flavour=flavour)
    lines = ["redis: true", "redis_db: 2", "hash: murmur", "servers:", *(f"- {n.addr}:1 s{n.port}" for n in nodes)]
    three, four = servers.nutcracker(lines[:-1]), servers.nutcracker(lines)
    data.write_every_type(three.client(), 200, big)
    by_addr = {node.addr: node.client(db=2) for node in nodes}
    data.write_streams(lambda key: by_addr[cli("route", three.config, key).stdout.split()[1]], 5)
    expected = {key: value for client in by_addr.values() for key, value in data.contents(client).items()}
    kinds = {key: value[0] for key, value in expected.items()}

    def migrate(before, after):
        (tmp_path / "plan.json").write_text(cli("plan", before, after, "--json").stdout)
        return json.loads(cli("migrate", tmp_path / "plan.json", "--yes", "--json").stdout)

    assert 0 < migrate(three.config, four.config)["keys"] < len(expected) / 2
    passed = {key: kind for key, kind in kinds.items() if kind != b"stream"}
    assert data.read(four.client(), passed) == {key: expected[key] for key in passed}

    cluster = Cluster(servers, flavour, replicas=1, node_timeout=60_000)
    assert migrate(four.config, cluster.url)["keys"] == len(expected)
    assert data.read(cluster.client(), kinds) == expected
    assert [client.dbsize() for client in by_addr.values()] == [0] * 4


def test_a_pool_behind_nutcracker_grows_and_then_moves_into_a_cluster(servers, cli, tmp_path, flavour):
    through_nutcracker_into_a_cluster(servers, cli, tmp_path, flavour, big=5000)


def test_nothing_changes_without_consent_or_in_a_dry_run(grow, cli):
    pool = grow()
    cli("migrate", pool.plan, status=2, stdin=subprocess.DEVNULL)
    assert "keep writes stopped" in cli("migrate", pool.plan, "--dry-run").stdout
    assert pool.held() == pool.placed_by(pool.before)


def test_a_killed_or_interrupted_run_resumes(grow):
    pool = grow(db=3)
    for stop, status in (signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 3):
        process = pool.start("--db", "3")
        process.send_signal(stop)
        process.communicate()
        assert process.returncode == status
    pool.migrate("--db", 3)
    assert pool.held() == pool.placed_by(pool.after)
    assert json.loads(pool.migrate("--db", 3, "--json").stdout)["keys"] == 0


def test_copies_leave_the_sources_alone_and_are_then_known_for_the_same_keys(grow, flavour):
    # Small limits make hash tables, whose payloads differ from server to server.
    small = ["--hash-max-listpack-entries", 2, "--zset-max-listpack-entries", 1]
    pool = grow(*small, flavour=flavour, after=lambda nodes: topology("jump", nodes[3:]))
    pool.migrate("--copy")
    assert pool.held() == {**pool.placed_by(pool.before), pool.nodes[3]: pool.expected}
    pool.migrate()
    assert pool.held() == pool.placed_by(pool.after)


CHANGES = {
    b"string": lambda client, key: client.setrange(key, 0, "x"),
    b"list": lambda client, key: client.lset(key, 0, "x"),
    b"set": lambda client, key: client.srem(key, "m0") and client.sadd(key, "x"),
    b"zset": lambda client, key: client.zincrby(key, 1, "a"),
    b"hash": lambda client, key: client.hset(key, "f0", "x"),
    b"stream": lambda client, key: client.xack(key, "group", "1-1"),
    b"\xff": lambda client, key: client.persist(key),
}


@pytest.mark.parametrize("winner", ["source", "target"])
def test_different_values_are_both_kept_until_a_side_is_chosen(grow, winner):
    pool, differing = grow(), []
    for prefix, change in CHANGES.items():
        key, old, new = pool.moving(prefix)
        new.restore(key, max(old.pttl(key), 0), old.dump(key))
        change(new, key)
        differing.append((key, old, new))

    def on_targets():
        # Not their payloads, since reading a hash table can rehash it, and so change its order.
        return [data.read(new, {key: new.type(key)}) for key, _, new in differing]

    theirs = on_targets()
    report = json.loads(pool.migrate("--json", status=3).stdout)
    assert report["conflicts"]["count"] == len(CHANGES)
    assert all(old.exists(key) for key, old, _ in differing)
    assert on_targets() == theirs

    pool.migrate("--on-conflict", winner)
    assert not any(old.exists(key) for key, old, _ in differing)
    if winner == "source":
        assert pool.held() == pool.placed_by(pool.after)
    else:
        assert on_targets() == theirs


def test_a_stray_key_is_reported_and_left(grow):
    pool = grow(after=lambda nodes: topology("jump", nodes[3:]))
    [owner] = pool.owners(pool.before, [b"leftover"])
    elsewhere = next(node for node in pool.nodes[:3] if node != owner)
    elsewhere.client().set("leftover", 1)
    assert f"leftover\t{elsewhere.addr}" in pool.migrate().stdout
    assert elsewhere.client().keys("*") == [b"leftover"]


def test_a_writer_is_refused_and_stops_a_run_with_nothing_lost(grow):
    pool = grow()
    key, old, _ = pool.moving(b"string")
    writing = threading.Event()

    def write():
        while not writing.wait(0.02):
            old.set(key, pool.expected[key][1])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        assert "is writing" in pool.migrate(status=2).stderr
    finally:
        writing.set()
        writer.join()

    process = pool.start()
    old.delete("nothing")
    assert "is writing" in process.communicate()[1]
    assert process.returncode == 3
    pool.migrate()
    assert pool.held() == pool.placed_by(pool.after)


def test_as_a_cache_it_lets_clients_write_and_their_values_win(grow):
    pool = grow()
    key, old, new = pool.moving(b"string")
    new.set(key, "newer")
    process = pool.start("--cache", bandwidth="100kB/s")
    new.delete("nothing")
    process.communicate()
    assert (process.returncode, old.get(key), new.get(key)) == (0, None, b"newer")


def test_two_addresses_of_one_server_are_noticed(grow):
    pool = grow(after=lambda nodes: {"scheme": "modulo", "nodes": [f"localhost:{node.port}" for node in nodes[:3]]})
    assert "the same server" in pool.migrate().stderr
    assert pool.held() == pool.placed_by(pool.before)


def test_a_target_that_cannot_take_the_keys_is_refused_before_anything_moves(grow):
    pool = grow(db=5)
    target = pool.nodes[3]
    target.call("CONFIG", "SET", "maxmemory", target.client().info()["used_memory"] + 50_000)
    assert "maxmemory" in pool.migrate("--db", 5, status=2).stderr
    target.kill()
    assert target.addr in pool.migrate("--db", 5, status=2).stderr
    target.command += ["--databases", "2"]
    target.start()
    target.ready()
    assert "database 5" in pool.migrate("--db", 5, status=2).stderr
    assert sum(node.client(db=5).dbsize() for node in pool.nodes[:3]) == len(pool.expected)


def test_a_target_that_cannot_read_the_payloads_is_refused(servers, cli, tmp_path):
    [source], [target] = servers.redis(1, flavour=FLAVOURS[1]), servers.redis(1, flavour=FLAVOURS[2])
    pool = Pool(cli, tmp_path, [source, target], topology("jump", [source]), topology("jump", [target]))
    source.client().set("key", 1)
    assert "cannot read the payloads" in pool.migrate(status=2).stderr


def test_a_target_that_dies_stops_the_run_and_the_rest_stay_on_their_sources(grow):
    pool = grow("--appendonly", "yes", "--appendfsync", "always", after=lambda nodes: topology("jump", nodes[3:]))
    process = pool.start()
    pool.nodes[3].kill()
    process.communicate()
    assert process.returncode == 3
    pool.nodes[3].start()
    wait_for(lambda: pool.nodes[3].ready().client().info()["loading"] == 0, "the target to load")
    pool.migrate()
    assert pool.held() == pool.placed_by(pool.after)


def test_ranges_move_between_servers_with_their_own_passwords_and_tls(servers, cli, tmp_path, monkeypatch):
    tls = servers.certificates()
    [old], [new] = servers.redis(1, password="old secret", tls=tls), servers.redis(1, password="new secret", tls=tls)

    def split(at):
        ranges = [{"last": at, "node": old.addr}, {"first": at + 1, "node": new.addr if at < 99 else old.addr}]
        return topology("range", [old, new] if at < 99 else [old], tables=[{"prefix": "user:", "ranges": ranges}])

    pool = Pool(cli, tmp_path, [old, new], split(99), split(49))
    old.client().mset({f"user:{n}": n for n in range(100)})
    monkeypatch.setenv("REDISCLI_AUTH", "old secret")
    refused, done = pool.migrate(*tls.options, status=2), pool.migrate(*tls.options, "--target", new.url)
    assert "secret" not in refused.stderr + done.stdout + done.stderr
    assert set(new.client().keys("*")) == {b"user:%d" % n for n in range(50, 100)}


def test_the_database_in_the_targets_url_is_where_keys_go(servers, cli, tmp_path):
    old, new = servers.redis(2)
    old.client().set("key", 1)
    pool = Pool(cli, tmp_path, [old, new], topology("jump", [old]), topology("twemproxy", [new], redis=True))
    assert "--target: got database 2" in pool.migrate("--target", f"{new.url}/2", status=2).stderr
    pool = Pool(cli, tmp_path, [old, new], topology("jump", [old]), topology("jump", [new]))
    pool.migrate("--target", f"{new.url}/2")
    assert new.client(db=2).get("key") == b"1"


def test_a_pool_on_socket_paths_grows(servers, cli, tmp_path):
    nodes = servers.redis(2, "--unixsocket", "s")
    lines = ["redis: true", "servers:", *(f"- {node.folder}/s:1" for node in nodes)]
    one, two = servers.nutcracker(lines[:-1]), servers.nutcracker(lines)
    stored = {f"{n}:key": b"%d" % n for n in range(200)}
    one.client().mset(stored)
    (tmp_path / "plan.json").write_text(cli("plan", one.config, two.config, "--json").stdout)
    cli("migrate", tmp_path / "plan.json", "--yes")
    assert nodes[1].call("DBSIZE") > 0
    assert two.client().mget(list(stored)) == list(stored.values())


def test_a_memcached_pool_is_declined(servers, cli, tmp_path):
    nodes = servers.memcached(2)
    for scheme, options in ("twemproxy", {"redis": False}), ("modulo", {}), ("libmemcached", {}):
        pool = Pool(cli, tmp_path, nodes, topology(scheme, nodes[:1], **options), topology(scheme, nodes, **options))
        assert "shardroute diff" in pool.migrate(status=2).stderr
