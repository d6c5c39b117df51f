"""The PySpark examples on a real local Spark with two workers, against the answer of one process."""

import os
import sys

import pytest
from processes import ROOT, program

import shardroute

ROWS = [{"key": f"user:{n}", "bytes": n % 1000, "requests": 10**6 // (n + 1)} for n in range(50_000)]
ROUTER = shardroute.Router({"scheme": "libketama", "nodes": [f"10.0.0.{n}:11211" for n in range(5)]})


@pytest.fixture(scope="module")
def table():
    from pyspark.sql import SparkSession

    program("java")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        yield spark.createDataFrame(ROWS, "key string, bytes long, requests long").repartition(4)


@pytest.fixture
def jobs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    import spark_jobs

    return spark_jobs


# Spark's own client leaves sockets to the collector.
@pytest.mark.filterwarnings("ignore")
def test_rows_are_partitioned_by_the_owner_that_one_process_finds(table, jobs):
    routed = jobs.by_owner(table, ROUTER).selectExpr("key", "owner", "spark_partition_id() AS part").collect()
    assert {row.key: row.owner for row in routed} == {row["key"]: ROUTER.route(row["key"]).index for row in ROWS}
    assert len({(row.owner, row.part) for row in routed}) == len(ROUTER.nodes)


@pytest.mark.filterwarnings("ignore")
def test_merged_parts_equal_one_pass(table, jobs):
    merged, whole = jobs.analyze(table, ROUTER), shardroute.analyze(ROUTER, ROWS)
    assert merged["nodes"] == whole["nodes"]
    assert [hot["key"] for hot in merged["hot_keys"]] == [hot["key"] for hot in whole["hot_keys"]]
