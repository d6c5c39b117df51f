"""Plays every file in tests/vectors: answers recorded from the real programs."""

import json
from pathlib import Path

import pytest

from shardroute import Router, slot, slot_many

VECTORS = Path(__file__).parents[2] / "tests" / "vectors"
KEYS = {
    "text": (VECTORS / "keys" / "text.txt").read_bytes().decode().removesuffix("\n").split("\n"),
    "binary": [bytes.fromhex(line) for line in (VECTORS / "keys" / "binary.hex").read_text().splitlines()],
}
CASES = {
    f"{file.stem}/{number}-{case['name']}": (file.stem, case)
    for file in sorted(VECTORS.glob("*.json"))
    for number, case in enumerate(json.loads(file.read_bytes())["cases"])
}


def keys_and_answers(case, answer):
    extra = case.get("extra", [])
    assert all(set(edge) == {"key_hex", answer, "why"} for edge in extra), "an edge case is not understood"
    return (
        KEYS[case["keys"]] + [bytes.fromhex(edge["key_hex"]) for edge in extra],
        case[answer + "s"] + [edge[answer] for edge in extra],
    )


def play_slots(scheme, case):
    keys, slots = keys_and_answers(case, "slot")
    router = Router({"scheme": scheme, "nodes": [{"addr": "a:1", "slots": [[0, 0]]}]})
    assert [router.slot(key) for key in keys] == slots
    if scheme == "redis-cluster":
        assert [slot(key) for key in keys] == slots
        assert slot_many(keys) == slots


def play_owners(_scheme, case):
    keys, owners = keys_and_answers(case, "owner")
    router = Router(case["topology"])
    assert [router.route(key).index for key in keys] == owners
    assert [node.index for node in router.route_many(keys)] == owners
    assert router.route_indexes(keys).tolist() == owners
    assert Router(router.to_dict()).route_indexes(keys).tolist() == owners


PLAYERS = {frozenset({"slots"}): play_slots, frozenset({"topology", "owners"}): play_owners}


def test_there_are_vectors():
    assert CASES


@pytest.mark.parametrize(("scheme", "case"), CASES.values(), ids=CASES.keys())
def test_answers_match_the_real_program(scheme, case):
    fields = frozenset(case) - {"name", "keys", "extra"}
    assert fields in PLAYERS, "this kind of case is not understood"
    PLAYERS[fields](scheme, case)
