"""`migrate` on client-sharded pools of real servers, when nothing fails."""

import json
import subprocess
import threading
import time

import data
import pytest
import traps
from pools import RECORD, Pool, grown, replaced, through_nutcracker_into_a_cluster, topology, users_contents
from processes import FLAVOURS, wait_for
from runs import info, restart

REDIS7, REDIS8, VALKEY9 = FLAVOURS


def test_a_pool_behind_nutcracker_grows_and_then_moves_into_a_cluster(servers, cli, flavour):
    through_nutcracker_into_a_cluster(servers, cli, flavour, big=5000)


def test_nothing_changes_without_consent_or_in_a_dry_run(servers, cli):
    pool = grown(servers, cli)
    cli("migrate", pool.plan, status=2, stdin=subprocess.DEVNULL)
    cli("migrate", pool.plan, "--dry-run")
    pool.assert_untouched()


@pytest.mark.parametrize("options", [[], ["--copy"]], ids=["default", "named"])
def test_a_copy_serves_old_and_new_clients_until_cleanup(servers, cli, options):
    pool = grown(servers, cli)
    report = json.loads(pool.migrate("--json", *options).stdout)
    assert report["keys"] == len(pool.moving_keys(b""))
    pool.assert_copied()
    assert {node for node, _, key in pool.own_keys() if key == RECORD} == set(pool.nodes)
    pool.cleanup()
    pool.assert_moved()


def test_copies_whose_payloads_differ_are_known_for_the_same_keys(servers, cli, flavour):
    # Small limits make hash tables, whose payloads differ from server to server.
    pool = replaced(servers, cli, flavour, "--hash-max-listpack-entries", 2, "--zset-max-listpack-entries", 1)
    pool.migrate("--copy")
    pool.changes_nothing("migrate", "--copy", statuses=[0])
    assert pool.verify() == {}
    pool.cleanup()
    pool.assert_moved()


def test_checksums_taken_from_payloads_match_what_a_client_reads(servers, cli, flavour, rng):
    # The copy works them out from DUMP, and the cleanup reads the values, and refuses unless the two agree.
    pool = replaced(servers, cli, flavour, "--hash-max-listpack-value", 100_000, count=0)
    source = pool.source.client()
    numbers = [sign * (2**bits + step) for bits in (0, 7, 12, 15, 23, 31, 62) for sign in (1, -1) for step in (-1, 0)]
    texts = [rng.randbytes(size) for size in (0, 63, 64, 125, 126, 4095, 4096, 16_377, 16_378, 16_379, 70_000)]
    for n, element in enumerate([*numbers, *texts, "007", "a" * 5000]):
        source.set(f"string:{n}", element)
        source.rpush(f"list:{n}", "first", element, "last")
        source.hset(f"hash:{n}", mapping={element: element, "last": 1})
        source.sadd(f"set:{n}", element, 1)
        source.zadd(f"zset:{n}", {element: 0.1 * n, "zero": "-0", "top": "inf", "bottom": "-inf", "tiny": 5e-324})
    source.rpush("long list", *range(10_000))
    source.sadd("large set", *range(1000))
    source.hset("large hash", mapping=dict.fromkeys(range(1000), "value"))
    source.config_resetstat()
    pool.migrate()
    assert not {"cmdstat_lrange", "cmdstat_hgetall", "cmdstat_smembers"} & set(info(pool.source, "commandstats"))
    pool.cleanup()


