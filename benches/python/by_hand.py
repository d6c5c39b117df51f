"""What a user would write where no library does the job."""

import struct
from collections.abc import Callable, Iterable, Iterator
from hashlib import md5
from zlib import crc32

BITS_32, BITS_64 = 2**32 - 1, 2**64 - 1


def ring(
    labels: list[str], points_of: Callable[[str], Iterable[int]], wraps_to: int = 0, *, last_wins: bool = False
) -> dict[str, object]:
    """Sorted `points` to bisect, and their `owners`, with one more for the positions that wrap round."""
    made = [(point, owner) for owner, label in enumerate(labels) for point in points_of(label)]
    # A large ring has a few points that two nodes share.
    pairs = sorted(dict(made if last_wins else reversed(made)).items())
    owners = [owner for _, owner in pairs]
    return {
        "points": [point for point, _ in pairs],
        "owners": [owners[-1], *owners] if wraps_to else owners + owners[:1],
    }


def ketama(digests: int) -> Callable[[str], Iterable[int]]:
    return lambda label: (
        p for n in range(digests) for p in struct.unpack("<4I", md5(f"{label}-{n}".encode()).digest())
    )


def nginx(addr: str) -> Iterator[int]:
    point = 0
    for _ in range(160):
        point = crc32(addr.replace(":", "\0").encode() + point.to_bytes(4, "little"))
        yield point


def tag(key: bytes) -> bytes:
    start = key.find(b"{") + 1
    return key[start:end] if start and (end := key.find(b"}", start)) > start else key


def fnv1a_64(key: bytes) -> int:
    """As twemproxy has it: in 32 bits, of signed bytes."""
    value = 0x84222325
    for byte in memoryview(key).cast("b"):
        value = (value ^ byte) * 0x1B3 & BITS_32
    return value


def murmur64a(key: bytes, prime: int = 0xC6A4A7935BD1E995) -> int:
    value, whole = (0x1234ABCD ^ len(key) * prime) & BITS_64, len(key) & -8
    for (word,) in struct.iter_unpack("<Q", key[:whole]):
        word = word * prime & BITS_64
        value = (value ^ (word ^ word >> 47) * prime) * prime & BITS_64
    if whole < len(key):
        value = (value ^ int.from_bytes(key[whole:], "little")) * prime & BITS_64
    value = (value ^ value >> 47) * prime & BITS_64
    return value ^ value >> 47


def xorshift(value: int) -> int:
    """go-rendezvous's score."""
    value ^= value >> 12
    value ^= value << 25 & BITS_64
    return (value ^ value >> 27) * 0x2545F4914F6CDD1D & BITS_64


def draw(value: int) -> int:
    """The draw of docs/rendezvous.md, which alone decides among equal weights."""
    mixed = value * 0x9E3779B1 & BITS_32
    mixed = ((mixed ^ mixed >> 16) + (value >> 32)) * 0x85EBCA6B & BITS_32
    return (mixed ^ mixed >> 15) * 0xC2B2AE35 & BITS_32


def highest(score: Callable[[int], int], position: int, seeds: list[int]) -> int:
    scores = [score(position ^ seed) for seed in seeds]
    return scores.index(max(scores))


def redirect(reply: str) -> tuple[str, int, str, int]:
    kind, slot, addr = reply.split(" ")
    host, port = addr.rsplit(":", 1)
    return kind, int(slot), host, int(port)
