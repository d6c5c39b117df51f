"""The manual's terminal sessions print what it says, and its links lead somewhere."""

import re
import shlex
import subprocess

import pytest
from processes import ROOT, SHARDROUTE

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "tests/README.md"])


def sessions(page):
    """Each `$ command` of the page's console blocks, with the lines below it."""
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))
    return [entry.split("\n", 1) for entry in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]


@pytest.mark.parametrize("page", [page for page in PAGES if sessions(page)], ids=lambda page: page.name)
def test_sessions_print_what_the_page_says(page, tmp_path):
    for folder in "examples", "tests":
        (tmp_path / folder).symlink_to(ROOT / folder)
    for command, printed in sessions(page):
        script = f'shardroute() {{ {shlex.join(SHARDROUTE)} "$@"; }}; {command}'
        done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (done.returncode in (0, 1), done.stdout) == (True, printed), command + "\n" + done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
