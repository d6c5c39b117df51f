"""Times shardroute beside its peers, checks that their answers agree, and prints one table.

A part is an executable `benches/PART/run KEYS_DIR`. It builds what it needs, prints one JSON
object a line with the fields of `Timing`, and exits non-zero if any answers differ.
"""

import argparse
import json
import secrets
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import workloads

BENCHES = Path(__file__).resolve().parent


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


def run_part(part: str, keys: Path) -> tuple[list[Timing], bool]:
    """A part's timings, and whether it succeeded."""
    done = subprocess.run([BENCHES / part / "run", keys], stdout=subprocess.PIPE, text=True, check=False)
    timings = []
    for line in done.stdout.splitlines():
        try:
            row = json.loads(line)
            timings.append(Timing(**{field.name: row[field.name] for field in fields(Timing)}))
        except (ValueError, KeyError, TypeError):
            print(f"{part}: got {line!r}, expected a timing as a JSON object", file=sys.stderr)
            return timings, False
    return timings, done.returncode == 0 and bool(timings)


def table(timings: list[Timing]) -> str:
    """Markdown, with a row for each contest and a column for each workload."""
    contests: dict[tuple[str, ...], dict[str, str]] = {}
    for timing in timings:
        cells = contests.setdefault((timing.interface, timing.case, timing.mode, timing.peer), {})
        cells[timing.workload] = f"{timing.ours_ns:.1f} / {timing.peer_ns:.0f} {timing.peer_ns / timing.ours_ns:4.1f}x"
    labels = ["interface", "case", "mode", "peer"]
    rows = [[*labels, *workloads.WORKLOADS]]
    for contest in sorted(contests, key=lambda contest: contest[:3]):
        rows.append([*contest, *(contests[contest].get(name, "") for name in workloads.WORKLOADS)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    aligns = "<" * len(labels) + ">" * len(workloads.WORKLOADS)
    return "\n".join(
        "| "
        + " | ".join(f"{cell:{align}{width}}" for cell, align, width in zip(row, aligns, widths, strict=True))
        + " |"
        for row in rows
    )


def main() -> int:
    known = sorted(script.parent.name for script in BENCHES.glob("*/run"))
    parser = argparse.ArgumentParser(prog="benches/run", description="Time shardroute beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--seed", type=int, default=secrets.randbits(32), help="repeat the keys of an earlier run")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each timing, not the table")
    options = parser.parse_args()
    for part in options.parts:
        if part not in known:
            parser.error(f"no part is named {part!r}; expected any of {', '.join(known)}")

    timings: list[Timing] = []
    failed = []
    print(f"seed {options.seed}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="shardroute-keys-") as folder:
        workloads.write_all(Path(folder), options.seed)
        for part in options.parts or known:
            print(f"running {part}", file=sys.stderr)
            found, succeeded = run_part(part, Path(folder))
            timings += found
            if not succeeded:
                failed.append(part)

    if options.json:
        for timing in timings:
            print(json.dumps(asdict(timing)))
    elif timings:
        print("Each cell: our ns/key / the peer's ns/key, then how many times faster we are.\n")
        print(table(timings))
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
