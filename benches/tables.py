"""Results as Markdown tables. Each cell is against the fastest of its peers."""

from collections.abc import Callable, Iterable

from rows import MODES, USUAL_NODES, Cost, Timing, against_fastest_peer, grouped
from workloads import WORKLOADS

USUAL_MODES = ("call", "batch 1000")
TARGETS = ("slot", "slot, beside a bare CRC", "ketama", "split")
CELL = "A cell gives our nanoseconds a key, and how many times faster that is than the fastest peer."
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
    lines = []
    for rows in grouped(timings, lambda row: row.case).values():
        for same in grouped(rows, lambda row: (row.interface, row.nodes, row.mode)).values():
            row = same[0]
            case = row.case if row.nodes == USUAL_NODES else f"{row.case}, {row.nodes:,} nodes"
            lines.append([case, row.interface, row.mode, peers(same), *cells(same, WORKLOADS, lambda r: r.workload)])
    return markdown(["case", "interface", "mode", "fastest peer"], WORKLOADS, lines)


def by_mode(timings: list[Timing]) -> str:
    def column(row: Timing) -> str:
        return row.mode if row.nodes == USUAL_NODES else f"{row.mode}, {row.nodes:,} nodes"

    columns = [*(mode for mode in MODES if mode not in USUAL_MODES), "call, 3 nodes", "call, 1,000 nodes"]
    lines = [
        [case, interface, *cells(same, columns, column)]
        for case, rows in grouped(timings, lambda row: row.case).items()
        for interface, same in grouped(rows, lambda row: row.interface).items()
    ]
    return markdown(["case", "interface"], columns, lines)


def by_interface(timings: list[Timing]) -> str:
    def cell(rows: list[Timing]) -> str:
        by_hand = any(row.peer.startswith("by hand") for row in rows)
        return " / ".join(figure(row.ratio) for row in rows) + "†" * by_hand

    interfaces = list(grouped(timings, lambda row: row.interface))
    lines = [
        [case, *(cell([row for row in rows if row.interface == interface]) for interface in interfaces)]
        for case, rows in grouped(timings, lambda row: row.case).items()
    ]
    return markdown(["case"], interfaces, lines)


def whole_jobs(costs: list[Cost]) -> str:
    def cell(cost: Cost) -> str:
        return amount(cost.ours, cost.unit) + (f" ({figure(cost.ours_10x / cost.ours)})" if cost.ours_10x else "")

    interfaces = list(grouped(costs, lambda cost: cost.interface))
    lines = [
        [job, *("".join(cell(cost) for cost in same if cost.interface == interface) for interface in interfaces)]
        for job, same in grouped(costs, lambda cost: cost.job).items()
    ]
    return markdown(["job"], interfaces, lines)


def beside_peers(costs: list[Cost]) -> str:
    def line(cost: Cost) -> list[str]:
        peer = [cost.peer or "", amount(cost.ours, cost.unit), amount(cost.theirs, cost.unit)]
        return [cost.job, cost.interface, *peer, ratio(cost.theirs / cost.ours) if cost.theirs else ""]

    if not any(cost.peer for cost in costs):
        return markdown(["job"], ["ours"], [[cost.job, amount(cost.ours, cost.unit)] for cost in costs])
    return markdown(["job", "interface", "peer"], ["ours", "the peer's", "over ours"], list(map(line, costs)))


def ratio(number: float) -> str:
    """Near 1, a few percent matter."""
    return f"{number:.2f}x" if number < 1.195 else f"{figure(number)}x"


def document(sections: list[tuple[str, str, str]]) -> str:
    """Each section's title, any note and its table, unless the table has only its two lines of header."""
    filled = [(f"## {title}", note, table) for title, note, table in sections if table.count("\n") > 1]
    return "\n\n".join(part for section in filled for part in section if part)


def job_sections(costs: list[Cost]) -> list[tuple[str, str, str]]:
    topics = grouped(costs, lambda cost: cost.topic)
    jobs = topics.pop(None, [])
    return [
        ("Whole jobs", "In brackets, how many times as much a job of ten times the size takes.", whole_jobs(jobs)),
        ("Whole jobs that have a peer", "", beside_peers([cost for cost in jobs if cost.theirs])),
        *((str(topic), "", beside_peers(same)) for topic, same in topics.items()),
    ]


def every_cell(timings: list[Timing], costs: list[Cost]) -> str:
    return document([("By the key", CELL, by_shape(against_fastest_peer(timings))), *job_sections(costs)])


def has_target(row: Timing) -> bool:
    return row.case in TARGETS or (row.case == "CRC-32 ring" and row.interface in ("Rust", "C"))


def summary(timings: list[Timing], costs: list[Cost]) -> str:
    """What the manual has room for."""
    timings = against_fastest_peer(timings)
    usual = [row for row in timings if row.nodes == USUAL_NODES and (row.mode in USUAL_MODES or row.mode not in MODES)]
    headlines = [row for row in usual if has_target(row)]
    others = [row for row in usual if not has_target(row) and row.workload == "mix"]
    mixed = [row for row in timings if row.case in ("slot", "ketama") and row.workload == "mix" and row.mode in MODES]
    ratios = (
        "Times faster on mixed keys and 100 nodes, per call / in batches of 1,000. A third figure is for keys in one\n"
        "buffer. † is against a loop by hand."
    )
    return document(
        [
            ("By shape of key", CELL, by_shape(headlines)),
            ("Other batches and pools", "The same on mixed keys.", by_mode(mixed)),
            ("Every other scheme and call", ratios, by_interface(others)),
            *job_sections(costs),
        ]
    )
