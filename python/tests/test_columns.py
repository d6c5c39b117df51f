"""Arrow columns, from the real pyarrow."""

import gc

import numpy as np
import pyarrow as pa
import pytest

from shardroute import Error, slot, slot_indexes, slot_many

KEYS = [None if n % 7 == 3 else f"{{ü{n % 50}}}" * (n % 2) + "k" * (n % 30) for n in range(1500)]
TYPES = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view()]
TYPES += [pa.dictionary(index, pa.string()) for index in (pa.int16(), pa.uint32(), pa.int64())]
SHAPES = {
    "whole": lambda array: array,
    "sliced": lambda array: array[13:1001],
    "empty": lambda array: array[5:5],
    "chunked": lambda array: pa.chunked_array([array[700:], array[:0], array[3:700]]),
    "table": lambda array: pa.table({"key": array[9:]}),
    "struct": lambda array: pa.StructArray.from_arrays([array[5:]], ["key"])[11:],
}


def values(column):
    return [row["key"] if isinstance(row, dict) else row for row in column.to_pylist()]


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("kind", TYPES, ids=str)
def test_a_column_equals_a_loop(router, kind, shape):
    column = shape(pa.array(KEYS, kind))
    keys = values(column)
    assert list(slot_indexes(column, null=-1)) == [-1 if key is None else slot(key) for key in keys]
    assert router.route_indexes(column, unowned=9).tolist() == [9 if k is None else router.route(k).index for k in keys]


def test_fixed_size_keys_and_columns_of_nulls(router):
    assert slot_many(pa.array([b"abc", b"foo", b"bar"], pa.binary(3))[1:]) == [12182, 5061]
    assert router.route_many(pa.nulls(2)) == [None, None]


def test_a_null_raises_unless_it_is_given_a_number(router):
    for call in router.route_indexes, slot_indexes, slot_many:
        with pytest.raises(Error, match=r"keys\[3\]"):
            call(pa.array(KEYS))


@pytest.mark.parametrize("column", [pa.array([1]), pa.table({"a": ["x"], "b": ["y"]})])
def test_other_columns_are_refused(column):
    with pytest.raises(Error, match="expected one string or binary column"):
        slot_indexes(column)


def test_a_streams_failure_is_reported():
    def batches():
        yield pa.record_batch({"key": ["a"]})
        raise OSError("the disk is gone")

    with pytest.raises(Error, match="the disk is gone"):
        slot_indexes(pa.RecordBatchReader.from_batches(pa.schema({"key": pa.string()}), batches()))


def test_numpy_and_arrow_share_the_result_and_outlive_it():
    slots = slot_indexes(pa.array(["foo", "bar"]))
    numpy, arrow = np.asarray(slots), pa.array(slots)
    assert (numpy.dtype, arrow.type, numpy.flags.writeable, slots[-1]) == (np.int32, pa.int32(), False, 5061)
    assert numpy.ctypes.data == arrow.buffers()[1].address
    del slots, numpy
    gc.collect()
    assert arrow.to_pylist() == [12182, 5061]


def test_the_input_is_released():
    gc.collect()
    before = pa.total_allocated_bytes()
    slot_indexes(pa.array(["a"] * 1000))
    slot_indexes(pa.chunked_array([["a"] * 1000]))
    assert pa.total_allocated_bytes() == before