def test_a_vector_set_does_not_conflict_with_its_own_copy(servers, cli, rng):
    pool = replaced(servers, cli, REDIS8, count=0)
    for n in range(200):
        pool.source.call("VADD", "vectors", "VALUES", 3, rng.random(), rng.random(), rng.random(), f"element:{n}")
    pool.migrate("--copy")
    pool.migrate("--copy")
    assert pool.verify() == {}
    pool.target.call("VREM", "vectors", "element:0")
    pool.target.call("VADD", "vectors", "VALUES", 3, 1, 2, 3, "element:0")
    assert pool.verify(status=1) == {"different": {b"vectors"}}
    pool.migrate("--on-conflict", "source", "--discard-changes")
    pool.cleanup()
    assert (pool.source.call("DBSIZE"), pool.target.call("VCARD", "vectors")) == (0, 200)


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
def test_different_values_are_both_kept_until_a_side_is_chosen(servers, cli, winner):
    pool, differing = grown(servers, cli), []
    for prefix, change in CHANGES.items():
        key, old, new = pool.moving(prefix)
        new.restore(key, max(old.pttl(key), 0), old.dump(key))
        change(new, key)
        differing.append((key, new))

    def on_targets():
        # Not their payloads, since reading a hash table can rehash it, and so change its order.
        return {key: data.read(new, {key: new.type(key)})[key] for key, new in differing}

    theirs = on_targets()
    report = json.loads(pool.migrate("--json", status=3).stdout)
    assert report["conflicts"]["count"] == len(CHANGES)
    assert on_targets() == theirs
    pool.assert_serves(pool.before)
    pool.changes_nothing("cleanup")

    pool.migrate("--on-conflict", winner)
    pool.assert_serves(pool.before)
    pool.cleanup()
    if winner == "target":
        pool.expected |= theirs
    pool.assert_moved()


def test_a_few_strays_on_an_old_server_are_named_and_left(servers, cli):
    pool = grown(servers, cli, count=200)
    names = [b"leftover:%d" % n for n in range(100)]
    old, new = pool.owners(pool.before, names), pool.owners(pool.after, names)
    stray = next(name for name in names if pool.nodes[0] not in (old[name], new[name]))
    pool.nodes[0].client().set(stray, 1)
    done = pool.migrate()
    assert stray.decode() in done.stdout + done.stderr
    pool.cleanup()
    assert [node.client().delete(stray) for node in pool.nodes] == [1, 0, 0, 0]
    pool.assert_moved()


def test_a_stray_on_a_new_server_is_refused_unless_allowed(servers, cli):
    pool = grown(servers, cli)
    names = [b"leftover:%d" % n for n in range(100)]
    stray = next(name for name, owner in pool.owners(pool.after, names).items() if owner is not pool.nodes[3])
    pool.nodes[3].client().set(stray, 1)
    assert "--allow-strays" in pool.changes_nothing("migrate")
    pool.migrate("--allow-strays")
    pool.cleanup()
    assert pool.nodes[3].client().delete(stray) == 1
    pool.assert_moved()


def test_keys_in_another_database_are_named_and_left(servers, cli, flavour):
    pool = grown(servers, cli, flavour, db=3)
    done = pool.begin()
    done.finish(0, 2)
    assert "database 3" in done.said
    pool.assert_holds(pool.placed_by(pool.before))


def test_a_pool_in_another_database_is_copied_verified_and_cleaned_up(servers, cli):
    pool = grown(servers, cli, db=3)
    key, old, _ = pool.moving(b"string")
    [owner] = pool.owners(pool.before, [key]).values()
    owner.client().set(key, "of database 0")
    assert "database 0" in pool.migrate("--db", 3).stderr
    assert pool.verify("--db", 3) == {}
    pool.changes_nothing("cleanup")
    pool.cleanup("--db", 3)
    pool.assert_moved()
    assert (old.get(key), owner.client().get(key)) == (None, b"of database 0")


@pytest.mark.parametrize("scheme", ["redis-rb", "django-redis"])
def test_a_scheme_that_names_its_database_is_scanned_and_migrated_there(servers, cli, scheme):
    nodes = servers.redis(3)
    pool = Pool(cli, servers, nodes, topology(scheme, nodes[:2], db=3), topology(scheme, nodes, db=3), db=3)
    pool.put({b"key:%d" % n: b"value" for n in range(200)})
    assert json.loads(cli("analyze", pool.before, "--scan", "--json").stdout)["keys"] == 200
    assert "leave it out" in pool.migrate("--db", 1, status=2).stderr
    pool.migrate()
    pool.assert_copied()
    pool.cleanup()
    pool.assert_moved()


