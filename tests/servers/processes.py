"""Real servers on loopback, started for a test and stopped after it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import redis

ROOT = Path(__file__).resolve().parents[2]
SHARDROUTE = [os.environ["SHARDROUTE_BIN"]] if "SHARDROUTE_BIN" in os.environ else [sys.executable, "-m", "shardroute"]
_handed_out = set()


def missing(what):
    """Skip for want of a program, except in CI, where everything must run."""
    reason = f"{what} is not installed, and tests/run could not install it"
    pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name)


def free_port():
    """A port below the ephemeral range, so that no outgoing connection takes it before the server does."""
    while True:
        port = 10_000 + int.from_bytes(os.urandom(2)) % 20_000
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


class Server:
    """One process that listens on a port, and can be killed and started again."""

    def __init__(self, command, port, folder):
        self.command, self.port, self.folder = [str(word) for word in command], port, folder
        self.addr = f"127.0.0.1:{port}"
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)

    def is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def ready(self):
        wait_for(self.is_listening, self.addr)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self, **options):
        return redis.Redis("127.0.0.1", self.port, **{"protocol": 2, "driver_info": None, "retry": None, **options})


class Servers:
    """Starts servers in a scratch folder, and kills them all on leaving the `with` block."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.started:
            server.kill()

    def start(self, command):
        """`command` makes the command line from a free port and an empty folder."""
        port = free_port()
        folder = self.folder / str(port)
        folder.mkdir()
        self.started.append(Server(command(port, folder), port, folder))
        return self.started[-1]

    def redis(self, count, *options, binary="redis-server"):
        def command(port, _):
            cluster = ["--cluster-port", free_port()] if "--cluster-enabled" in options else []
            return [program(binary), "--port", port, "--bind", "127.0.0.1", "--save", "", *cluster, *options]

        return [server.ready() for server in [self.start(command) for _ in range(count)]]

    def nutcracker(self, pool):
        """A proxy for one pool, given its lines but for `listen`. Its whole file is at `.config`."""

        def command(port, folder):
            lines = ["pool:", f"listen: 127.0.0.1:{port}", *pool]
            (folder / "nutcracker.yml").write_text("\n  ".join(lines) + "\n")
            return [program("nutcracker"), "-c", "nutcracker.yml", "-a", "127.0.0.1", "-s", free_port()]

        proxy = self.start(command).ready()
        proxy.config = proxy.folder / "nutcracker.yml"
        return proxy
