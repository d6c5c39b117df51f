"""The manual's examples run, and print what it says. Those that build the product run in tests/installs."""

import pytest
from manual import PAGES, blocks, examples, title
from processes import Servers
from runners import RUNNERS, bash
from stage import Stage


@pytest.fixture
def stage(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("servers")) as servers:
        yield Stage(tmp_path_factory.mktemp("page"), servers)


def unknown_languages(text):
    known = {"build", *(language for languages in RUNNERS.values() for language in languages)}
    return {block.language for block in blocks(text)} - known


@pytest.mark.parametrize("page", PAGES, ids=title)
def test_every_block_is_in_a_language_that_we_run(page):
    assert not unknown_languages(page.read_text())


@pytest.mark.parametrize("fence", ["```", "```ruby", "```text", "   ```bash", "~~~go"])
def test_a_block_that_nothing_runs_is_noticed(fence):
    assert unknown_languages(f"Words.\n\n{fence}\ncode\n{fence.strip()[:3]}\n")


@pytest.mark.parametrize(
    ("runner", "found"),
    [
        pytest.param(runner, found, id=f"{title(page)}, {runner.__name__}")
        for page in PAGES
        for runner, languages in RUNNERS.items()
        if (found := examples(page, *languages))
    ],
)
def test_the_examples_are_true(stage, runner, found):
    runner(stage, found)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nshardroute slot --no-such-option | cat\ntrue\n```",
        "```sh\nshardroute show redis://elsewhere.invalid:6379\n```",
        "```console\n$ shardroute slot foo\nfoo\t1\n```",
        "```console live\n$ shardroute slot foo\nbar\t1\n```",
        "```pycon\n>>> 1 + 1\n3\n```",
        "```python\nprint(2)\n```\n```text\n3\n```",
        "```js\n1 + 1; // 3\n```",
        '```c\nputs("2");\n```\n```text\n3\n```',
        "```rust\nassert_eq!(1 + 1, 3);\n```",
    ],
)
def test_a_wrong_example_is_noticed(stage, text):
    [block] = blocks(text)
    [runner] = [runner for runner, languages in RUNNERS.items() if block.language in languages]
    with pytest.raises(AssertionError):
        runner(stage, [block])


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("mi", "migrate"), ("diff --max-", "--max-moved"), ("migrate --on-conflict t", "target")],
)
def test_bash_completes_commands_options_and_values(stage, typed, offered):
    script = f"""source <(shardroute --completions bash)
        completer=$(complete -p shardroute | sed -E 's/.*-F ([^ ]+).*/\\1/')
        COMP_WORDS=(shardroute {typed}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        trap - ERR
        "$completer" shardroute "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[*]}}"
    """
    assert bash(stage, script) == f"{offered}\n"
