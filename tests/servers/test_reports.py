"""The pages of --html, as Chromium lays them out. Addresses are only labels."""

import html
import json
import re
import subprocess

import pytest
from processes import program

MARKUP = "<img/src=x>&amp;\"'</title></style><script>"

# Loads each page in a frame as wide as a phone, and reports what the browser made of it.
HARNESS = """<!doctype html><meta charset="utf-8">%s<pre id="out"></pre><script>
onload = () => out.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const ring = page.querySelector(".ring svg");
  ring?.scrollIntoView();
  const box = ring?.getBoundingClientRect();
  const ownerAt = turn => page.elementFromPoint(
    box.x + box.width * (0.5 + 0.4 * Math.sin(turn * 2 * Math.PI)),
    box.y + box.height * (0.5 - 0.4 * Math.cos(turn * 2 * Math.PI)))?.textContent;
  return {
    text: page.body.innerText,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    active: all("script, img, link, iframe, [src], [href], [id]").length,
    drawings: all("svg").filter(svg => svg.getBoundingClientRect().height > 20).length,
    ring: ring && frame.width > 400 ? [...Array(1000).keys()].map(at => ownerAt((at + 0.5) / 1000)) : null,
  };
}));
</script>"""


@pytest.fixture
def look(tmp_path):
    def lay_out(pages, width=360):
        frames = "".join(f'<iframe width={width} height=600 srcdoc="{html.escape(page)}"></iframe>' for page in pages)
        harness = tmp_path / "harness.html"
        harness.write_text(HARNESS % frames, encoding="utf-8")
        options = ["--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1200,900"]
        command = [program("chromium"), *options, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
        done = subprocess.run([*command, harness.as_uri()], capture_output=True, text=True, timeout=120, check=True)
        return json.loads(html.unescape(re.search(r'<pre id="out">(.*?)</pre>', done.stdout, re.DOTALL)[1]))

    return lay_out


@pytest.fixture
def draw(cli, tmp_path):
    def page(*arguments):
        cli(*arguments, "--html", tmp_path / "page.html")
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return page


@pytest.fixture
def new(cli, tmp_path):
    def topology(scheme, addrs):
        path = tmp_path / f"{scheme}.json"
        path.write_text(cli("new", scheme, *addrs).stdout, encoding="utf-8")
        return path

    return topology


def addresses(count):
    return [f"cache-{at}.example:11211" for at in range(count)]


def every_page(draw, topology, load, added):
    return [
        draw("show", topology),
        draw("diff", topology, "--add", added, "--qps", 1000, "--hit-rate", "90%", "--db-capacity", 1000),
        draw("plan", topology, "--add", added),
        draw("analyze", topology, "--load", load),
    ]


@pytest.mark.parametrize("count", [3, 1000])
def test_pages_are_modest_and_fit_a_phone(count, draw, new, look, tmp_path):
    load = tmp_path / "load.csv"
    load.write_text("key,bytes,requests\n" + "".join(f"k{n},{n},{5000 // n}\n" for n in range(1, 3000)))
    topologies = [new(scheme, addresses(count)) for scheme in ["redis-cluster", "libketama"]]
    pages = [page for topology in topologies for page in every_page(draw, topology, load, "new.example:1")]
    assert max(map(len, pages)) < (50_000 if count == 3 else 350_000)
    for seen in look(pages):
        assert (seen["overflow"], seen["active"]) == (0, 0)
        assert seen["drawings"] >= 1


def test_keys_and_addresses_stay_text(draw, new, look, tmp_path):
    load = tmp_path / "load.csv"
    quoted = MARKUP.replace('"', '""')
    load.write_text(f'key,bytes,requests\n"{{{quoted}}}\x1b\u202e",5,9\nb,1,1\n', encoding="utf-8")
    topologies = [new(scheme, [MARKUP + ":1", "b:1"]) for scheme in ["redis-cluster", "libketama", "rendezvous"]]
    pages = [page for topology in topologies for page in every_page(draw, topology, load, MARKUP + ":2")]
    found = look(pages)
    for seen in found:
        assert seen["active"] == 0
        assert MARKUP + ":1" in seen["text"]
    assert f"{{{MARKUP}}}\\u{{1b}}\\u{{202e}}" in found[3]["text"]


def test_the_ring_shows_each_arc_with_its_owner(cli, draw, new, look):
    before = new("libketama", addresses(2))
    arcs = json.loads(cli("diff", before, "--remove", addresses(2)[0], "--json").stdout)["arcs"]

    def owner(position):
        return addresses(2)[not any(int(arc["first"]) <= position <= int(arc["last"]) for arc in arcs)]

    [seen] = look([draw("show", before)], width=900)
    agreeing = sum(found == owner((at + 0.5) / 1000 * 2**32) for at, found in enumerate(seen["ring"]))
    # The rest are within a pixel of a bound. A ring that was turned or mirrored would agree on half.
    assert agreeing > 850


def test_a_file_that_is_not_a_page_is_not_overwritten(cli, new):
    topology = new("modulo", addresses(2))
    saved = topology.read_text()
    assert "not a report" in cli("show", topology, "--html", topology, status=2).stderr
    assert topology.read_text() == saved
