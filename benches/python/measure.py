"""Checks that each case's contenders agree, then times them in interleaved rounds. The fastest round counts."""

import gc
import json
import sys
from pathlib import Path
from time import perf_counter_ns

import building
from cases import CASES, Case, Contender, Keys

WORKLOADS = ["short", "medium", "tagged", "long", "mix", "unicode"]
ROUND = 1000
PASSES = 3
MOST_KEYS = 20_000


def check(case: Case, mode: str, ours: Contender, keys: Keys) -> None:
    for at, (got, expected) in enumerate(zip(ours.answers(keys), case.peer.answers(keys), strict=True)):
        if got != expected:
            sys.exit(f"{case.name}, {mode}: answer {at} is {got!r}, but {case.peer_name} gives {expected!r}")


def fastest_rounds(contenders: list[Contender], keys: Keys) -> list[float]:
    """Each contender's best time, in nanoseconds a key."""
    rounds = ["\n".join(keys[start : start + ROUND]) for start in range(0, len(keys) - ROUND + 1, ROUND)]
    times: list[list[int]] = [[] for _ in contenders]
    for text in rounds * PASSES:
        for contender, taken in zip(contenders, times, strict=True):
            # New strings each time: a used one keeps its UTF-8 form, which would spare us the encoding.
            batch = text.split("\n")
            start = perf_counter_ns()
            contender.run(batch)
            taken.append(perf_counter_ns() - start)
    return [round(min(taken) / ROUND, 2) for taken in times]


def measure(case: Case, workload: str, keys: Keys) -> None:
    keys, modes = keys[: case.most_keys or MOST_KEYS], case.modes
    for mode, ours in modes.items():
        check(case, mode, ours, keys)
    peer_ns, *our_times = fastest_rounds([case.peer, *modes.values()], keys)
    for mode, ours_ns in zip(modes, our_times, strict=True):
        row = {"interface": "Python", "case": case.name, "mode": mode, "workload": workload, "nodes": case.nodes}
        print(json.dumps(row | {"ours_ns": ours_ns, "peer": case.peer_name, "peer_ns": peer_ns}), flush=True)


def main() -> None:
    gc.disable()
    for build in CASES:
        case = build()
        for workload in WORKLOADS:
            lines = Path(sys.argv[1], f"{workload}.txt").read_text(encoding="utf-8").split("\n")
            measure(case, workload, [line for line in lines if line])
    for row in building.measure():
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
