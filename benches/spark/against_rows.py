"""Each job of examples/spark_jobs.py, beside the same job with pylibmc called for each row."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from time import perf_counter_ns
from typing import Any

import pyarrow as pa
import spark_jobs
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession, functions

import shardroute

COPIES, ROUNDS = 20, 2
# Labels only: nothing connects to them.
SERVERS = [f"10.0.0.{number}:11211" for number in range(1, 9)]
ROUTER = shardroute.Router({"scheme": "libmemcached", "ketama_weighted": True, "nodes": SERVERS})


def with_owner(table: DataFrame) -> DataFrame:
    clients: list[Any] = []

    def owner(key: str) -> Any:
        # A client does not pickle, so each task makes its own.
        if not clients:
            import pylibmc

            clients.append(pylibmc.Client(SERVERS, behaviors={"ketama_weighted": True}))
        return clients[0].hash(key)

    return table.withColumn("owner", functions.udf(owner, "int")("key"))


def digest(routed: DataFrame) -> object:
    """Runs the job to its end, and tells which keys each partition has."""
    parts = routed.groupBy(functions.spark_partition_id(), "owner")
    return sorted(map(tuple, parts.agg(functions.count("*"), functions.bit_xor(functions.xxhash64("key"))).collect()))


def our_analysis(table: DataFrame) -> object:
    analysis = spark_jobs.analyze(table, ROUTER)
    loads = {node["addr"]: (node["bytes"], node["requests"]) for node in analysis["nodes"]}
    return loads, [hot["key"] for hot in analysis["hot_keys"]]


def their_analysis(table: DataFrame) -> object:
    """Only load by node and the hot keys, which is less than ours reports."""
    sums = with_owner(table).groupBy("owner").sum("bytes", "requests").collect()
    hot = table.groupBy("key").agg(functions.sum("requests").alias("all")).orderBy(functions.desc("all")).take(10)
    return {SERVERS[owner]: (size, requests) for owner, size, requests in sums}, [row.key for row in hot]


def race(job: str, *sides: Callable[[], object]) -> None:
    times: list[list[int]] = [[], []]
    for _ in range(ROUNDS):
        answers = []
        for side, taken in zip(sides, times, strict=True):
            start = perf_counter_ns()
            answers.append(side())
            taken.append(perf_counter_ns() - start)
        if answers[0] != answers[1]:
            sys.exit(f"{job}: we give {answers[0]}, but the peer gives {answers[1]}")
    row = {"interface": "Spark", "job": job, "unit": "ns", "ours": min(times[0]), "theirs": min(times[1])}
    print(json.dumps(row | {"peer": f"by hand: a UDF over pylibmc {version('pylibmc')}"}), flush=True)


def write_table(keys: list[str], folder: str) -> None:
    for copy in range(COPIES):
        rows = range(copy * len(keys), (copy + 1) * len(keys))
        figures = {"bytes": [row % 1000 for row in rows], "requests": [10**9 // (row + 1) for row in rows]}
        parquet.write_table(pa.table({"key": [f"{key}{copy}" for key in keys], **figures}), f"{folder}/{copy}.parquet")


def main() -> None:
    keys = Path(sys.argv[1], "mix.txt").read_text(encoding="utf-8").splitlines()
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    options: dict[str, Any] = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    builder = SparkSession.builder.master("local[2]").config(map=options).config("spark.sql.shuffle.partitions", 2)
    with tempfile.TemporaryDirectory() as folder, builder.getOrCreate() as spark:
        write_table(keys, folder)
        table, size = spark.read.parquet(folder), f"{COPIES * len(keys):,} rows"
        race(
            f"partition {size} by owner",
            lambda: digest(spark_jobs.by_owner(table.select("key"), ROUTER)),
            lambda: digest(with_owner(table.select("key")).repartition(len(SERVERS), "owner")),
        )
        race(f"analyze {size}", lambda: our_analysis(table), lambda: their_analysis(table))


if __name__ == "__main__":
    main()
