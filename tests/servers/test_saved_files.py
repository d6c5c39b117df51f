"""Every kind of file, as people really save it, through the command line, Python and JavaScript.

Each reader gives what it gives for the clean file, or an error that names the cause.
"""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from processes import ROOT, SHARDROUTE

import shardroute
from shardroute import Router

POOL = ROOT / "examples/nutcracker.yml"


@dataclass
class File:
    kind: str
    path: str
    comment: str = ""
    has_header: bool = False
    # For each way to save it that is refused, what the error says. None where it is rightly another file.
    causes: dict = field(default_factory=dict)


KEYS_KEEP_SPACES = {"trailing spaces": None}
LIBKETAMA = {"a byte-order mark": "byte-order mark", "Notepad": "byte-order mark", "trailing spaces": None}
FILES = [
    File("topology", "examples/nutcracker.yml", "#"),
    File("topology", "examples/ranges.yaml", "#"),
    File("topology", "tests/samples/document.json"),
    File("topology", "tests/samples/nginx/nginx.conf", "#"),
    File("topology", "tests/samples/libketama/ketama.servers", "#", causes=LIBKETAMA),
    File("topology", "tests/samples/codis/config-dump.json"),
    File("topology", "tests/samples/cluster/healthy-redis7.nodes.txt", "#"),
    File("topology", "tests/samples/cluster/healthy-valkey9.nodes-conf.conf", "#"),
    File("topology", "tests/samples/cluster/healthy-redis7.slots-tty.txt"),
    File("topology", "tests/samples/cluster/healthy-redis7.slots-raw.txt", causes={"blank lines": "blank lines"}),
    File("topology", "tests/samples/cluster/healthy-redis7.slots-resp2.bin", causes={"blank lines": "RESP type"}),
    File("topology", "tests/samples/cluster/healthy-valkey9.shards-raw3.txt", causes={"blank lines": "blank lines"}),
    File("topology", "tests/samples/cluster/healthy-redis7.shards-json2.json"),
    File("keys", "tests/samples/keys/list.txt", causes=KEYS_KEEP_SPACES),
    File("workload", "tests/samples/keys/list.txt", causes=KEYS_KEEP_SPACES),
    File("workload", "tests/samples/keys/table.csv", has_header=True),
    File("workload", "tests/samples/keys/monitor.txt"),
    File("observed", "tests/samples/keys/observed.tsv", "#", has_header=True),
    File("plan", "tests/snapshots/plan-minimal.json"),
    File("commands", "tests/samples/commands/lines.txt"),
]


def ways_to_save(file):
    clean = (ROOT / file.path).read_bytes().decode()
    text = clean.replace("\r\n", "\n")
    windows = text.replace("\n", "\r\n")
    yield "clean", clean.encode()
    yield "CRLF", windows.encode()
    yield "a byte-order mark", text.encode("utf-8-sig")
    yield "Notepad", windows.encode("utf-8-sig")
    yield "blank lines", ("\n" + text.replace("\n", "\n\n")).encode()
    yield "trailing spaces", text.replace("\n", "  \n").encode()
    if file.comment:
        yield "comments", f"{file.comment} a remark\n".join(["", *text.splitlines(keepends=True), ""]).encode()
    if file.has_header:
        header, rows = text.split("\n", 1)
        yield "capitals in the header", f"{header.upper()}\n{rows}".encode()
    yield "UTF-16 from PowerShell", f"\ufeff{windows}".encode("utf-16-le")
    yield "UTF-16 with no mark", text.encode("utf-16-le")
    yield "UTF-16, big-endian", windows.encode("utf-16-be")


def by_command_line(kind, path):
    out = path.with_suffix(".out")
    arguments = {
        "topology": ["show", path, "--json"],
        "keys": ["slot", "--keys", path],
        "workload": ["analyze", POOL, "--load", path, "--json"],
        "observed": ["identify", "--observed", path, "--json"],
        "plan": ["migrate", path],
        "commands": ["split", POOL, "--out", out, path],
    }[kind]
    done = subprocess.run([*SHARDROUTE, *arguments], capture_output=True, text=True, input="", check=False)
    # Without --yes, a sound plan is read and then declined, before any connection.
    if done.returncode and "pass --yes" not in done.stderr:
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return {"error": done.stderr}
    return {"result": {part.name: part.read_bytes() for part in out.glob("*")} or done.stdout}


def read_plan(path):
    """A sound plan is read, and then declined, since only a Codis plan has a script."""
    try:
        return shardroute.plan_script(path.read_bytes().decode(errors="replace"))
    except shardroute.Error as error:
        if error.code != "unsupported":
            raise
        return ""


PYTHON_READERS = {
    "topology": [lambda path: Router.load(path).to_dict(), lambda path: Router.parse(path.read_bytes()).to_dict()],
    "workload": [lambda path: shardroute.analyze(Router.load(POOL), path)],
    "observed": [lambda path: shardroute.identify(path.read_bytes())],
    "plan": [read_plan],
}


def attempt(read, path):
    try:
        return {"result": read(path)}
    except shardroute.Error as error:
        return {"error": str(error)}


def by_javascript(node, kind, paths):
    command, files = [node, ROOT / "js/test/servers/read-files.js", POOL], [[kind, str(path)] for path in paths]
    return json.loads(
        subprocess.run(command, input=json.dumps(files), capture_output=True, text=True, check=True).stdout
    )


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.kind}-{Path(file.path).name}")
def test_a_file_reads_the_same_however_it_is_saved_or_the_error_says_why(node, file, tmp_path):
    paths = {}
    for way, content in ways_to_save(file):
        paths[way] = tmp_path / f"{len(paths)}.txt"
        paths[way].write_bytes(content)
    outcomes = {
        way: [
            by_command_line(file.kind, path),
            *(attempt(read, path) for read in PYTHON_READERS.get(file.kind, [])),
            *js,
        ]
        for (way, path), js in zip(paths.items(), by_javascript(node, file.kind, paths.values()), strict=True)
    }
    clean = outcomes.pop("clean")
    assert all("result" in outcome for outcome in clean), clean
    for way, found in outcomes.items():
        cause = "UTF-16" if way.startswith("UTF-16") else file.causes.get(way, "")
        if cause:
            assert all(cause in outcome.get("error", "") for outcome in found), (way, found)
        elif cause is None:
            assert all("result" in ours and ours != theirs for ours, theirs in zip(found, clean, strict=True)), way
        else:
            assert found == clean, way
