"""The manual's pages, and the fenced blocks in them."""

import re
import textwrap
from dataclasses import dataclass

from processes import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")])
FENCED = re.compile(r"^( *(`{3,}|~{3,}))(.*)\n((?s:.*?))^ *\2 *$", re.MULTILINE)
# Work on the project itself, which a test cannot start: the tests, benchmarks, fuzzers and generators.
CHORE = re.compile(r"^.*(tests/run|\.ci/run|benches/run|fuzz|cargo run -p |tools/|-m pytest).*\n", re.MULTILINE)
BUILD = re.compile(r"\b(cargo|pip|npm|mvn) |install\.sh")


@dataclass
class Block:
    language: str
    code: str
    printed: str = ""


def blocks(text):
    """A `text` block is what the block before it prints, and an `sh` block that compiles the product is a `build`."""
    found = []
    for _, _, language, body in FENCED.findall(text):
        code = textwrap.dedent(body)
        if language == "text" and found and found[-1].language in ("c", "rust", "python") and not found[-1].printed:
            found[-1].printed = code
        elif language != "sh":
            found.append(Block(language, code))
        elif code := CHORE.sub("", code):
            found.append(Block("build" if BUILD.search(code) else "sh", code))
    return found


def examples(page, *languages):
    return [block for block in blocks(page.read_text()) if block.language in languages]


def title(page):
    return str(page.relative_to(ROOT))
