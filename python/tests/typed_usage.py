"""Code that mypy checks against the installed stubs. Under --strict, an ignore that hides nothing is an error."""

from pathlib import Path
from typing import assert_type

from shardroute import Error, Node, Router, diff, slot, slot_many


def use(router: Router, by_name: dict[str, int], by_node: dict[Node, str], error: Error) -> None:
    assert_type(Router({"scheme": "modulo", "nodes": ["a:1"]}), Router)
    assert_type(Router.load(Path("nutcracker.yml"), pool="cache"), Router)
    assert_type(slot_many(key for key in (b"a", b"b")), list[int])
    assert_type(router.route("a"), Node | None)
    assert_type(router.route_indexes(["a"], unowned=-1)[0], int)
    assert_type(router.edit(), Router)
    assert_type(router.edit(add=["a:1", {"addr": "b:1"}], replace=by_node, weights=by_name), Router)
    assert_type(diff(router, router.without(router.nodes[:1]))["moved"], float)
    assert_type(error.code, str)
    slot(5)  # type: ignore[arg-type]
    router.edit(weights={"a": "heavy"})  # type: ignore[dict-item]
