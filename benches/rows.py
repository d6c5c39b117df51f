"""The two kinds of line that a part prints. driver.py says what goes in them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

USUAL_NODES = 100
MODES = ("call", "call, key just written", "batch 8", "batch 1000", "batch 1000000")

Row = TypeVar("Row")
Label = TypeVar("Label", bound=Hashable)


@dataclass(frozen=True)
class Timing:
    """The fastest round of ours and of one peer's, in nanoseconds a key."""

    interface: str
    case: str
    mode: str
    workload: str
    ours_ns: float
    peer: str
    peer_ns: float
    nodes: int = USUAL_NODES

    @property
    def ratio(self) -> float:
        return self.peer_ns / self.ours_ns


@dataclass(frozen=True)
class Cost:
    """What one whole job takes, in "ns" or in "bytes"."""

    interface: str
    job: str
    unit: str
    ours: float
    ours_10x: float | None = None
    peer: str | None = None
    theirs: float | None = None
    topic: str | None = None


def grouped(rows: Iterable[Row], label: Callable[[Row], Label]) -> dict[Label, list[Row]]:
    """In the order that the labels first appear."""
    groups: dict[Label, list[Row]] = {}
    for row in rows:
        groups.setdefault(label(row), []).append(row)
    return groups


def against_fastest_peer(timings: Iterable[Timing]) -> list[Timing]:
    """For each cell of the matrix, the contest that we won by least."""
    cells = grouped(timings, lambda row: (row.interface, row.case, row.nodes, row.mode, row.workload))
    return [min(rows, key=lambda row: row.ratio) for rows in cells.values()]
