"""The installed wheel: its command, its import and its types."""

import importlib.metadata
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from subprocess import PIPE

import pytest

import shardroute

MODULE = [sys.executable, "-m", "shardroute"]
SCRIPT = [Path(sysconfig.get_path("scripts"), "shardroute")]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and byte arguments")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, check=False, **options)


@pytest.mark.parametrize("command", [MODULE, SCRIPT], ids=["module", "script"])
def test_the_command_runs(command):
    result = run(*command, "slot", "foo")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"foo\t12182\n", b"")


def test_the_module_and_the_command_route_as_a_real_twemproxy_did(samples, tmp_path):
    pools = samples / "twemproxy/web-shop.yml"
    owners = pools.with_suffix(".carts.tsv").read_text()
    keys = owners.split()[::2]
    assert Path(shardroute.__file__).is_relative_to(sysconfig.get_path("platlib"))
    assert [node.addr for node in shardroute.Router.load(pools, pool="carts").route_many(keys)] == owners.split()[1::2]
    assert run(*SCRIPT, "route", pools, "--pool", "carts", *keys, cwd=tmp_path, text=True).stdout == owners


def test_the_commands_exit_status_comes_through():
    result = run(*MODULE, "no-such-command")
    assert result.returncode == 2
    assert b"Usage: shardroute" in result.stderr


@posix_only
def test_an_argument_need_not_be_text():
    assert run(*MODULE, "slot", b"\xff{foo}").stdout.endswith(b"\t12182\n")


@posix_only
def test_the_command_ends_quietly_when_its_reader_leaves():
    with subprocess.Popen([*MODULE, "slot"], stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        assert process.communicate(b"foo\n" * 100_000)[1] == b""


@posix_only
def test_ctrl_c_ends_a_command_that_waits_for_input():
    with subprocess.Popen([*MODULE, "slot"], stdin=PIPE, stdout=subprocess.DEVNULL) as process:
        # More than a pipe holds, so the native code is reading by the time that this returns.
        process.stdin.write(b"foo\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT


def test_importing_loads_no_other_module():
    script = "import sys; before = set(sys.modules); import shardroute; print(*sorted(set(sys.modules) - before))"
    assert run(sys.executable, "-c", script).stdout.split() == [b"shardroute", b"shardroute._native"]


def test_the_version_is_the_wheels():
    assert shardroute.__version__ == importlib.metadata.version("shardroute")


def test_a_users_code_type_checks(tmp_path):
    result = run(sys.executable, "-m", "mypy", "--strict", Path(__file__).with_name("typed_usage.py"), cwd=tmp_path)
    assert result.returncode == 0, result.stdout.decode()


@pytest.mark.parametrize("name", ["pymemcache.hasher", "redis.ShardedRedis", "django.RedisCache"])
def test_an_adapter_needs_no_import_of_its_own(name):
    assert run(sys.executable, "-c", f"import shardroute; shardroute.{name}").returncode == 0
