"""Groups, candidates, tags, spans, fields and identification."""

from pathlib import Path

import pytest

from shardroute import Error, Router, identify, slot

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("container", [list, tuple, iter])
def test_groups_hold_the_callers_own_keys_with_their_positions(router, container):
    keys = [f"user:{n}" if n % 2 else b"user:%d" % n for n in range(20_000)]
    groups = router.group(container(keys))
    assert [group.node for group in groups] == list(router.nodes)
    assert sorted(at for group in groups for at in group.positions) == list(range(len(keys)))
    for group in groups:
        assert all(key is keys[at] for key, at in zip(group.keys, group.positions, strict=True))
        assert (set(router.route_many(group.keys)), group.slots) == ({group.node}, None)


def test_groups_have_slots_and_list_unowned_keys_apart(half_cluster):
    groups = half_cluster.group(["foo", "bar", b"{bar}2"])
    [group], unowned = groups, groups.unowned
    assert (group.keys, group.positions, group.slots) == (["bar", b"{bar}2"], [1, 2], [5061, 5061])
    assert (unowned.node, unowned.keys, unowned.positions, unowned.slots) == (None, ["foo"], [0], [12182])
    assert not half_cluster.group([])


def test_a_generator_may_refill_one_buffer(half_cluster):
    def refill(buffer):
        for key in b"foo", b"bar":
            buffer[:] = key
            yield buffer

    groups = half_cluster.group(refill(bytearray()))
    assert (groups[0].keys, groups.unowned.keys) == ([b"bar"], [b"foo"])


def test_group_refuses_what_is_not_keys(router):
    with pytest.raises(TypeError, match="put a single one in a list"):
        router.group("user:1")
    with pytest.raises(TypeError, match=r"keys\[1\]: got int"):
        router.group(["a", 1])


def test_candidates_start_at_the_owner_and_end_with_the_nodes(router):
    nodes = router.candidates("user:1", 99)
    assert (nodes[0], len(nodes), set(nodes)) == (router.route("user:1"), 4, set(router.nodes))
    assert router.candidates("user:1", 2) == nodes[:2]
    with pytest.raises(Error, match="n: got -1, expected 0 or more"):
        router.candidates("user:1", -1)


def test_a_tag_lands_where_it_was_asked_to(half_cluster):
    assert slot(half_cluster.tag(slot=42)["delimited"] + ":cart") == 42
    assert half_cluster.route(half_cluster.tag(node=half_cluster.nodes[0])["delimited"]).addr == "a:1"
    with pytest.raises(Error, match="slot: got 70000, expected 0 to 16383"):
        half_cluster.tag(slot=70000)
    with pytest.raises(TypeError, match="either"):
        half_cluster.tag()


def test_a_span_of_ids_gives_each_node_its_part():
    parts = Router.load(EXAMPLES / "ranges.yaml").route_span("user:", 30, 40)
    assert [(p["node"]["addr"], p["first"], p["last"]) for p in parts] == [("R0", "30", "33"), ("R1", "34", "40")]


def test_a_span_of_bytes_need_not_be_text():
    ranges = [{"end": "m", "node": "A"}, {"start": "m", "node": "B"}]
    router = Router(
        {"scheme": "range", "nodes": ["A", "B"], "tables": [{"prefix": "", "by": "bytes", "ranges": ranges}]}
    )
    first, second = router.route_span("", start="k", end=b"\xff")
    assert (first["start"], first["end"], second["end_hex"]) == ("k", "m", "ff")


def test_fields_come_in_order_or_by_name():
    router = Router.load(EXAMPLES / "tenants.yaml")
    owner = router.route("acme:cart:1:2")
    assert router.route_fields(["acme", b"cart", "1:2"]) is owner
    assert router.route_fields({"rest": "1:2", "tenant": "acme", "kind": "cart"}) is owner
    with pytest.raises(Error, match='expected "tenant", "kind" and "rest"'):
        router.route_fields({"tenant": "acme", "kind": "cart", "key": "1"})
    with pytest.raises(TypeError, match=r"fields\[2\]: got int"):
        router.route_fields(["acme", "cart", 1])


def test_observations_are_pairs_a_dict_or_text(router, keys):
    seen = {key: router.route(key).addr for key in keys[:100]}
    text = "".join(f"{key}\t{addr}\r\n" for key, addr in seen.items())
    found = identify(seen, router)
    assert found["matches"][0]["share"] == 1
    assert identify(iter(seen.items()), router.to_dict()) == identify(text, router) == found
    assert identify(seen, router.to_dict()["nodes"])["matches"][0]["share"] == 1
    with pytest.raises(TypeError, match=r"observed\[0\]: got str"):
        identify(["ab"])
