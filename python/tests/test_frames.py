"""Columns and tables from the real Polars, pandas and DuckDB, and answers handed back to them."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from shardroute import Analyzer, Error, analyze, diff, slot, slot_indexes, slot_many

KEYS = [None if n % 7 == 3 else f"{{ü{n % 50}}}" * (n % 2) + "k" * (n % 30) for n in range(3000)]
BINARY = [key if key is None else key.encode() + b"\xff\0" for key in KEYS]
WORDS = sorted(set(KEYS) - {None})
ROWS = [{"key": f"{{t{n % 40}}}:{n}", "bytes": n + 1, "requests": n * n} for n in range(5000)]


def query(sql, **columns):
    connection = duckdb.connect()
    connection.register("given", pa.table(columns or {"key": KEYS}))
    return connection.sql(sql)


def polars_shapes(series):
    chunked = pl.concat([series[700:], series[:0], series[3:700]], rechunk=False)
    return [series, series[13:1001], series[5:5], chunked, series[::-3], series.drop_nulls()]


def check(router, column, keys):
    assert list(slot_indexes(column(), null=-1)) == [-1 if key is None else slot(key) for key in keys]
    assert router.route_many(column()) == [key if key is None else router.route(key) for key in keys]


@pytest.mark.parametrize("kind", [pl.String, pl.Binary, pl.Categorical, pl.Enum(WORDS)], ids=lambda kind: str(kind)[:6])
def test_polars(router, kind):
    for series in polars_shapes(pl.Series("key", BINARY if kind == pl.Binary else KEYS, kind)):
        check(router, series.clone, series.to_list())
        check(router, series.to_frame, series.to_list())


@pytest.mark.parametrize("kind", ["str", "object", "string[python]", "category", "large_string[pyarrow]", "bytes"])
def test_pandas(router, kind):
    whole = pd.Series(BINARY) if kind == "bytes" else pd.Series(KEYS, dtype=kind)
    # The last three have row labels, which pandas exports as one more column.
    for series in (
        whole,
        whole[13:1001],
        whole[5:5],
        pd.concat([whole[700:], whole[:9]]),
        whole.dropna(),
        whole.iloc[[9, 1, 3]],
    ):
        keys = [None if pd.isna(key) else key for key in series]
        check(router, series.copy, keys)
        check(router, series.rename("key").to_frame, keys)


@pytest.mark.parametrize(
    "sql",
    [
        "from given",
        "select encode(key) from given",
        "from given limit 900 offset 13",
        "from given where false",
        "select null::varchar from range(3)",
        "select ['a', 'bb', null][n % 3 + 1]::enum('bb', 'a') from range(5000) t(n)",
        "set arrow_large_buffer_size = true; from given",
        "set arrow_output_version = '1.4'; set produce_arrow_string_view = true; from given",
    ],
)
def test_duckdb(router, sql):
    check(router, lambda: query(sql), [key for (key,) in query(sql).fetchall()])


def test_a_relation_longer_than_one_batch():
    slots = slot_indexes(query("select 'user:' || n from range(1100000) t(n)"))
    assert (len(slots), slots[0], slots[-1]) == (1_100_000, slot("user:0"), slot("user:1099999"))


def test_every_library_takes_the_result_without_a_copy():
    slots = slot_indexes(pl.Series(["foo", "bar"]))
    taken = [
        np.asarray(slots),
        pa.array(slots).to_numpy(),
        pl.Series(slots).to_numpy(allow_copy=False),
        pd.Series(np.asarray(slots), copy=False).to_numpy(),
    ]
    assert {array.ctypes.data for array in taken} == {np.frombuffer(slots, np.int32).ctypes.data}
    del slots
    assert [(array.dtype, array.tolist()) for array in taken] == [(np.int32, [12182, 5061])] * 4


def test_a_frame_is_never_taken_for_its_labels(router):
    frame = pd.DataFrame({"key": ["foo"]})
    for call in router.group, lambda keys: diff(router, router, keys):
        with pytest.raises(TypeError, match=r"got DataFrame.*pick one of its columns"):
            call(frame)
    assert slot_many(frame) == [12182]


def test_without_pyarrow_a_series_is_read_and_a_frame_refused():
    code = """import sys; sys.modules["pyarrow"] = None
import pandas, shardroute
print(shardroute.slot_many(pandas.Series(["foo"])))
shardroute.slot_many(pandas.DataFrame({"key": ["foo"]}))"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[12182]\n"
    assert "pyarrow" in done.stderr.splitlines()[-1]


TABLES = {
    "pyarrow": lambda: pa.Table.from_pylist([ROWS[0], *ROWS])[1:],
    "chunked": lambda: pa.Table.from_batches(pa.Table.from_pylist(ROWS).to_batches(999)),
    "batch": lambda: pa.RecordBatch.from_pylist(ROWS).select(["requests", "key", "bytes"]),
    "polars": lambda: pl.DataFrame(ROWS, {"key": pl.Categorical, "bytes": pl.UInt16, "requests": pl.Int32}),
    "pandas": lambda: pd.DataFrame(ROWS, index=[0] * len(ROWS)),
    "duckdb": lambda: query("select key, bytes::hugeint as bytes, requests from given", **pl.DataFrame(ROWS).to_dict()),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_is_a_workload(router, table):
    assert analyze(router, table()) == analyze(router, ROWS)


def test_a_column_is_a_workload_and_a_null_figure_is_zero(router):
    assert analyze(router, pl.Series(WORDS)) == analyze(router, WORDS)
    rows = [{"key": "a", "bytes": None, "requests": None}, {"key": "b", "bytes": 5, "requests": None}]
    assert analyze(router, pa.Table.from_pylist(rows)) == analyze(router, rows)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.chunked_array([["a"], ["b", None]]), r"load\[2\]: got a null"),
        (
            pa.table({"key": ["a", "b"], "bytes": pa.array([1, -1], pa.int8())}),
            r"load\[1\].bytes: .* expected 0 or more",
        ),
        (pa.table({"key": ["a"], "requests": [1.5]}), "requests.*expected integers"),
        (pa.table({"key": ["a"], "size": [1]}), "got the column .size"),
        (pa.table({"bytes": [1]}), "no `key` column"),
        (pa.table({"key": [1]}), "expected one string or binary column"),
        (pa.array([], pa.string()), "got no keys"),
    ],
)
def test_a_bad_table_is_named_and_counts_nothing(router, table, message):
    analyzer = Analyzer(router)
    analyzer.add(["a"])
    with pytest.raises(Error, match=message):
        analyzer.add(table)
    assert analyzer.result()["rows"] == 1
