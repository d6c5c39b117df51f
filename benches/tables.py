"""Results as Markdown tables. Each cell is against the fastest of its peers."""

from collections.abc import Callable, Iterable

from rows import HEADLINES, MODES, USUAL_NODES, Cost, Timing, against_fastest_peer, grouped
from workloads import WORKLOADS

UNITS = {"ns": ("ns", "µs", "ms", "s"), "bytes": ("B", "kB", "MB", "GB")}


def markdown(labels: list[str], figures: Iterable[str], rows: list[list[str]]) -> str:
    header = [*labels, *figures]
    rule = ["---"] * len(labels) + ["--:"] * (len(header) - len(labels))
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def figure(number: float) -> str:
    return f"{number:.1f}" if number < 9.95 else f"{number:,.0f}"


def amount(number: float | None, unit: str) -> str:
    if number is None:
        return ""
    power = min(3, (len(str(round(number))) - 1) // 3)
    return f"{figure(number / 1000**power)} {UNITS[unit][power]}"


def peers(rows: list[Timing]) -> str:
    return ", ".join(dict.fromkeys(row.peer for row in rows))


def cells(rows: list[Timing], columns: Iterable[str], column_of: Callable[[Timing], str]) -> list[str]:
    found = {column_of(row): f"{figure(row.ours_ns)} ({figure(row.ratio)}x)" for row in rows}
    return [found.get(column, "") for column in columns]


def by_shape(timings: list[Timing]) -> str:
    """The headline cases, and whatever has a mode of its own."""
    shown = [row for row in timings if row.mode not in MODES or (row.case in HEADLINES and row.nodes == USUAL_NODES)]
    lines = []
    for rows in grouped(shown, lambda row: row.case).values():
        for same in grouped(rows, lambda row: (row.interface, row.nodes, row.mode)).values():
            row = same[0]
            case = row.case if row.nodes == USUAL_NODES else f"{row.case}, {row.nodes:,} nodes"
            lines.append([case, row.interface, row.mode, peers(same), *cells(same, WORKLOADS, lambda r: r.workload)])
    return markdown(["case", "interface", "mode", "fastest peer"], WORKLOADS, lines)


def by_mode(timings: list[Timing]) -> str:
    """Every case on the mixed keys, or else on the first keys that it was given."""
    lines = []
    for (case, nodes), rows in grouped(timings, lambda row: (row.case, row.nodes)).items():
        rows = [row for row in rows if row.workload == "mix"] or [r for r in rows if r.workload == rows[0].workload]
        lines.append([case, f"{nodes:,}", peers(rows), *cells(rows, MODES, lambda row: row.mode)])
    return markdown(["case", "nodes", "fastest peer"], MODES, lines)


def whole_jobs(costs: list[Cost]) -> str:
    lines = []
    for cost in costs:
        growth = f"{amount(cost.ours_10x, cost.unit)} ({figure(cost.ours_10x / cost.ours)}x)" if cost.ours_10x else ""
        theirs = f"{amount(cost.theirs, cost.unit)} ({figure(cost.theirs / cost.ours)}x)" if cost.theirs else ""
        lines.append([cost.job, cost.interface, cost.peer or "", amount(cost.ours, cost.unit), theirs, growth])
    return markdown(["job", "interface", "peer"], ["ours", "the peer", "ours, at ten times the size"], lines)


def render(timings: list[Timing], costs: list[Cost]) -> str:
    timings = against_fastest_peer(timings)
    sections = []
    if timings:
        sections += ["A cell gives our nanoseconds a key, and how many times faster that is than the fastest peer."]
        sections += ["### By shape of key", by_shape(timings)]
    for interface, rows in grouped((row for row in timings if row.mode in MODES), lambda row: row.interface).items():
        if any(row.case not in HEADLINES or row.nodes != USUAL_NODES for row in rows):
            sections += [f"### {interface}, on mixed keys", by_mode(rows)]
    if costs:
        sections += ["### Whole jobs", whole_jobs(costs)]
    return "\n\n".join(sections)
