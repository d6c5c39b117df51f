import os
import random
import subprocess

import pytest
from processes import FLAVOURS, ROOT, SHARDROUTE, Servers, missing, program

SEED = int(os.environ.get("SHARDROUTE_SEED") or random.randrange(1 << 32))


def pytest_report_header():
    return f"SHARDROUTE_SEED={SEED}"


@pytest.fixture
def rng():
    """Fresh for each run. Set SHARDROUTE_SEED to repeat one."""
    return random.Random(SEED)


@pytest.fixture
def servers(tmp_path):
    with Servers(tmp_path) as started:
        yield started


@pytest.fixture(scope="session", params=FLAVOURS, ids=lambda flavour: flavour.name)
def flavour(request):
    """Each make of server in turn. One that is not installed is skipped, except in CI."""
    request.param.program()
    return request.param


@pytest.fixture(scope="session")
def cli():
    """Runs the command line, and checks its exit status. SHARDROUTE_BIN names one to use in place of the wheel's."""

    def run(*arguments, status=0, **options):
        command = [*SHARDROUTE, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def node():
    """The start of a command line that runs a script against the package that `npm run build` made."""
    if not (ROOT / "node_modules/ioredis").exists():
        missing("ioredis")
    assert (ROOT / "js/dist/index.js").exists(), "run `npm run build` first"
    return program("node")
