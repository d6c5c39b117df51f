"""Writes the built-in command table from the COMMAND replies of real servers.

Usage: python tools/command_table.py [--check] SERVER...

Each SERVER is a redis-server or valkey-server program, oldest first: where they differ, the later one decides.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parents[1] / "crates/core/src/command/generated.rs"
REQUESTS = {"all_shards": "AllMasters", "all_nodes": "AllNodes", "multi_shard": "Split", "special": "AllMasters"}
MERGES = {
    "all_succeeded": "AllSucceeded",
    "one_succeeded": "OneSucceeded",
    "agg_sum": "Sum",
    "agg_min": "Min",
    "agg_max": "Max",
    "agg_logical_and": "LogicalAnd",
    "agg_logical_or": "LogicalOr",
    "special": "Special",
}


@dataclass(frozen=True, order=True)
class Spec:
    """The Rust expressions that describe a command."""

    keys: str
    request: str
    merge: str
    flags: tuple[str, ...]
    arity: int


# What COMMAND does not say, or says in a way that a client cannot act on.
CORRECTIONS: dict[str, dict[str, Any]] = {
    # An option's value may be spelt like the keyword that the key spec looks for.
    "sort": {"keys": "Sort"},
    "sort_ro": {"keys": "Sort"},
    "migrate": {"keys": "Migrate"},
    "xread": {"keys": "Streams"},
    "xreadgroup": {"keys": "Streams"},
    "georadius": {"keys": "GeoRadius { options: 6 }"},
    "georadiusbymember": {"keys": "GeoRadius { options: 5 }"},
    # Redis 7.0 would have it split, and it would no longer be all or nothing.
    "msetnx": {"request": "AnyNode", "merge": "None"},
    "keys": {"request": "Keys"},
    "scan": {"request": "Scan"},
    "swapdb": {"request": "AllMasters", "merge": "AllSucceeded"},
    "cluster|countkeysinslot": {"request": "NamedSlot"},
    "cluster|getkeysinslot": {"request": "NamedSlot"},
    "sunsubscribe": {"request": "AllMasters", "merge": "Special"},
    "pubsub|shardchannels": {"request": "AllNodes", "merge": "Special"},
    "pubsub|shardnumsub": {"request": "AllNodes", "merge": "Special"},
    **{name: {"request": "Broadcast"} for name in ("publish", "subscribe", "psubscribe")},
}


def ask(server: str) -> list[Any]:
    """The server's COMMAND reply, in RESP3's shape."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--port", "0", "--unixsocket", "socket", "--save", ""]
        program = Path(server).resolve().parent / Path(server).name if "/" in server else server
        with subprocess.Popen([program, *options], cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                for _ in range(500):
                    command = ["redis-cli", "-s", "socket", "-3", "--json", "COMMAND"]
                    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=30, check=False)
                    if done.returncode == 0:
                        return list(json.loads(done.stdout))
                    time.sleep(0.02)
                sys.exit(f"{server} did not answer")
            finally:
                process.kill()


def key_spec(spec: dict[str, Any]) -> str:
    begin, find = spec["begin_search"], spec["find_keys"]
    if begin["type"] != "index" or "incomplete" in spec["flags"]:
        return "?"
    first, found = begin["spec"]["index"], find["spec"]
    if find["type"] == "range":
        last, step, limit = found["lastkey"], found["keystep"], found["limit"]
        return f"Range {{ first: {first}, last: {last}, step: {step}, limit: {limit} }}"
    return (
        f"Counted {{ at: {first + found['keynumidx']}, first: {first + found['firstkey']}, step: {found['keystep']} }}"
    )


def specs(commands: list[Any]) -> Iterator[tuple[str, Spec]]:
    for name, arity, flags, _, _, _, _, tips, key_specs, subcommands in commands:
        policies = dict(tip.split(":") for tip in tips if ":" in tip)
        request = REQUESTS.get(policies.get("request_policy", ""), "AnyNode")
        plain = {"AnyNode": "None", "Split": "KeyOrder"}.get(request, "Concatenate")
        present = {
            "READ_ONLY": "readonly" in flags,
            "CHANNELS": any("not_key" in spec["flags"] for spec in key_specs),
            "CONTAINER": bool(subcommands),
        }
        spec = Spec(
            keys=", ".join(map(key_spec, key_specs)),
            request=request,
            merge=MERGES.get(policies.get("response_policy", ""), plain),
            flags=tuple(flag for flag, is_set in present.items() if is_set),
            arity=arity,
        )
        spec = replace(spec, **CORRECTIONS.get(name, {}))
        if "?" in spec.keys:
            sys.exit(f"the key specs of {name} do not say where its keys are; add it to CORRECTIONS")
        yield name, spec
        yield from specs(subcommands)


def render(replies: list[list[Any]]) -> str:
    table: dict[str, Spec] = {}
    for reply in replies:
        for name, spec in specs(reply):
            # Whatever one of the servers accepts is accepted.
            earlier = table.get(name, spec).arity
            table[name] = spec if earlier == spec.arity else replace(spec, arity=-min(abs(earlier), abs(spec.arity)))
    groups: dict[Spec, list[str]] = {}
    for name in sorted(table):
        groups.setdefault(table[name], []).append(name)
    key_lists = sorted({spec.keys for spec in groups})

    lines = [
        "//! Written by tools/command_table.py from the COMMAND replies of Redis 7, Redis 8 and Valkey 9. Do not edit.",
        "",
        "use super::spec::{CHANNELS, CONTAINER, KeySpec, KeySpec::*, Merge, READ_ONLY, Request::*, Spec};",
        "",
    ]
    for number, keys in enumerate(key_lists):
        lines += ["#[rustfmt::skip]", f"const KEYS_{number}: &[KeySpec] = &[{keys}];"]
    lines += ["", "/// Each description, and the names of the commands that share it.", "#[rustfmt::skip]"]
    lines.append(f"pub(super) static GROUPS: [(Spec, &str); {len(groups)}] = [")
    for spec, names in sorted(groups.items()):
        flags, keys = " | ".join(spec.flags) or "0", f"KEYS_{key_lists.index(spec.keys)}"
        described = f"Spec::new({spec.arity}, {flags}, {spec.request}, Merge::{spec.merge}, {keys})"
        lines.append(f'    ({described}, "{" ".join(names)}"),')
    return "\n".join([*lines, "];", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", nargs="+", metavar="SERVER")
    parser.add_argument("--check", action="store_true", help="fail if the table differs, and write nothing")
    options = parser.parse_args()
    text = render([ask(server) for server in options.servers])
    if not options.check:
        TABLE.write_text(text)
    elif TABLE.read_text() != text:
        sys.exit(f"{TABLE} differs from what these servers say; run this again without --check")


if __name__ == "__main__":
    main()
