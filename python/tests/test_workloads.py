"""Diffs, plans, analyses and capacity: each equals the command line's --json."""

import functools
import html
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from shardroute import Analyzer, Error, Router, analyze, capacity, diff, plan, plan_script

ROWS = [{"key": f"{{t{n % 40}}}:{n}", "bytes": n + 1, "requests": n * n} for n in range(300)]
CLUSTER = Router(
    {
        "scheme": "redis-cluster",
        "nodes": [{"addr": f"n{n}:1", "slots": [[n * 4096, n * 4096 + 4095]]} for n in range(4)],
    }
)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cluster.json").write_text(json.dumps(CLUSTER.to_dict()))
    lines = ["Key;Bytes;Requests", *(";".join(map(str, row.values())) for row in ROWS)]
    (tmp_path / "load.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")


def cli(words):
    command = [sys.executable, "-m", "shardroute", *words.split(), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_diff_takes_the_commands_options():
    ours = diff(CLUSTER, add=["n4:1"], load="load.csv", qps=10_000, hit_rate="99%", db_capacity=9000, max_moved=0.9)
    options = "--load load.csv --qps 10000 --hit-rate 99% --db-capacity 9000 --max-moved 90%"
    assert ours == cli(f"diff cluster.json --add n4:1 {options}")
    assert diff(CLUSTER, fail=CLUSTER.nodes[:1]) == cli("diff cluster.json --fail n0:1")


def test_diff_lists_the_keys_that_move():
    moved = diff(CLUSTER, keys=iter(["foo", "bar"]), fail=["n2:1"], list=True)["list"]
    assert [(key["key"], key["from"], key["to"]) for key in moved] == [("foo", "n2:1", None)]


def test_plan_takes_the_commands_options():
    assert plan(CLUSTER, add=["n4:1"]) == cli("plan cluster.json --add n4:1")
    ours = plan(CLUSTER, add=["n4:1"], load=ROWS, by="requests", batch=2, bandwidth="100Mbit/s")
    assert ours["batches"]
    assert ours == cli("plan cluster.json --add n4:1 --load load.csv --by requests --batch 2 --bandwidth 100Mbit/s")


def test_a_workload_of_one_node_is_ranked_only_when_it_is_said_to_be_whole():
    keys = [key for key in (f"key:{number}" for number in range(3000)) if CLUSTER.route(key).index == 0]
    assert analyze(CLUSTER, keys)["uncovered"]
    assert not analyze(CLUSTER, keys, whole_load=True).get("uncovered")


def test_only_a_codis_plan_has_a_script():
    codis = Router({"scheme": "codis", "nodes": [{"addr": "a:1", "name": "1", "slots": [[0, 1023]]}]})
    assert "--slot-action" in plan_script(plan(codis, add=[{"addr": "b:1", "name": "2"}]))
    with pytest.raises(Error, match="shardroute migrate"):
        plan_script(plan(CLUSTER, add=["n4:1"]))


def test_a_workload_is_a_path_a_file_or_rows(tmp_path):
    expected, path = cli("analyze cluster.json --load load.csv --top 3"), tmp_path / "load.csv"
    for load in path, "load.csv", io.BytesIO(path.read_bytes()), io.StringIO(path.read_text("utf-8")), iter(ROWS):
        assert analyze(CLUSTER, load, top=3) == expected


def test_results_draw_themselves_and_pickle_as_plain_dicts():
    results = [diff(CLUSTER, add=["<b>:1"]), plan(CLUSTER, add=["<b>:1"]), analyze(CLUSTER, ["<b>:1"] * 2)]
    for drawn in *results, CLUSTER.edit(add=["<b>:1"]):
        page = drawn._repr_html_()
        assert "<b>:1" in html.unescape(page)
        assert "<b>:1" not in page
    assert [(type(copy), copy) for copy in pickle.loads(pickle.dumps(results))] == [(dict, r) for r in results]


def test_parts_pickle_and_merge():
    parts = [Analyzer(CLUSTER) for _ in range(3)]
    for number, part in enumerate(parts):
        part.add(ROWS[number::3])
    merged, whole = functools.reduce(Analyzer.merge, pickle.loads(pickle.dumps(parts))).result(), analyze(CLUSTER, ROWS)
    assert (merged["nodes"], merged["hot_keys"]) == (whole["nodes"], whole["hot_keys"])
    with pytest.raises(Error, match="another topology"):
        parts[0].merge(Analyzer(CLUSTER.edit(add=["n4:1"])))


def test_a_failed_add_counts_nothing():
    analyzer = Analyzer(CLUSTER)
    analyzer.add(["a"])
    with pytest.raises(TypeError, match=r"load\[5000\]: got int"):
        analyzer.add(["b"] * 5000 + [1])
    assert analyzer.result()["rows"] == 1


@pytest.mark.parametrize(
    ("load", "kind", "message"),
    [
        ([], Error, "got no keys"),
        ({"a": 5}, TypeError, "load: got dict"),
        ([{"key": "a", "size": 1}], Error, r"load\[0\]: got the field 'size'"),
        ([{"key": "a", "bytes": -1}], Error, r"load\[0\].bytes: got -1"),
        (["a"] * 5000 + [{"key": "a", "bytes": 1}], Error, "first 4096 rows lack"),
        ("missing.csv", FileNotFoundError, "missing.csv"),
    ],
)
def test_a_bad_workload_is_named(load, kind, message):
    with pytest.raises(kind, match=message):
        analyze(CLUSTER, load)


def test_capacity_takes_text_or_numbers():
    assert capacity(data="40GB", qps=120_000, copies=2, shards=None) == cli(
        "capacity --data 40GB --qps 120000 --copies 2"
    )


@pytest.mark.parametrize("call", [diff, plan])
def test_a_misspelt_keyword_is_refused(call):
    with pytest.raises(Error, match="wieghts"):
        call(CLUSTER, wieghts={"n0:1": 2})


@pytest.mark.parametrize("call", [diff, plan])
def test_hex_is_for_a_file_and_is_never_ignored(call):
    assert call(CLUSTER, add=["n4:1"], load=io.StringIO("666f6f"), hex=True) == call(
        CLUSTER, add=["n4:1"], load=["foo"]
    )
    for workload in {}, {"load": ["666f6f"]}, {"keys": ["666f6f"]}:
        with pytest.raises(Error, match=r"^hex: "):
            call(CLUSTER, add=["n4:1"], hex=True, **workload)


@pytest.mark.parametrize("call", [diff, plan])
def test_a_workloads_own_exception_comes_through(call):
    with pytest.raises(ZeroDivisionError):
        call(CLUSTER, add=["n4:1"], load=(str(1 / n) for n in range(-5000, 1)))


@pytest.mark.parametrize(("call", "notes"), [(diff, "notes"), (plan, "warnings")])
def test_a_workloads_notes_are_in_the_commands_result_too(call, notes, tmp_path):
    (tmp_path / "wide.csv").write_text("key,bytes,colour\na,1,red\n")
    ours = call(CLUSTER, add=["n4:1"], load="wide.csv")
    assert any("colour" in note for note in ours[notes])
    assert ours == cli(f"{call.__name__} cluster.json --add n4:1 --load wide.csv")


def test_logs_are_compared_however_they_arrive(tmp_path):
    router = Router({"scheme": "modulo", "nodes": ["a:1"]})
    paths = [tmp_path / "1.log", tmp_path / "2.log"]
    for path, step in zip(paths, [0.1, 0.02], strict=True):
        lines = (f'{1.7e9 + n * step:.6f} [0 c:5000] "get" "{path.stem}:{n}"\n' for n in range(100))
        path.write_text("OK\n" + "".join(lines))
    analyzer = Analyzer(router)
    for path in paths:
        analyzer.add(path)
    with pytest.raises(Error, match=r"2\.log spans 2\.0 s"):
        pickle.loads(pickle.dumps(analyzer)).result()
    with pytest.raises(Error, match=r"2\.log spans 2\.0 s"):
        analyze(router, paths)
    assert analyze(router, paths, whole_load=True)["requests"] == 200


def test_dumps_are_workloads_alone_or_together():
    samples = Path(__file__).parents[2] / "tests/samples/rdb"
    expected = json.loads((samples / "expected.json").read_text())
    dumps = [samples / "redis-7.0.rdb.gz", samples / "valkey-9.1-importing.rdb"]
    counts = [len(expected[dump.name]["keys"]) for dump in dumps]
    assert analyze(CLUSTER, io.BytesIO(dumps[0].read_bytes()))["keys"] == counts[0]
    assert diff(CLUSTER, add=["new:1"], load=dumps)["keys"] == sum(counts)
    with pytest.raises(Error, match="cut short"):
        analyze(CLUSTER, io.BytesIO(dumps[1].read_bytes()[:99]))