def test_writes_to_other_keys_and_databases_do_not_stop_a_copy(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    moving = pool.moving_keys(b"string")
    staying = [key for key in pool.expected if key.startswith(b"string") and key not in moving]
    run, trap = pool.hold(traps.RESTORE)
    pool.put(dict.fromkeys(staying, b"newer"))
    for node in pool.nodes:
        node.client(db=1).mset(dict.fromkeys(moving, "elsewhere"))
    trap.release()
    run.finish(0)
    pool.assert_copied()


def test_keys_that_expire_are_not_taken_for_a_writer(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, "--hz", 100)
    source = pool.source.client()
    for n in range(300):
        source.set(f"brief:{n}", n, px=100 + 25 * n)
    run, trap = pool.hold(traps.RESTORE)
    expired = info(pool.source, "stats")["expired_keys"]
    wait_for(lambda: info(pool.source, "stats")["expired_keys"] > expired + 20, "keys to expire mid-copy")
    trap.release()
    run.finish(0)
    time.sleep(0.2)
    pool.cleanup()
    wait_for(lambda: not pool.target.client().keys("brief:*"), "the copies to expire", 10)
    pool.assert_moved()


@pytest.mark.parametrize("policy", ["allkeys-lfu", "allkeys-lru"])
def test_a_key_is_as_hot_or_as_idle_on_its_new_server(servers, cli, flavour, policy):
    pool = replaced(servers, cli, flavour, "--maxmemory-policy", policy)
    measure, source = "FREQ" if policy == "allkeys-lfu" else "IDLETIME", pool.source.client()
    keys = ["string:1", "hash:1", "stream:1"]
    # The check of payloads reads the smallest of a few keys, which Redis 7.0 counts as a use.
    source.append("string:1", "x" * 1000)
    for key in keys:
        source.execute_command("RESTORE", key, 0, source.dump(key), "REPLACE", measure, 200)
    pool.migrate()
    assert [key for key in keys if not 190 < pool.target.call("OBJECT", measure, key) < 256] == []


def test_a_steady_writer_is_refused_or_stops_the_run(servers, cli):
    pool = grown(servers, cli)
    key, old, _ = pool.moving(b"string")
    stopped = threading.Event()

    def write():
        while not stopped.wait(0.005):
            old.set(key, pool.expected[key][1])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        run = pool.begin("--bandwidth", "100kB/s")
        run.finish(2, 3)
    finally:
        stopped.set()
        writer.join()
    assert key.decode() in run.said
    pool.migrate()
    pool.assert_copied()


def test_as_a_cache_it_moves_keys_while_clients_write_and_their_values_win(servers, cli):
    pool = grown(servers, cli)
    before, during = pool.moving_keys(b"string")[:2]
    pool.put({before: b"newer"}, pool.after)
    run, trap = pool.hold(traps.RESTORE, "--cache")
    pool.put({during: b"newer"}, pool.after)
    trap.release()
    run.finish(0)
    pool.assert_moved()


def test_two_addresses_of_one_server_are_noticed(servers, cli):
    pool = grown(servers, cli)
    renamed = {"scheme": "modulo", "nodes": [f"localhost:{node.port}" for node in pool.nodes[:3]]}
    pool = pool.with_plan(topology("modulo", pool.nodes[:3]), renamed)
    assert "the same server" in pool.migrate().stderr
    pool.changes_nothing("cleanup", statuses=[0])
    pool.assert_untouched()


def test_a_target_that_cannot_take_the_keys_is_refused_before_anything_moves(servers, cli):
    pool = grown(servers, cli, db=5)
    target = pool.nodes[3]
    target.call("CONFIG", "SET", "maxmemory", info(target, "memory")["used_memory"] + 50_000)
    assert "maxmemory" in pool.migrate("--db", 5, status=2).stderr
    target.kill()
    assert target.addr in pool.migrate("--db", 5, status=2).stderr
    target.command += ["--databases", "2"]
    restart(target)
    assert "database 5" in pool.migrate("--db", 5, status=2).stderr
    assert sum(node.client(db=5).dbsize() for node in pool.nodes[:3]) == len(pool.expected)


def test_a_key_too_large_for_its_target_is_named_before_anything_moves(servers, cli, flavour, rng):
    pool = replaced(servers, cli, flavour)
    # MEMORY USAGE samples the first five elements, unless it is told not to.
    pool.source.client().rpush("lopsided", *range(5000), *(rng.randbytes(20_000) for _ in range(100)))
    pool.target.call("CONFIG", "SET", "proto-max-bulk-len", "1mb")
    assert "lopsided" in pool.changes_nothing("migrate", "--dry-run")
    assert "lopsided" in pool.changes_nothing("migrate")


def test_a_target_that_cannot_read_the_payloads_is_refused(servers, cli):
    [source], [target] = servers.redis(1, flavour=REDIS8), servers.redis(1, flavour=VALKEY9)
    pool = Pool(cli, servers, [source, target], topology("jump", [source]), topology("jump", [target]))
    source.client().set("key", 1)
    assert "cannot read the payloads" in pool.migrate(status=2).stderr


def test_a_server_that_blocks_acl_is_migrated_all_the_same(servers, cli, flavour):
    pool = grown(servers, cli, flavour, "--rename-command", "ACL", "", "--rename-command", "CONFIG", "")
    pool.migrate()
    pool.cleanup()
    pool.assert_moved()


@pytest.mark.parametrize(
    "blocked",
    [["--rename-command", "CLIENT", ""], ["--user", "default", "on", "nopass", "~*", "+@all", "-client|tracking"]],
    ids=["client", "tracking"],
)
def test_a_server_that_blocks_tracking_is_named_with_a_way_on(servers, cli, flavour, blocked):
    pool = replaced(servers, cli, flavour, *blocked)
    said = pool.changes_nothing("migrate", "--dry-run")
    assert pool.source.addr in said
    assert "--skip-tracking" in said
    pool.changes_nothing("migrate")
    pool.migrate("--skip-tracking")
    pool.assert_copied()


def test_ranges_move_between_servers_with_their_own_passwords_and_tls(servers, cli, monkeypatch):
    tls = servers.certificates()
    [old], [new] = servers.redis(1, password="old secret", tls=tls), servers.redis(1, password="new secret", tls=tls)

    def split(at):
        ranges = [{"last": at, "node": old.addr}, {"first": at + 1, "node": new.addr if at < 99 else old.addr}]
        return topology("range", [old, new] if at < 99 else [old], tables=[{"prefix": "user:", "ranges": ranges}])

    pool = Pool(cli, servers, [old, new], split(99), split(49))
    pool.put({b"user:%d" % n: b"%d" % n for n in range(100)})
    monkeypatch.setenv("REDISCLI_AUTH", "old secret")
    access = [*tls.options, "--target", new.url]
    refused, done = pool.migrate(*tls.options, status=2), pool.migrate(*access)
    assert "secret" not in refused.stderr + done.stdout + done.stderr
    assert pool.verify(*access) == {}
    pool.cleanup(*access)
    pool.assert_moved()
    assert set(new.client().keys("*")) == {b"user:%d" % n for n in range(50, 100)}


def test_the_database_in_the_targets_url_is_where_keys_go(servers, cli):
    old, new = servers.redis(2)
    old.client().set("key", 1)
    pool = Pool(cli, servers, [old, new], topology("jump", [old]), topology("twemproxy", [new], redis=True))
    assert "--target: got database 2" in pool.migrate("--target", f"{new.url}/2", status=2).stderr
    pool = pool.with_plan(topology("jump", [old]), topology("jump", [new]))
    pool.migrate("--target", f"{new.url}/2")
    pool.changes_nothing("cleanup")
    pool.cleanup("--target", f"{new.url}/2")
    assert (old.call("DBSIZE"), list(users_contents(new.client(db=2)))) == (0, [b"key"])


def test_a_pool_on_socket_paths_grows(servers, cli, tmp_path):
    nodes = servers.redis(2, "--unixsocket", "s")
    lines = ["redis: true", "servers:", *(f"- {node.folder}/s:1" for node in nodes)]
    one, two = servers.nutcracker(lines[:-1]), servers.nutcracker(lines)
    stored = {f"{n}:key": b"%d" % n for n in range(200)}
    one.client().mset(stored)
    (tmp_path / "plan.json").write_text(cli("plan", one.config, two.config, "--json").stdout)
    cli("migrate", tmp_path / "plan.json", "--yes")
    cli("cleanup", tmp_path / "plan.json", "--yes")
    assert 0 < nodes[1].call("DBSIZE") == len(stored) - nodes[0].call("DBSIZE")
    assert two.client().mget(list(stored)) == list(stored.values())


def test_a_memcached_pool_is_declined(servers, cli):
    nodes = servers.memcached(2)
    for scheme, options in ("twemproxy", {"redis": False}), ("modulo", {}), ("libmemcached", {}):
        pool = Pool(cli, servers, nodes, topology(scheme, nodes[:1], **options), topology(scheme, nodes, **options))
        assert "shardroute diff" in pool.migrate(status=2).stderr
