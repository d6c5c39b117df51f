"""Real servers on loopback, started for a test and stopped after it."""

import contextlib
import itertools
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest
import redis

ROOT = Path(__file__).resolve().parents[2]
SHARDROUTE = [os.environ["SHARDROUTE_BIN"]] if "SHARDROUTE_BIN" in os.environ else [sys.executable, "-m", "shardroute"]
# Workers that run side by side take turns in the range, so that two never pick the same port.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN_PORTS = range(10_000 + _WORKER, 30_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_PORTS = itertools.cycle(random.sample(_OWN_PORTS, len(_OWN_PORTS)))


def missing(what):
    """Skip for want of a program, except in CI, where everything must run."""
    reason = f"{what} is not installed, and tests/run could not install it"
    pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name)


@dataclass(frozen=True)
class Flavour:
    """A make of server. Redis 7 stands for whichever is on PATH, and `tests/run` installs the others."""

    name: str

    def program(self, tool="server"):
        """The path of its `server`, `cli` or `benchmark`."""
        binary = f"{self.name.rstrip('0123456789')}-{tool}"
        if self.name == "redis7":
            return program(binary)
        on_path = shutil.which(binary) if self.name == "valkey9" else None
        return shutil.which(binary, path=ROOT / ".servers" / self.name / "bin") or on_path or missing(self.name)

    @property
    def is_installed(self):
        try:
            return bool(self.program())
        except (pytest.skip.Exception, pytest.fail.Exception):
            return False


FLAVOURS = [Flavour("redis7"), Flavour("redis8"), Flavour("valkey9")]


def any_flavour():
    """For a test that needs a server, and does not mind which."""
    return next((flavour for flavour in FLAVOURS if flavour.is_installed), FLAVOURS[0])


class Certificates:
    """A new authority (`ca`), and a certificate from it (`cert`, `key`) that serves for servers and clients."""

    def __init__(self, folder, names="IP:127.0.0.1,IP:::1,DNS:localhost"):
        folder.mkdir()
        self.ca, self.cert, self.key = folder / "ca.crt", folder / "node.crt", folder / "node.key"
        new = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        authority = ["-subj", "/CN=authority", "-keyout", "ca.key", "-out", self.ca]
        node = ["-subj", "/CN=node", "-keyout", self.key, "-out", self.cert, "-CA", self.ca, "-CAkey", "ca.key"]
        node += ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
        for options in [*authority, "-addext", "keyUsage=keyCertSign"], node:
            subprocess.run([*new, *options], cwd=folder, check=True, capture_output=True)
        # The same for shardroute and for redis-cli.
        self.options = ["--tls", "--cacert", str(self.ca), "--cert", str(self.cert), "--key", str(self.key)]

    def server_options(self, port):
        files = ["--tls-ca-cert-file", self.ca, "--tls-cert-file", self.cert, "--tls-key-file", self.key]
        return ["--port", 0, "--tls-port", port, "--tls-cluster", "yes", "--tls-replication", "yes", *files]

    def client_options(self):
        return {"ssl": True, "ssl_ca_certs": self.ca, "ssl_certfile": self.cert, "ssl_keyfile": self.key}


def free_port():
    """A port below the ephemeral range, so that no outgoing connection takes it before the server does."""
    while True:
        port = next(_PORTS)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    return "::1"


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


class Server:
    """One process that listens on a port, and can be killed and started again."""

    def __init__(self, command, host, port, folder):
        self.command, self.port, self.folder = [str(word) for word in command], port, folder
        self.host, self.addr = host, f"{host}:{port}"
        self.password = self.tls = None
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)

    def is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket(socket.AF_INET6 if ":" in self.host else socket.AF_INET) as probe:
            return probe.connect_ex((self.host, self.port)) == 0

    def ready(self):
        wait_for(self.is_listening, self.addr)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def is_running(self):
        return self.process.poll() is None

    @property
    def url(self):
        login = f":{quote(self.password, safe='')}@" if self.password else ""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'rediss' if self.tls else 'redis'}://{login}{host}:{self.port}"

    def client_options(self):
        return {"password": self.password, **(self.tls.client_options() if self.tls else {})}

    def client(self, **options):
        defaults = {"protocol": 2, "driver_info": None, "retry": None, **self.client_options()}
        return redis.Redis(self.host, self.port, **{**defaults, **options})

    def call(self, *words):
        """One command's reply, as text, with none of redis-py's conversions."""
        with self.client(decode_responses=True, socket_timeout=30) as client:
            client.response_callbacks.clear()
            return client.execute_command(*words)


class Servers:
    """Starts servers in a scratch folder, and kills them all on leaving the `with` block."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.started:
            server.kill()

    def start(self, command, host="127.0.0.1"):
        """`command` makes the command line from a free port and an empty folder."""
        port = free_port()
        folder = self.folder / str(port)
        folder.mkdir()
        self.started.append(Server(command(port, folder), host, port, folder))
        return self.started[-1]

    def certificates(self, **options):
        return Certificates(self.folder / f"certificates-{os.urandom(4).hex()}", **options)

    def redis(self, count, *options, flavour=None, password=None, tls=None, host="127.0.0.1"):
        """`tls` takes the result of `certificates`."""
        binary = (flavour or any_flavour()).program()

        def command(port, _):
            listen = tls.server_options(port) if tls else ["--port", port]
            login = ["--requirepass", password, "--masterauth", password] if password else []
            cluster = ["--cluster-port", free_port()] if "--cluster-enabled" in options else []
            return [binary, *listen, "--bind", host, "--save", "", *login, *cluster, *options]

        started = [self.start(command, host) for _ in range(count)]
        for server in started:
            server.password, server.tls = password, tls
        return [server.ready() for server in started]

    def memcached(self, count):
        command = [program("memcached"), "-l", "127.0.0.1", "-t", 1, "-u", "nobody", "-p"]
        return [self.start(lambda port, _: [*command, port]).ready() for _ in range(count)]

    def nutcracker(self, pool):
        """A proxy for one pool, given its lines but for `listen`. Its whole file is at `.config`."""

        def command(port, folder):
            lines = ["pool:", f"listen: 127.0.0.1:{port}", *pool]
            (folder / "nutcracker.yml").write_text("\n  ".join(lines) + "\n")
            return [program("nutcracker"), "-c", "nutcracker.yml", "-a", "127.0.0.1", "-s", free_port()]

        proxy = self.start(command).ready()
        proxy.config = proxy.folder / "nutcracker.yml"
        return proxy
