"""Building a router from a document, text or a file, and the errors on the way."""

import json
import os

import pytest

from shardroute import Error, Router


@pytest.mark.parametrize("form", [str, str.encode, lambda text: memoryview(text.encode())])
def test_text_may_be_str_or_bytes(router, document, form):
    assert Router.parse(form(json.dumps(document))).to_dict() == router.to_dict()


@pytest.mark.parametrize("form", [str, os.fsencode, lambda path: path])
def test_a_pool_is_picked_from_a_file(samples, form):
    router = Router.load(form(samples / "twemproxy" / "web-shop.yml"), pool="carts")
    assert [(node.name, node.weight) for node in router.nodes] == [("cart-a", 2), ("cart-b", 2), ("cart-c", 1)]


def test_a_files_pools_are_listed(samples, document):
    assert Router.pools((samples / "twemproxy" / "web-shop.yml").read_text()) == ["sessions", "carts", "fragments"]
    assert Router.pools(json.dumps(document)) == []


def test_a_files_error_names_it_and_lists_the_pools(samples):
    with pytest.raises(Error, match=r"web-shop\.yml: .*sessions"):
        Router.load(samples / "twemproxy" / "web-shop.yml")


def test_host_fills_in_a_lone_nodes_address(samples):
    path = samples / "cluster" / "lone-redis7.nodes.txt"
    assert Router.parse(path.read_text(), host="cache").route("foo").addr == "cache:7120"
    assert Router.load(path, host="cache").route("foo").addr == "cache:7120"


def test_a_file_saved_on_windows_reads_the_same(samples, tmp_path):
    clean, saved = samples / "twemproxy" / "web-shop.yml", tmp_path / "saved.yml"
    saved.write_text(clean.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Router.load(saved, "carts").to_dict() == Router.load(clean, "carts").to_dict()


def test_a_missing_file_is_the_usual_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.yml"):
        Router.load(tmp_path / "absent.yml")


def test_a_file_past_the_limit_is_refused_and_not_cut_short(document, tmp_path):
    path = tmp_path / "huge.json"
    path.write_text(json.dumps(document) + " " * 2**26)
    with pytest.raises(Error) as caught:
        Router.load(path)
    assert caught.value.code == "limit"


@pytest.mark.parametrize(
    ("build", "value", "message"),
    [(Router, "a.yml", "Router.load"), (Router.parse, {}, "Router reads a dict"), (Router.load, 0, "PathLike")],
)
def test_the_wrong_constructor_says_what_would_work(build, value, message):
    with pytest.raises(TypeError, match=message):
        build(value)


def test_errors_are_value_errors_with_a_code(document):
    with pytest.raises(ValueError, match=r"distributon.*distribution") as caught:
        Router(document | {"distributon": "ketama"})
    assert (type(caught.value), caught.value.code) == (Error, "invalid_topology")
    with pytest.raises(Error) as caught:
        Router.parse("Dear diary")
    assert caught.value.code == "unknown_format"


@pytest.mark.parametrize(
    ("weight", "found"),
    [
        (float("nan"), "NaN, expected a finite number"),
        (float("inf"), "inf, expected a finite number"),
        ({1}, "set, expected a dict, list"),
        (b"1", "bytes, expected a dict, list"),
        (2**64, "int, expected an integer that fits in 64 bits"),
        ("\ud800", "a lone surrogate"),
        ({1: 2}, "a field name of type int"),
        (True, "true, expected a number"),
    ],
)
def test_a_bad_value_is_located(document, weight, found):
    document["nodes"][2]["weight"] = weight
    with pytest.raises(Error, match=rf"^nodes\[2\]\.weight: got {found}") as caught:
        Router(document)
    assert caught.value.code == "invalid_topology"


def test_a_cycle_is_refused(document):
    document["nodes"].append(document)
    with pytest.raises(Error, match=r"^nodes\[4\]: got a dict that contains itself"):
        Router(document)


@pytest.mark.parametrize(
    ("leaf", "width", "depth"), [(0, 1, 5000), (0, 10, 12), ("x" * 2**20, 10, 5)], ids=["deep", "wide", "long"]
)
def test_a_small_object_that_stands_for_a_huge_document_is_refused(document, leaf, width, depth):
    for _ in range(depth):
        leaf = [leaf] * width
    with pytest.raises(Error) as caught:
        Router(document | {"nodes": leaf})
    assert caught.value.code == "limit"
