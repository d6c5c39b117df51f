"""Cluster replies, redirects, commands and slot sets. Live replies are in tests/servers/test_python_examples.py."""

import enum
import json
import operator
import pickle
from pathlib import Path

import pytest

from shardroute import CommandTable, Error, Router, SlotSet, check, parse_redirect

SAMPLES = Path(__file__).parents[2] / "tests" / "samples" / "cluster"


@pytest.fixture
def cluster():
    nodes = [
        {"addr": "a:1", "slots": [[0, 8191]]},
        {"addr": "b:1", "replicas": ["c:1", "d:1"], "slots": [[8192, 16383]]},
    ]
    return Router({"scheme": "redis-cluster", "nodes": nodes})


def test_a_reply_reads_the_same_as_values_and_as_its_own_bytes():
    values = json.loads((SAMPLES / "healthy-redis7.shards-json2.json").read_text())
    wire = (SAMPLES / "healthy-redis7.slots-resp2.bin").read_bytes()
    assert Router.from_reply(values).to_dict() == Router.from_reply(wire).to_dict()


def test_views_merge_by_epoch():
    def view(epochs, slots):
        lines = zip("ab", epochs, slots, strict=True)
        return "".join(f"{id * 40} {id}:1@2 master - 0 0 {epoch} connected {own}\n" for id, epoch, own in lines)

    old, new = view([1, 2], ["0-99", "100-199"]), view([3, 2], ["0-149", "150-199"])
    assert Router.from_replies([old, new]).owner(120).addr == Router.from_replies([new, old]).owner(120).addr == "a:1"


def test_check_takes_a_topology_or_replies(half_cluster):
    assert [[8192, 16383]] in [finding.get("slots") for finding in check(half_cluster)["findings"]]
    assert check(half_cluster.to_dict(), fail=["a:1"]) == check(half_cluster, fail=half_cluster.nodes)
    reply = (SAMPLES / "healthy-redis7.nodes.txt").read_bytes()
    assert check(reply, reply) == check(reply.decode(), reply.decode())


def test_owner_takes_only_slots(half_cluster):
    assert (half_cluster.owner(8191), half_cluster.owner(8192)) == (half_cluster.nodes[0], None)
    for bad in -1, 16384, 1 << 70:
        with pytest.raises(Error, match="expected 0 to 16383"):
            half_cluster.owner(bad)
    with pytest.raises(TypeError):
        half_cluster.owner("5")


def test_moved_gives_a_new_router_and_ask_does_not(cluster):
    moved = cluster.moved(parse_redirect(b"-MOVED 12182 :7000\r\n", host="e"))
    assert (moved.route("foo").addr, cluster.route("foo").addr) == ("e:7000", "b:1")
    assert moved.nodes[0] is cluster.nodes[0]
    ask = parse_redirect("ASK 12182 e:7000")
    assert (ask.kind, ask.addr, ask.asking, ask.refresh) == ("ask", "e:7000", True, False)
    assert cluster.moved(ask).nodes == cluster.nodes
    assert parse_redirect("ERR no") is parse_redirect(b"\xff") is parse_redirect(OSError("reset")) is None


def test_only_reads_go_to_replicas(cluster):
    assert [cluster.route_read("foo", turn=turn) for turn in range(3)] == ["c:1", "d:1", "c:1"]
    assert [cluster.route_command([name, "foo"]).reader() for name in ("GET", "INCR")] == ["c:1", "b:1"]


def test_a_command_routes_by_its_keys(cluster):
    route = cluster.route_command(("EVAL", "return 1", 2, "foo", b"{foo}2", 0.5))
    assert (route.kind, route.node, route.slot, route.keys) == ("node", cluster.nodes[1], 12182, [3, 4])


def test_a_split_command_spells_numbers_as_redis_py_does(cluster):
    level = enum.IntEnum("Level", ["LOW"]).LOW
    route = cluster.route_command(["MSET", "foo", 1e22, "bar", level, "{foo}2", b"\xff"])
    assert [(part.node.addr, part.args, part.positions) for part in route.parts] == [
        ("b:1", [b"MSET", b"foo", b"1e+22", b"{foo}2", b"\xff"], [0, 2]),
        ("a:1", [b"MSET", b"bar", b"1"], [1]),
    ]


@pytest.mark.parametrize("args", ["GET foo", ["GET", None], ["GET", True]])
def test_arguments_of_other_types_are_refused(cluster, args):
    with pytest.raises(TypeError, match="args"):
        cluster.route_command(args)


def test_a_transaction_has_one_route_or_none(cluster):
    assert cluster.route_transaction([["MULTI"], ["INCR", "foo"], ["GET", "{foo}2"], ["EXEC"]]).slot == 12182
    with pytest.raises(Error, match=r"12182.*5061"):
        cluster.route_transaction([["INCR", "foo"], ["GET", "bar"]])


def test_a_table_learns_a_modules_commands(cluster):
    with pytest.raises(Error, match=r"(?i)my\.get"):
        cluster.route_command(["MY.GET", "foo"])
    parsed = {"name": "my.get", "arity": 2, "flags": [], "first_key_pos": 1, "last_key_pos": 1, "step_count": 1}
    wire = b"*1\r\n*6\r\n$6\r\nmy.get\r\n:2\r\n*0\r\n:1\r\n:1\r\n:1\r\n"
    for reply in [[b"my.get", 2, {b"readonly"}, 1, 1, 1]], {"my.get": parsed}, wire:
        assert cluster.route_command(["MY.GET", "foo"], CommandTable(reply)).slot == 12182


@pytest.mark.parametrize("name", ["or_", "and_", "sub", "xor", "lt", "le", "eq", "ne", "ge", "gt"])
def test_slot_sets_behave_as_sets(name):
    apply, sets = getattr(operator, name), [set(), {1}, {1, 2, 16383}, {2, 3}]
    for left in sets:
        for right in sets:
            got = apply(SlotSet(left), SlotSet(right))
            assert (got if isinstance(got, bool) else set(got)) == apply(left, right)


def test_a_slot_set_is_made_of_text_slots_or_ranges():
    slots = SlotSet("0-9 12")
    assert {slots, SlotSet([12, (0, 9)]), pickle.loads(pickle.dumps(slots))} == {slots}
    assert (len(slots), 12 in slots, -1 in slots, (~slots).ranges) == (11, True, False, ((10, 11), (13, 16383)))


def test_a_pickled_router_knows_its_nodes_other_addresses():
    router = Router.parse(f"{'a' * 40} 10.0.0.1:6379@16379,one.example master - 0 0 1 connected 0-16383")
    redirect = parse_redirect("MOVED 12182 one.example:6379")
    assert len(pickle.loads(pickle.dumps(router)).moved(redirect).nodes) == 1
