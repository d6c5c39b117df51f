"""Code that mypy checks against the installed stubs. Under --strict, an ignore that hides nothing is an error."""

from pathlib import Path
from typing import assert_type

from shardroute import Error, Node, Router, analyze, diff, plan, slot, slot_many
from shardroute.redis import AsyncShardedRedis, ShardedRedis


def use(router: Router, by_name: dict[str, int], by_node: dict[Node, str], error: Error) -> None:
    assert_type(Router({"scheme": "modulo", "nodes": ["a:1"]}), Router)
    assert_type(Router.load(Path("nutcracker.yml"), pool="cache"), Router)
    assert_type(slot_many(key for key in (b"a", b"b")), list[int])
    assert_type(router.route("a"), Node | None)
    assert_type(router.route_indexes(["a"], unowned=-1)[0], int)
    assert_type(router.edit(), Router)
    assert_type(router.edit(add=["a:1", {"addr": "b:1"}], replace=by_node, weights=by_name), Router)
    assert_type(diff(router, router.without(router.nodes[:1]))["moved"], float)
    assert_type(router.group([b"a"])[0].keys, list[bytes])
    assert_type(router.route_command(["SET", b"a", 1.5]).node, Node | None)
    assert_type(plan(router, add=["a:1"], batch=10)["batches"][0]["moves"][0]["first"], int)
    assert_type(analyze(router, Path("load.csv"))["nodes"][0]["requests"], int)
    diff(router, qsp=5)  # type: ignore[call-arg]
    assert_type(error.code, str)
    slot(5)  # type: ignore[arg-type]
    router.edit(weights={"a": "heavy"})  # type: ignore[dict-item]


async def use_adapters(router: Router) -> None:
    assert_type(ShardedRedis(router).get("a"), bytes | str | None)
    assert_type(ShardedRedis(router).client_for("a").incr("a"), int)
    assert_type(await AsyncShardedRedis(router).mget("a", "b"), list[bytes | str | None])
    ShardedRedis("topology.json")  # type: ignore[arg-type]
