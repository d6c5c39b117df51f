"""The keys that every benchmark routes."""

import uuid
from collections.abc import Callable
from pathlib import Path
from random import Random

KEYS_PER_WORKLOAD = 100_000
WORDS = ("cart", "feed", "likes", "inbox", "orders", "profile", "settings", "followers")
NON_ASCII_WORDS = ("größe", "café", "ключ", "用户", "セッション", "사용자", "مفتاح", "🔑")


def digits(random: Random, fewest: int, most: int) -> int:
    count = random.randint(fewest, most)
    return random.randrange(10 ** (count - 1), 10**count)


def short(random: Random) -> str:
    return f"user:{digits(random, 5, 9)}"


def medium(random: Random) -> str:
    return f"session:{uuid.UUID(int=random.getrandbits(128), version=4)}"


def tagged(random: Random) -> str:
    return f"{{user:{digits(random, 3, 7)}}}.{random.choice(WORDS)}"


def long(random: Random) -> str:
    length = random.randint(170, 230)
    path = "cache:"
    while len(path) < length:
        path += f"/{random.choice(WORDS)}/{random.getrandbits(64):016x}"
    return path[:length]


def non_ascii(random: Random) -> str:
    return f"{random.choice(NON_ASCII_WORDS)}:{digits(random, 5, 9)}"


Shape = Callable[[Random], str]

# Each workload's shapes of key, with their shares in percent.
WORKLOADS: dict[str, dict[Shape, int]] = {
    "short": {short: 100},
    "medium": {medium: 100},
    "tagged": {tagged: 100},
    "long": {long: 100},
    "mix": {short: 45, medium: 30, tagged: 20, long: 5},
    "unicode": {non_ascii: 100},
}


def generate(random: Random, shares: dict[Shape, int]) -> list[str]:
    """Distinct keys in shuffled order."""
    keys: list[str] = []
    for shape, percent in shares.items():
        distinct: set[str] = set()
        while len(distinct) < KEYS_PER_WORKLOAD * percent // 100:
            distinct.add(shape(random))
        # A set's order changes from process to process, which a seed must not.
        keys += sorted(distinct)
    random.shuffle(keys)
    return keys


def write_all(folder: Path, seed: int) -> None:
    """Writes `<workload>.txt` for each workload, one key a line."""
    random = Random(seed)
    for name, shares in WORKLOADS.items():
        (folder / f"{name}.txt").write_bytes("".join(f"{key}\n" for key in generate(random, shares)).encode())
