"""Each way to install from source, typed as the manual has it, in a clone. Each then routes a real pool's keys."""

import json
import os
import shutil
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest
from manual import PAGES, examples, title
from processes import ROOT
from runners import STRICT_SHELL, output

POOLS = ROOT / "tests/samples/twemproxy/web-shop.yml"
OWNERS = POOLS.with_suffix(".carts.tsv").read_text()
KEYS = "".join(line.partition("\t")[0] + "\n" for line in OWNERS.splitlines())
PUBLISHED = [
    "shardroute",
    *(f"shardroute-{name}" for name in ["core", "ops", "formats", "report", "bridge", "live", "cli"]),
]
LICENCES = {"LICENSE-APACHE", "LICENSE-MIT"}
UNOPTIMISED_WASM = """[profile.wasm.package]
shardroute-core.opt-level = 0
shardroute-ops.opt-level = 0
shardroute-wasm.opt-level = 0
"""

IN_PYTHON = """import sys, shardroute
router = shardroute.Router.load(sys.argv[1], pool="carts")
for key in sys.stdin.read().split():
    print(key, router.route(key).addr, sep="\\t")
"""
IN_NODE = """const router = require("shardroute").Router.load(process.argv[1], { pool: "carts" });
for (const key of fs.readFileSync(0, "utf8").trim().split("\\n")) console.log(`${key}\\t${router.route(key).addr}`);
"""


@pytest.fixture(scope="session", autouse=True)
def _quick_builds():
    """One target folder, apart from the checkout's own, and no optimising: speed is not what is tested here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_TARGET_DIR", str(ROOT / "target/installs"))
        patch.setenv("CARGO_INCREMENTAL", "0")
        patch.setenv("CARGO_PROFILE_DEV_DEBUG", "false")
        for profile in "RELEASE", "WASM":
            patch.setenv(f"CARGO_PROFILE_{profile}_OPT_LEVEL", "0")
            patch.setenv(f"CARGO_PROFILE_{profile}_LTO", "off")
        yield


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A new repository with the checkout's files as they are now, and nothing that git ignores."""
    folder = tmp_path_factory.mktemp("source") / "shardroute"
    for name in output("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    # The environment cannot override a profile's settings for one package.
    (folder / ".cargo").mkdir()
    (folder / ".cargo/config.toml").write_text(UNOPTIMISED_WASM)
    commit = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm Snapshot"
    output("sh", "-c", f"git init -q && git add . && {commit}", cwd=folder)
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Where pip and cargo install: a new virtual environment, first on PATH."""
    output(sys.executable, "-m", "venv", tmp_path / "home", cwd=tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "home/bin"), prepend=os.pathsep)
    for name in "VIRTUAL_ENV", "CARGO_INSTALL_ROOT":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    # pip would keep each wheel that it builds from a commit.
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    return tmp_path / "home"


def type_in(command, clone, cwd):
    assert f"`{command}`" in (ROOT / "docs/install.md").read_text()
    output("bash", "-c", command.replace("URL", clone.as_uri()), cwd=cwd)


def assert_the_command_routes(program):
    assert output(program, "route", POOLS, "--pool", "carts", input=KEYS, cwd=program.parent) == OWNERS


def assert_python_routes(home):
    assert output(home / "bin/python", "-c", IN_PYTHON, POOLS, input=KEYS, cwd=home) == OWNERS
    assert_the_command_routes(home / "bin/shardroute")


def test_pip_installs_the_sdist(clone, home):
    output(sys.executable, "-m", "maturin", "sdist", "--out", home, cwd=clone)
    # An sdist's files are dated long ago, so cargo would take earlier objects for fresh, and miss a missing file.
    output("cargo", "clean", "--release", "--workspace", cwd=clone)
    type_in("pip install shardroute-0.1.0.tar.gz", clone, cwd=home)
    assert_python_routes(home)
    [licences] = home.glob("lib/*/site-packages/shardroute-*.dist-info/licenses")
    assert {file.name for file in licences.iterdir()} == LICENCES


def test_pip_installs_from_git(clone, home):
    type_in("pip install git+URL", clone, cwd=home)
    assert_python_routes(home)


def test_cargo_installs_from_the_path(clone, home):
    type_in("cargo install --locked --path crates/cli", clone, cwd=clone)
    assert_the_command_routes(home / "bin/shardroute")


def test_cargo_installs_from_git(clone, home):
    type_in("cargo install --locked --git URL shardroute-cli", clone, cwd=home)
    assert_the_command_routes(home / "bin/shardroute")


def test_npm_installs_from_git(clone, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    type_in("npm install --allow-git=all git+URL", clone, cwd=tmp_path)
    assert output("node", "--eval", IN_NODE, POOLS, input=KEYS, cwd=tmp_path) == OWNERS


def test_the_crates_package_and_build_on_their_own(clone, tmp_path):
    packages = json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1", cwd=clone))["packages"]
    assert {package["name"] for package in packages if package["publish"] != []} == set(PUBLISHED)
    # A new target folder, since cargo never rebuilds a packaged dependency whose version it has seen.
    chosen = [f"--package={name}" for name in PUBLISHED]
    output("cargo", "package", "--locked", "--target-dir", tmp_path, *chosen, cwd=clone)

    crates = list(tmp_path.glob("package/*.crate"))
    assert len(crates) == len(PUBLISHED)
    for crate in crates:
        with tarfile.open(crate) as archive:
            files = {each.name.partition("/")[2]: archive.extractfile(each).read().decode() for each in archive}
        manifest = tomllib.loads(files["Cargo.toml"])
        assert all(files[name] == (ROOT / name).read_text() for name in LICENCES)
        assert files[manifest["package"]["readme"]].startswith("# ")
        # The tests outside src/ read the repository's vectors and samples, and those inside must not.
        assert "test" not in manifest
        assert not [name for name, text in files.items() if Path(name).suffix == ".rs" and "/tests/" in text]
    # Packaging built this from the other packaged crates.
    assert_the_command_routes(tmp_path / "debug/shardroute")
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "build")], ids=title)
def test_the_examples_that_build_the_product_run(page, clone, home):
    (clone.parent / "my-app").mkdir(exist_ok=True)
    (clone.parent / "my-app/package.json").write_text("{}")
    script = "".join(block.code for block in examples(page, "build"))
    output("bash", "-c", STRICT_SHELL + script.replace("$HOME", str(home)), cwd=clone)
