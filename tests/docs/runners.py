"""Runs the blocks of one language on one page, in order, and fails where the page is wrong."""

import contextlib
import doctest
import functools
import io
import json
import os
import pty
import re
import shlex
import subprocess

from manual import Block
from processes import ROOT, SHARDROUTE, program

from shardroute import Router

# Any failure ends a script, but for a reader that leaves early and the commands that are there to report a finding.
STRICT_SHELL = """set -Eo pipefail
trap 'case $?:$BASH_COMMAND in 141:* | "1:shardroute check "* | 1:*--max-moved* | 1:*--db-capacity*) ;;
    *) echo "failed: $BASH_COMMAND" >&2; exit 1 ;; esac' ERR
"""


def output(*command, cwd, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=1800, check=False, **options)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return done.stdout


def bash(stage, script):
    """What the script prints, with somebody at the keyboard who agrees to everything."""
    command = stage.folder / "shardroute"
    command.write_text(f'#!/bin/sh\nexec {shlex.join(SHARDROUTE)} "$@"\n')
    command.chmod(0o755)
    stage.furnish(script)
    script = f"PATH=$PWD:$PATH\n{STRICT_SHELL}{stage.point_at_servers(script)}\nexit 0"
    with contextlib.ExitStack() as stack:
        keyboard, terminal = (stack.enter_context(os.fdopen(end, "r+b", buffering=0)) for end in pty.openpty())
        keyboard.write(b"yes\n" * (script.count("migrate") + script.count("cleanup")))
        if " monitor" in script or "--traffic" in script:
            stack.enter_context(stage.traffic())
        return output("bash", "-c", script, cwd=stage.folder, stdin=terminal)


def transcript(stage, command):
    """All that a terminal shows for a command, with the addresses that the page uses."""
    return stage.restore_addresses(bash(stage, f"exec 2>&1\n{command}"))


def wording(text):
    """The text without its figures, bars and alignment, which differ from run to run on real servers."""
    text = re.sub(r"\d+([.,]\d+)*( [kMG]?B\b)?", "0", re.sub("[█-▏]", "", text))
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines())


def assert_same_wording(printed, shown):
    """A line of three dots on the page stands for any number of lines."""
    parts = re.split(r"^\.\.\.\n", wording(shown), flags=re.MULTILINE)
    assert re.fullmatch(r"(.*\n)*".join(map(re.escape, parts)), wording(printed)), printed


def shell(stage, blocks):
    """A `console` block shows each command's output below it. In `console live`, only the wording must match."""
    for block in blocks:
        if block.language == "sh":
            bash(stage, block.code)
            continue
        before, *entries = re.split(r"^\$ ", block.code, flags=re.MULTILINE)
        assert not before, "a console block starts with `$ `"
        for command, printed in (entry.split("\n", 1) for entry in entries):
            if block.language == "console":
                assert bash(stage, command) == printed, command
            else:
                assert_same_wording(transcript(stage, command), printed)


def python(stage, blocks):
    """Blocks share their names, and a `pycon` block is a doctest."""
    names = {}
    for block in blocks:
        stage.furnish(block.code)
        with contextlib.chdir(stage.folder):
            if block.language == "python":
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(block.code, names)
                assert printed.getvalue() == block.printed
                continue
            session = doctest.DocTestParser().get_doctest(block.code, names, "the page", None, 0)
            failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session, clear_globs=False)
            assert attempted, "a pycon block has `>>> ` lines"
            assert not failed, block.code
            names = session.globs


def javascript(stage, blocks):
    """Each block sees the names of those before it. `expression; // value` is an assertion."""
    code = "".join("{\n" + block.code for block in blocks) + "}" * len(blocks)
    stage.furnish(code)
    imports = re.compile(r"^import .*\n", re.MULTILINE)
    body = re.sub(r"^(.+); +// (.+)$", r"assert.deepEqual(\1, \2);", imports.sub("", code), flags=re.MULTILINE)
    module = "".join(['import assert from "node:assert/strict";\n', *imports.findall(code), body])
    # Node has `using` only from version 24.
    module = output(ROOT / "node_modules/.bin/esbuild", "--target=node20", input=module, cwd=ROOT)
    (stage.folder / "node_modules").mkdir()
    (stage.folder / "node_modules/shardroute").symlink_to(ROOT)
    for client in "ioredis", "memcached", "memjs":
        (stage.folder / "node_modules" / client).symlink_to(ROOT / "node_modules" / client)
    output(program("node"), "--input-type=module", input=module, cwd=stage.folder)


def compiled(stage, block, *compiler, source):
    stage.furnish(block.code)
    output(*compiler, "-o", "example", input=source, cwd=stage.folder)
    assert output("./example", cwd=stage.folder) == block.printed


def c(stage, blocks):
    """A block is a program, or the body of its `main`."""
    flags = output("pkg-config", "--cflags", "--libs", "shardroute", cwd=ROOT).split()
    headers = "".join(f"#include <{name}.h>\n" for name in ["shardroute", "stdio", "string"])
    for block in blocks:
        source = block.code if " main(" in block.code else f"{headers}int main(void) {{\n{block.code}}}\n"
        compiled(stage, block, "cc", "-std=c99", "-Wall", "-Werror", "-x", "c", "-", *flags, source=source)


@functools.cache
def rust_crates():
    """rustc's options for the bridge and the crates below it, built as the C tests build them."""
    messages = output("cargo", "build", "--locked", "-p", "shardroute-bridge", "--message-format=json", cwd=ROOT)
    built = {each["target"]["name"]: each for each in map(json.loads, messages.splitlines()) if "filenames" in each}
    files = {name: each["filenames"][0] for name, each in built.items() if name.startswith("shardroute")}
    folder = files["shardroute"].rpartition("/")[0]
    return [f"-L{folder}", *(f"--extern={name}={file}" for name, file in files.items())]


def rust(stage, blocks):
    """A block is the body of a `main` that may use `?`."""
    for block in blocks:
        source = f"fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{block.code}Ok(())\n}}\n"
        compiled(stage, block, "rustc", "--edition=2024", "--deny=warnings", "-", *rust_crates(), source=source)


def document(stage, blocks):
    """A block is a topology, or a request for a report."""
    for block in blocks:
        if block.language == "json" and "of" in json.loads(block.code):
            request = json.dumps(block.code)
            c(stage, [Block("c", f'char *html; return shardroute_call("report", {request}, NULL, 0, &html, NULL);')])
        else:
            assert Router.parse(block.code).nodes


RUNNERS = {
    shell: ["sh", "console", "console live"],
    python: ["python", "pycon"],
    javascript: ["js"],
    c: ["c"],
    rust: ["rust"],
    document: ["json", "yaml"],
}
