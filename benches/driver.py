"""Times shardroute beside its peers, checks that their answers agree, and prints or publishes the tables.

A part is an executable `benches/PART/run KEYS_DIR`. It builds what it needs, prints one JSON object a line, and exits
non-zero if any answers differ. KEYS_DIR holds `WORKLOAD.txt` for each workload, with 100,000 keys. For a million,
a part reads ten copies of that text.

By default a part takes under a minute, once built: the headline cases ("slot", "ketama", "CRC-32 ring") on every
workload, and the other cases on "mix", at 100 nodes, per call and in batches of 1,000. With BENCH_FULL=1 in its
environment it adds the other modes, the other workloads, and 3 and 1,000 nodes on "mix".

A line is one of two kinds:

- A `rows.Timing`, for work that is counted by the key. `case` is a scheme or a call ("jump", "group, ketama"), spelt
  alike in every part. `mode` is one of `rows.MODES`, or any other words, which get a row of their own ("Arrow column").
  `nodes` may be left out for 100. There is a line for each peer, and the tables show the fastest. Where no library does
  the job, `peer` starts with "by hand: " and names the loop that a user would write.
- A `rows.Cost`, for a whole job: building, parsing, a diff, start-up, a router's memory. `job` states its size ("build
  a ketama ring, 1,000 nodes"). `ours_10x`, the same job at ten times that size, and `peer` with `theirs` are optional.
  Jobs that give the same `topic` get a table of their own, with that heading.
"""

import argparse
import json
import os
import platform
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import chart
import tables
import workloads
from rows import Cost, Timing

BENCHES = Path(__file__).resolve().parent
PAGE = BENCHES.parent / "docs/benchmarks.md"
CHART = BENCHES.parent / "docs/performance.svg"
OPENING = """<!-- Written by `benches/run --full --publish`. Do not edit. -->

# Benchmark results

[Performance](performance.md) explains how these figures are measured, and why some are not twice the peer's."""


def run_parts(parts: list[str], seed: int, full: bool) -> tuple[list[str], list[str]]:
    """The lines that the parts print, and the parts that fail."""
    lines, failed = [], []
    environment = os.environ | {"BENCH_FULL": "1" if full else ""}
    print(f"seed {seed}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="shardroute-keys-") as keys:
        workloads.write_all(Path(keys), seed)
        for part in parts:
            print(f"running {part}", file=sys.stderr)
            command = [str(BENCHES / part / "run"), keys]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment, check=False)
            lines += done.stdout.splitlines()
            if done.returncode != 0 or not done.stdout:
                failed.append(part)
    return lines, failed


def read_rows(lines: Iterable[str]) -> tuple[list[Timing], list[Cost]]:
    timings, costs = [], []
    for line in lines:
        try:
            row = json.loads(line)
            if "job" in row:
                costs.append(Cost(**row))
            else:
                timings.append(Timing(**row))
        except (ValueError, TypeError) as error:
            sys.exit(f"got {line!r}, expected a timing or a cost as a JSON object: {error}")
    return timings, costs


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    model = re.search(r"model name\s*: (.*)", info)
    features = [flag for flag in ("avx2", "avx512f", "pclmulqdq", "vpclmulqdq", "pmull") if flag in info.split()]
    rust = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    node = subprocess.check_output(["node", "--print", "process.versions.node"], text=True).strip()
    processor = f"{model[1] if model else platform.machine()} ({', '.join([f'{os.cpu_count()} cores', *features])})"
    return f"{processor}, {platform.system()}, Rust {rust}, Python {platform.python_version()} and Node {node}"


def publish(timings: list[Timing], costs: list[Cost]) -> None:
    PAGE.write_text(f"{OPENING}\nThey are from {hardware()}.\n\n{tables.summary(timings, costs)}\n", encoding="utf-8")
    CHART.write_text(chart.draw(timings), encoding="utf-8")


def main() -> int:
    # Native first, which is the order of the tables and the chart.
    known = sorted((script.parent.name for script in BENCHES.glob("*/run")), key=lambda part: (part != "native", part))
    parser = argparse.ArgumentParser(prog="benches/run", description="Time shardroute beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--full", action="store_true", help="time the whole matrix, not only the headline cells")
    parser.add_argument("--seed", type=int, default=secrets.randbits(32), help="repeat the keys of an earlier run")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each result, not the tables")
    parser.add_argument("--load", type=Path, metavar="FILE", help="take results that --json printed, and time nothing")
    parser.add_argument("--publish", action="store_true", help="rewrite docs/benchmarks.md and the chart")
    options = parser.parse_args()
    for part in options.parts:
        if part not in known:
            parser.error(f"no part is named {part!r}; expected any of {', '.join(known)}")

    failed: list[str] = []
    if options.load:
        lines = options.load.read_text(encoding="utf-8").splitlines()
    else:
        lines, failed = run_parts(options.parts or known, options.seed, options.full)
    timings, costs = read_rows(lines)
    print("\n".join(lines) if options.json else tables.every_cell(timings, costs))
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    elif options.publish:
        publish(timings, costs)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
