import copy
import multiprocessing
import pickle
import types
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from shardroute import Error, Node, Router


def test_routes_give_the_routers_own_nodes(router, keys):
    assert all(node is router.nodes[node.index] for node in [*router.route_many(keys), *map(router.route, keys)])


def test_a_node_has_the_documents_fields(router, half_cluster):
    node = router.nodes[2]
    assert (node.index, node.addr, node.name, node.weight) == (2, "10.0.0.2:6379", "s2", 1)
    assert (node.replicas, node.state, node.slots) == ((), "up", None)
    assert half_cluster.nodes == (Node(0, "a:1", replicas=["b:1"], slots=[(0, 8191)]),)
    assert half_cluster.nodes[0].slots == ((0, 8191),)


def test_nodes_compare_and_hash_by_value(router, document):
    connections = {node: node.name for node in router.nodes}
    assert [connections[node] for node in Router(document).nodes] == ["s0", "s1", "s2", "s3"]
    assert router.nodes[0] != router.nodes[1]
    assert router.nodes[0] != router.nodes[0].addr
    assert router.nodes[0] != router.edit(weights={"s0": 2}).nodes[0]


def test_nothing_can_be_changed_in_place(router):
    for owner, attribute in [(router, "nodes"), (router, "route"), (router.nodes[0], "addr")]:
        with pytest.raises(AttributeError):
            setattr(owner, attribute, None)


def test_route_needs_a_router():
    with pytest.raises(TypeError, match="Router"):
        Router.route("not a router", "foo")


def test_reprs_say_what_matters(router):
    assert repr(router) == f"<shardroute.Router twemproxy, 4 nodes, fingerprint {router.fingerprint}>"
    assert repr(router.nodes[0]) == "Node(index=0, addr='10.0.0.0:6379', name='s0', weight=1)"


def test_a_key_with_no_owner_gives_none(half_cluster):
    assert half_cluster.route("foo") is None
    assert half_cluster.route_many(["foo", "bar"]) == [None, half_cluster.nodes[0]]


def test_indexes_are_int32(router):
    view = memoryview(router.route_indexes(["a", "b"]))
    assert (view.format, view.itemsize, len(view)) == ("i", 4, 2)


def test_indexes_need_a_stand_in_for_no_owner(half_cluster):
    keys = ["bar"] * 1500 + ["foo"]
    with pytest.raises(Error, match="1500") as caught:
        half_cluster.route_indexes(keys)
    assert caught.value.code == "unowned"
    assert half_cluster.route_indexes(keys, unowned=-1).tolist() == [0] * 1500 + [-1]
    assert half_cluster.route_indexes(["foo", "bar"], unowned=9).tolist() == [9, 0]


def test_explain_shows_the_tag_slot_and_node(half_cluster):
    explanation = half_cluster.explain("{bar}.x")
    assert (explanation["tag"], explanation["slot"], explanation["node"]["addr"]) == ("bar", 5061, "a:1")
    assert half_cluster.explain(b"\xff")["key_hex"] == "ff"


def test_a_trap_is_warned_of(router, document):
    assert router.warnings == []
    assert any("crc32" in warning for warning in Router(document | {"hash": "crc32"}).warnings)


def test_the_fingerprint_follows_the_placement(router, document):
    assert router.fingerprint.startswith("1:")
    assert Router(router.to_dict()).fingerprint == router.fingerprint
    assert Router(document | {"hash": "murmur"}).fingerprint != router.fingerprint


def test_a_document_may_use_any_mapping_and_tuples(router, document):
    frozen = types.MappingProxyType(document | {"nodes": tuple(map(types.MappingProxyType, document["nodes"]))})
    assert Router(frozen).to_dict() == router.to_dict()


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_routers_and_nodes_survive_copying(router, half_cluster, keys, clone):
    for original in [router, half_cluster, router.without(["s1"]), router.edit(remove=["s1"])]:
        assert clone(original).route_many(keys) == original.route_many(keys)
        assert clone(original).nodes == original.nodes
        assert tuple(map(clone, original.nodes)) == original.nodes


def test_warnings_survive_pickling(document, half_cluster):
    for original in [Router(document | {"hash": "crc32"}), half_cluster.without(["a:1"])]:
        assert pickle.loads(pickle.dumps(original)).warnings == original.warnings != []


def test_a_router_travels_to_another_process(router, keys):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(router.route_many, keys).result() == router.route_many(keys)
        assert pool.submit(router.route, "foo").result() in set(router.nodes)
        assert pool.submit(router.without, ["nobody"]).exception().code == "unknown_node"


def test_threads_share_a_router(router, keys):
    def work(down):
        return router.without([down]).route_many(keys), [router.route(key) for key in keys]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, router.nodes * 8)) == list(map(work, router.nodes)) * 8
