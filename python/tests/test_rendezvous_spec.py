"""docs/rendezvous.md, implemented from its text alone, gives the recorded answers."""

import json
import re
from pathlib import Path

from xxhash import xxh64_intdigest

VECTORS = Path(__file__).resolve().parents[2] / "tests/vectors"
MASK = 2**32 - 1


def claim(position, node):
    seed = xxh64_intdigest(node.get("name", node["addr"]).encode())
    high, low = divmod(position ^ seed, 2**32)
    a = low * 0x9E3779B1 & MASK
    b = ((a ^ a >> 16) + high) * 0x85EBCA6B & MASK
    draw = (b ^ b >> 15) * 0xC2B2AE35 & MASK
    z = 32 - draw.bit_length()
    m = (draw + 1) * 2**z / 2**32
    s = (1 - m) / (1 + m)
    t = s * s
    wait = z * 0.6931471805599453 + 2 * s * (1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t / 9))))
    return wait / node.get("weight", 1), -draw, seed


def owner(nodes, key):
    tag = re.match(rb"[^{]*\{([^}]+)\}", key)
    position = xxh64_intdigest(tag[1] if tag else key)
    return min((claim(position, node), index) for index, node in enumerate(nodes) if node.get("weight") != 0)[1]


def read_keys(name):
    if name == "text":
        return (VECTORS / "keys/text.txt").read_bytes().split(b"\n")[:-1]
    return [bytes.fromhex(line) for line in (VECTORS / "keys/binary.hex").read_text().splitlines()]


def test_the_specification_gives_the_recorded_answers():
    for case in json.loads((VECTORS / "rendezvous.json").read_text())["cases"]:
        assert [owner(case["topology"]["nodes"], key) for key in read_keys(case["keys"])] == case["owners"]
