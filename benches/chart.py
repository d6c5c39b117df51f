"""The README's chart: how many times faster than the fastest peer each interface is, on mixed keys."""

from html import escape

from rows import USUAL_NODES, Timing, against_fastest_peer, grouped
from tables import figure

PANELS = {"slot": "Redis Cluster slot", "ketama": "Ketama ring, 100 nodes"}
BARS = {"call": ("one key a call", "#8fb8e8"), "batch 1000": ("batches of 1,000", "#1f5fae")}
INK, FAINT = "#1f2328", "#656d76"
PANEL_WIDTH, LABEL_WIDTH, LONGEST_BAR, BAR_HEIGHT, ROW_HEIGHT, TOP = 440, 150, 180, 15, 44, 104


def text(x: float, y: float, words: str, size: int = 12, colour: str = INK, weight: int = 400) -> str:
    return f'<text x="{x:.0f}" y="{y}" font-size="{size}" font-weight="{weight}" fill="{colour}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" rx="2" fill="{colour}"/>'


def panel(left: int, title: str, interfaces: dict[str, list[Timing]]) -> list[str]:
    scale = LONGEST_BAR / max(row.ratio for rows in interfaces.values() for row in rows)
    start, bottom = left + LABEL_WIDTH, TOP + ROW_HEIGHT * len(interfaces) - 10
    shapes = [text(left, TOP - 16, title, 14, weight=600)]
    for place, (interface, rows) in enumerate(interfaces.items()):
        top = TOP + ROW_HEIGHT * place
        shapes += [text(left, top + 12, interface, 13, weight=600), text(left, top + 27, rows[0].peer, 11, FAINT)]
        for row in rows:
            y, length = top + BAR_HEIGHT * list(BARS).index(row.mode), row.ratio * scale
            shapes.append(box(start, y, length, BAR_HEIGHT - 1, BARS[row.mode][1]))
            shapes.append(text(start + length + 6, y + 11, f"{figure(row.ratio)}x", weight=600))
            shapes.append(text(start + length + 40, y + 11, f"{figure(row.ours_ns)} ns", 11, FAINT))
    shapes.append(f'<path d="M{start + scale:.0f} {TOP - 4}V{bottom}" stroke="{INK}" stroke-dasharray="2 3"/>')
    return [*shapes, text(start + scale - 12, bottom + 14, "peer", 11, FAINT)]


def draw(timings: list[Timing]) -> str:
    """An SVG document, on white so that it reads in a dark theme too."""
    shown = [row for row in timings if row.mode in BARS and row.workload == "mix" and row.nodes == USUAL_NODES]
    cases = grouped(against_fastest_peer(shown), lambda row: row.case)
    panels = {PANELS[case]: grouped(cases[case], lambda row: row.interface) for case in PANELS if case in cases}
    width, height = PANEL_WIDTH * len(PANELS) + 10, TOP + ROW_HEIGHT * max(map(len, panels.values()), default=0) + 20
    title = "Times faster than the fastest library that gives the same answers"
    shapes = [box(0, 0, width, height, "#fff"), text(20, 30, title, 16, weight=600)]
    for place, (meaning, colour) in enumerate(BARS.values()):
        shapes += [box(20 + 130 * place, 43, 12, 12, colour), text(37 + 130 * place, 53, meaning, colour=FAINT)]
    shapes.append(text(290, 53, "Mixed keys, 33 bytes on average. Beside each bar, our time a key.", colour=FAINT))
    for place, (name, interfaces) in enumerate(panels.items()):
        shapes += panel(20 + PANEL_WIDTH * place, name, interfaces)
    font = "system-ui, Segoe UI, Helvetica, Arial, sans-serif"
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="{font}">'
    return "\n".join([opening, f"<title>{title}</title>", *shapes, "</svg>\n"])
