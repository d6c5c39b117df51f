"""`verify` on each kind of difference, and `migrate` on the same."""

import json

import pytest
from pools import LISTS, Pool, grown, replaced, topology
from runs import info

# Each names a key, and commands that make its two copies differ in one small way. The first group runs on the source
# before the copy, and the second on the target after it.
DIFFERENCES = {
    "value": (["SET value a"], ["SET value b"]),
    "type": (["SADD type a"], ["DEL type", "RPUSH type a"]),
    "order": (["RPUSH order a b"], ["LMOVE order order LEFT RIGHT"]),
    "member": (["SADD member a b"], ["SREM member a", "SADD member c"]),
    "score": (["ZADD score 1 a"], ["ZADD score 1.0000000001 a"]),
    "field": (["HSET field a 1 b 2"], ["HSET field a 2 b 1"]),
    "ttl": (["SET ttl a EX 600"], ["EXPIRE ttl 653"]),
    "no-ttl": (["SET no-ttl a EX 600"], ["PERSIST no-ttl"]),
    "entry": (["XADD entry 1-1 a 1"], ["DEL entry", "XADD entry 1-1 a 2"]),
    "last-id": (["XADD last-id 1-1 a 1"], ["XSETID last-id 9-9"]),
    "group": (["XADD group 1-1 a 1"], ["XGROUP CREATE group g 0"]),
    "group-id": (["XADD group-id 1-1 a 1", "XGROUP CREATE group-id g 0"], ["XGROUP SETID group-id g 1-1"]),
    "pending": (
        [
            *(f"XADD pending 1-{n} a 1" for n in range(1, 5)),
            "XGROUP CREATE pending g 0",
            "XREADGROUP GROUP g c STREAMS pending >",
            "XACK pending g 1-2",
        ],
        ["XACK pending g 1-3", "XCLAIM pending g c 0 1-2 FORCE"],
    ),
}
FIELD_TTL = (["HSET field-ttl a 1", "HEXPIRE field-ttl 600 FIELDS 1 a"], ["HEXPIRE field-ttl 6000 FIELDS 1 a"])


def run_all(server, lines):
    for line in lines:
        server.call(*line.split())


@pytest.fixture
def differences(flavour):
    return DIFFERENCES | ({} if flavour.name == "redis7" else {"field-ttl": FIELD_TTL})


def test_each_small_difference_is_found(servers, cli, flavour, differences):
    pool = replaced(servers, cli, flavour, count=5)
    for make, _ in differences.values():
        run_all(pool.source, make)
    pool.migrate()
    for name, (_, change) in differences.items():
        run_all(pool.target, change)
        assert pool.verify(status=1) == {"different": {name.encode()}}
        pool.migrate("--on-conflict", "source", "--discard-changes")
    assert pool.verify() == {}


def test_each_small_difference_is_a_conflict(servers, cli, flavour, differences):
    pool = replaced(servers, cli, flavour, count=5)
    for make, change in differences.values():
        run_all(pool.source, make)
        run_all(pool.target, [*make, *change])
    report = json.loads(pool.migrate("--json", status=3).stdout)
    assert [name for name in differences if not pool.source.call("EXISTS", name)] == []
    assert report["conflicts"]["count"] == len(differences)


def test_missing_extra_and_stray_keys_are_told_apart_and_nothing_is_written(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    pool.migrate()
    missing, _, new = pool.moving(b"\xff")
    new.delete(missing)
    extra, _, new = pool.unused(b"extra")
    new.set(extra, 1)
    names = [b"stray:%d" % n for n in range(100)]
    old, new = pool.owners(pool.before, names), pool.owners(pool.after, names)
    stray = next(name for name in names if pool.nodes[0] not in (old[name], new[name]))
    pool.nodes[0].client().set(stray, 1)

    def writes():
        return [info(node, "persistence")["rdb_changes_since_last_save"] for node in pool.nodes]

    before = writes()
    assert pool.verify(status=1) == {"missing": {missing}, "extra": {extra}, "strays": {stray}}
    assert extra.decode() in cli("verify", pool.plan, status=1).stdout
    assert writes() == before


def test_before_a_copy_every_moving_key_is_missing_and_the_list_is_cut(servers, cli):
    pool = replaced(servers, cli, count=1000)
    report = json.loads(cli("verify", pool.plan, "--json", status=1).stdout)
    assert report["keys"] == len(pool.expected)
    assert [report[name]["count"] for name in LISTS] == [len(pool.expected), 0, 0, 0, 0]
    assert 0 < cli("verify", pool.plan, status=1).stdout.count("hash:") < 200
    assert {entry["addr"] for entry in report["missing"]["keys"]} <= {node.addr for node in pool.nodes}


def test_a_topology_has_strays_until_the_old_copies_are_cleaned_up(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    assert pool.verify(of=pool.before) == {}
    pool.migrate()
    report = json.loads(cli("verify", pool.after, "--json", status=1).stdout)
    assert report["strays"]["count"] == len(pool.moving_keys(b""))
    pool.cleanup()
    assert pool.verify(of=pool.after) == {}


def test_a_key_that_no_range_owns_is_listed_and_never_deleted(servers, cli):
    old, new = servers.redis(2)

    def ranges(node, last):
        table = {"prefix": "user:", "ranges": [{"last": last, "node": node.addr}]}
        return topology("range", [node], tables=[table])

    pool = Pool(cli, servers, [old, new], ranges(old, 9), ranges(new, 8))
    pool.put({b"user:%d" % n: b"%d" % n for n in range(10)})
    pool.begin().finish(2, 3)
    assert pool.verify(status=1)["unowned"] == {b"user:9"}
    pool.begin(command="cleanup").finish(0, 2, 3)
    assert old.call("GET", "user:9") == "9"
