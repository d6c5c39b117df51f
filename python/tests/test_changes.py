import pytest

from shardroute import Error, Router, diff


def modulo(count):
    return {"scheme": "modulo", "hash": "crc32", "nodes": [f"n{number}:1" for number in range(count)]}


@pytest.mark.parametrize("pick", [lambda node: node, lambda node: node.name, lambda node: node.addr])
def test_a_node_is_picked_by_itself_its_name_or_its_address(router, keys, pick):
    node = pick(router.nodes[1])
    for changed, state in [(router.without([node]), "down"), (router.edit(remove={node}), "removed")]:
        assert [node.state for node in changed.nodes] == ["up", state, "up", "up"]
        assert set(changed.route_indexes(keys)) == {0, 2, 3}
    assert router.edit(replace={node: "new:1"}).nodes[1].addr == "new:1"
    assert router.edit(weights={node: 3}).nodes[1].weight == 3
    assert set(router.route_indexes(keys)) == {0, 1, 2, 3}


def test_an_edit_equals_the_edited_document(router, document):
    new = {"addr": "10.0.0.9:6379", "name": "s9", "weight": 2}
    expected = Router(document | {"hash": "murmur", "nodes": [*document["nodes"], new]})
    assert router.edit(add=iter([new]), options={"hash": "murmur"}).to_dict() == expected.to_dict()


def test_an_unknown_node_is_refused(router):
    with pytest.raises(Error, match="s7") as caught:
        router.without(["s7"])
    assert caught.value.code == "unknown_node"


def test_one_node_cannot_be_changed_in_two_ways(router):
    with pytest.raises(Error, match=r"^weights: .*s1.* twice") as caught:
        router.edit(weights={"s1": 2, router.nodes[1]: 3})
    assert caught.value.code == "invalid_edit"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"add": "a:1"}, "add: got str, expected an iterable of nodes"),
        ({"add": {"addr": "a:1"}}, "add: got dict, expected an iterable of nodes"),
        ({"remove": "s1"}, "remove: got str, expected an iterable of nodes"),
        ({"remove": ["s1", 2]}, r"remove\[1\]: got int, expected a Node"),
        ({"replace": ["s1"]}, "replace: got list, expected a dict"),
        ({"options": "hash=md5"}, "options: got str, expected a dict"),
    ],
)
def test_an_edit_of_the_wrong_type_is_refused(router, change, message):
    with pytest.raises(TypeError, match=message):
        router.edit(**change)


def test_one_name_is_not_a_list_of_nodes(router):
    with pytest.raises(TypeError, match="nodes: got str, expected an iterable of nodes; put a single one in a list"):
        router.without("s1")


@pytest.mark.parametrize(("after", "moved"), [(4, 0), (5, 0.8), (8, 0.5)])
def test_modulo_moves_the_known_share(after, moved):
    result = diff(modulo(4), Router(modulo(after)))
    assert (result["method"], result["moved"]) == ("exact", pytest.approx(moved))
    assert sum(flow["share"] for flow in result["flows"]) == pytest.approx(moved)


def test_a_new_address_for_a_named_server_moves_nothing(router):
    result = diff(router, router.edit(replace={"s0": "new:1"}))
    assert result["moved"] == 0
    assert 0.15 < result["readdressed"] < 0.35


def test_a_diff_counts_given_keys(router, keys):
    result = diff(router, router.edit(remove=["s0"]), keys=keys)
    assert (result["method"], result["moved"]) == ("counted", router.route_indexes(keys).count(0) / len(keys))


def test_no_keys_do_not_pass_for_an_exact_diff(router):
    with pytest.raises(Error, match="keys"):
        diff(router, router, keys=[])


def test_a_diff_says_which_side_is_wrong(router):
    with pytest.raises(TypeError, match=r"^before: got str, expected a Router or a dict"):
        diff("nutcracker.yml", router)
    with pytest.raises(Error, match=r"(?s)^nodes: .*given as `after`"):
        diff(router, modulo(0))
