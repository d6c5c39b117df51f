"""A command in the background, and faults that any process can suffer."""

import contextlib
import os
import re
import signal
import subprocess
import time

import redis
from processes import wait_for


class Run:
    """It is killed along with `servers`, if it lasts that long."""

    def __init__(self, servers, command, env=None, stdin=subprocess.DEVNULL):
        self.command = [str(word) for word in command]
        self.log = servers.folder / f"run-{os.urandom(4).hex()}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(self.command, stdin=stdin, stdout=log, stderr=log, env=env)
        servers.started.append(self)

    @property
    def said(self):
        return self.log.read_text(errors="replace")

    @property
    def is_running(self):
        return self.process.poll() is None

    def finish(self, *statuses, seconds=90):
        """Waits for the exit status, which must be among `statuses` if any are given."""
        try:
            status = self.process.wait(seconds)
        finally:
            print(f"$ {' '.join(self.command[1:])}\n{self.said}exit {self.process.returncode}")
        assert "Usage:" not in self.said, f"a mistake in the arguments is no refusal: {self.said}"
        assert not statuses or status in statuses, f"exit {status}, expected {statuses}: {self.said}"
        return status

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def frozen(victim):
    """Suspends a server or a run."""
    victim.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        victim.process.send_signal(signal.SIGCONT)


def kill_at(trap, run):
    """The run dies with the trapped command unsent, or its reply unread."""
    trap.wait(run)
    run.kill()
    trap.drop()
    run.finish()
    # The relays have yet to pass on the end of its connections.
    time.sleep(0.1)


def info(server, section):
    with server.client(socket_timeout=30) as client:
        return client.info(section)


def restart(server):
    def has_loaded():
        with contextlib.suppress(redis.BusyLoadingError):
            return server.call("PING")

    if server.is_running:
        server.kill()
    server.start()
    server.ready()
    wait_for(has_loaded, f"{server.addr} to load its data")


def remove_import_marks(server):
    """What `migrate` says to do before a Valkey target that died in a switch is started again."""
    path = server.folder / "nodes.conf"
    path.write_text(re.sub(r" \[\d+-<-\w+\]", "", path.read_text()))


def is_linked(replica):
    return info(replica, "replication").get("master_link_status") == "up"


def catch_up(replica, master):
    offset = info(master, "replication")["master_repl_offset"]
    wait_for(lambda: is_linked(replica) and info(replica, "replication")["slave_repl_offset"] >= offset, "the replica")


def unlink(replica):
    """It still answers, but its master turns it away."""
    replica.call("CONFIG", "SET", "masterauth", "wrong")
    replica.call("CLIENT", "KILL", "TYPE", "master")


def relink(replica):
    replica.call("CONFIG", "SET", "masterauth", "")
    wait_for(lambda: is_linked(replica), "the replica's link")
