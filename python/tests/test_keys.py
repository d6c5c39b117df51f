"""Every call reads keys, and batches of keys, in the same way."""

import enum
import itertools
import signal
import sys

import pytest

from shardroute import diff, slot, slot_many


class Text(str):
    pass


class Binary(bytes):
    pass


class Names(enum.StrEnum):
    FOO = "foo"


FORMS_OF_FOO = [
    "foo",
    b"foo",
    bytearray(b"foo"),
    memoryview(b"foo"),
    memoryview(b"f.o.o")[::2],
    Text("foo"),
    Binary(b"foo"),
    Names.FOO,
]


@pytest.fixture(params=["slot", "route", "explain"])
def single(request, router):
    return slot if request.param == "slot" else getattr(router, request.param)


@pytest.fixture(params=["slot_many", "route_many", "route_indexes", "diff"])
def batch(request, router):
    smaller = router.edit(remove=["s0"])
    calls = {"slot_many": slot_many, "diff": lambda keys: diff(router, smaller, keys)}
    return calls.get(request.param) or getattr(router, request.param)


@pytest.mark.parametrize("key", FORMS_OF_FOO)
def test_every_form_of_a_key_gives_the_same_answer(single, key):
    assert single(key) == single(b"foo")


@pytest.mark.parametrize("container", [list, tuple, iter])
def test_a_batch_may_mix_forms(container):
    assert slot_many(container(FORMS_OF_FOO)) == [12182] * len(FORMS_OF_FOO)


def test_a_long_list_may_change_form_part_way(batch, keys):
    assert batch([*keys[:1500], bytearray(keys[1500].encode()), *keys[1501:]]) == batch(keys)


def test_a_batch_leaves_its_list_alone():
    keys = list(FORMS_OF_FOO)
    slot_many(keys)
    assert all(kept is given for kept, given in zip(keys, FORMS_OF_FOO, strict=True))


@pytest.mark.parametrize("key", ["", "é", "用户", "😀", "a\0b"])
def test_text_is_hashed_as_utf8(single, key):
    assert single(key) == single(key.encode())


@pytest.mark.parametrize("repeats", [1, 30, 255, 256, 257, 5000])
def test_text_of_any_width_and_length_is_hashed_as_utf8(repeats):
    edges = [0x7F, 0x80, 0xFF, 0x100, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
    texts = [(chr(a) + tail) * repeats for a in edges for tail in ["", "a", *map(chr, edges)]]
    expected = [slot(text.encode()) for text in texts]
    assert (slot_many(texts), list(map(slot, texts))) == (expected, expected)


def test_every_character_is_hashed_as_utf8():
    texts = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    assert slot_many(texts) == slot_many([text.encode() for text in texts])


def test_a_lookup_leaves_no_copy_in_the_key():
    key = "".join(["用户", ":1"])
    size = sys.getsizeof(key)
    slot(key), slot_many([key])
    assert sys.getsizeof(key) == size


@pytest.mark.parametrize("key", [1000, 1.5, None, True, ["a"]])
def test_other_types_are_refused(single, key):
    with pytest.raises(TypeError, match=f"^key: got {type(key).__name__}, expected str, bytes, bytearray or memory"):
        single(key)


@pytest.mark.parametrize("container", [list, iter])
def test_a_batch_says_which_key_has_the_wrong_type(batch, keys, container):
    with pytest.raises(TypeError, match=r"^keys\[2500\]: got int, expected str"):
        batch(container([*keys, 7]))


def test_a_lone_surrogate_is_refused(single):
    with pytest.raises(UnicodeEncodeError, match="key: a lone surrogate"):
        single("a\ud800")


@pytest.mark.parametrize("container", [list, iter])
def test_a_batch_says_which_key_has_a_lone_surrogate(batch, container):
    with pytest.raises(UnicodeEncodeError, match=r"keys\[1\]: a lone surrogate"):
        batch(container(["a", "\udc80"]))


def test_a_released_memoryview_is_refused(single):
    view = memoryview(b"foo")
    view.release()
    with pytest.raises(ValueError, match="released"):
        single(view)


@pytest.mark.parametrize("key", FORMS_OF_FOO)
def test_one_key_is_not_a_batch(batch, key):
    with pytest.raises(TypeError, match="expected an iterable of keys; put a single one in a list"):
        batch(key)


def test_a_batch_must_be_iterable(batch):
    with pytest.raises(TypeError, match=r"^keys: got int, expected an iterable of keys$"):
        batch(5)


@pytest.mark.parametrize("container", [tuple, iter, dict.fromkeys, lambda keys: (key for key in keys)])
def test_a_batch_takes_any_iterable(batch, keys, container):
    assert batch(container(keys)) == batch(keys)


@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize("count", [0, 1, 1023, 1024, 1025, 2048])
def test_a_batch_of_any_size_equals_a_loop(router, keys, count, container):
    keys = keys[:count]
    assert slot_many(container(keys)) == [slot(key) for key in keys]
    assert router.route_many(container(keys)) == [router.route(key) for key in keys]
    assert list(router.route_indexes(container(keys))) == [router.route(key).index for key in keys]


def test_a_generator_may_reuse_one_buffer(batch, keys):
    def refill():
        buffer = bytearray()
        for key in keys:
            buffer[:] = key.encode()
            yield buffer

    assert batch(refill()) == batch(keys)


def test_an_iterables_own_error_comes_through(batch):
    class Broken:
        def __iter__(self):
            raise TypeError("mine")

    with pytest.raises(TypeError, match=r"^mine$"):
        batch(Broken())
    with pytest.raises(ZeroDivisionError):
        batch(str(1 / number) for number in [1, 0])


@pytest.mark.skipif(sys.platform == "win32", reason="needs setitimer")
def test_a_signal_interrupts_a_long_batch():
    keys = itertools.repeat("foo", 10**8)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
    with pytest.raises(KeyboardInterrupt):
        slot_many(keys)
    signal.signal(signal.SIGVTALRM, previous)
    assert next(keys) == "foo"


def test_calls_leak_no_references(router):
    keys = ["".join(["f", "oo"]), bytes(bytearray(b"foo")), bytearray(b"foo")]
    watched = [*keys, router, router.route("foo")]
    before = [sys.getrefcount(value) for value in watched]
    for _ in range(100):
        list(map(slot, keys)), list(map(router.route, keys)), slot_many(keys), router.route_many(iter(keys))
        router.group(keys), router.candidates(keys[0], 3)
        with pytest.raises(TypeError):
            router.route_many([*keys, None])
    assert [sys.getrefcount(value) for value in watched] == before
