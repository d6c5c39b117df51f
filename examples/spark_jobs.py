"""Two PySpark jobs over a table with a `key` column: partition it by owner, and analyse it in parts.

A router pickles, so each task gets its own. The workers need shardroute and pyarrow installed.
"""

import pickle
from collections.abc import Iterable, Iterator
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import IntegerType, StructField, StructType

import shardroute
from shardroute.results import Analysis


def by_owner(table: DataFrame, router: shardroute.Router) -> DataFrame:
    """Adds `owner`, an index into `router.nodes` or -1, and brings each owner's rows into one partition."""

    def route(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield batch.append_column("owner", pa.array(router.route_indexes(batch["key"], unowned=-1)))

    schema = StructType([*table.schema.fields, StructField("owner", IntegerType())])
    return table.mapInArrow(route, schema).repartition(len(router.nodes), "owner")


def analyze(table: DataFrame, router: shardroute.Router) -> Analysis:
    """The table may also have `bytes` and `requests`. Only a small summary leaves each partition."""

    def summarise(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        part = shardroute.Analyzer(router)
        for batch in batches:
            part.add(batch)
        yield pa.record_batch({"part": [pickle.dumps(part)]})

    # The shuffle lets every partition be counted at once, while the driver still holds few summaries at a time.
    rows = table.mapInArrow(summarise, "part binary").repartition(8).toLocalIterator()
    parts: Iterator[shardroute.Analyzer] = (pickle.loads(row.part) for row in rows)
    return reduce(shardroute.Analyzer.merge, parts).result()
