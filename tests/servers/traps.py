"""The steps of a migration, as they look on the wire, and a trap that holds one of them in a relay."""

import re
import threading
from dataclasses import dataclass, replace

from processes import wait_for


@dataclass(frozen=True)
class Step:
    name: str
    pattern: bytes
    # The server has run the command, and it is the reply that is held.
    answered: bool = False
    # Servers send one another commands in both directions.
    either_way: bool = False

    def __str__(self):
        return self.name


def sent(*words):
    """A pattern for a command that starts with these words, each of them a pattern."""
    return rb"\*\d+" + b"".join(rb"\r\n\$\d+\r\n(?:%s)" % word.encode() for word in words)


def after(step):
    return replace(step, name=f"after-{step.name}", answered=True)


A_USERS_KEY = "(?!shardroute)"
SCAN = Step("scan", sent("SCAN"))
DUMP = Step("dump", sent("DUMP", A_USERS_KEY))
RESTORE = Step("restore", sent("RESTORE|RESTORE-ASKING", A_USERS_KEY))
DELETE = Step("delete", sent("UNLINK|DEL", A_USERS_KEY) + b"|" + sent("CLUSTER", "FLUSHSLOT"))

MARK = Step("mark", sent("CLUSTER", "SETSLOT", r"\d+", "IMPORTING"))
PAUSE = Step("pause", sent("CLIENT", "PAUSE", "[1-9]"))
GIVE = Step("give", sent("CLUSTER", "DELSLOTS|DELSLOTSRANGE", r"\d"))
ASSIGN = Step("assign", sent("CLUSTER", "SETSLOT", r"\d+", "NODE"))
UNPAUSE = Step("unpause", sent("CLIENT", "UNPAUSE"))

# The end of a live move's hold, and not the lifting of it for our own writes, which follows a WAIT.
RELEASE = Step("release", b"^" + UNPAUSE.pattern)

START_JOB = Step("start-job", sent("CLUSTER", "MIGRATESLOTS") + b"|" + sent("CLUSTER", "MIGRATION", "IMPORT"))
RUN_JOB = Step("run-job", sent("CLUSTER", "SYNCSLOTS"))
END_JOB = Step("end-job", sent("CLUSTER", "SYNCSLOTS", "STREAM-EOF|FAILOVER-GRANTED"), either_way=True)

# Keys are on their way, by either protocol.
COPY = Step("copy", RESTORE.pattern + b"|" + RUN_JOB.pattern)


class Trap:
    """Holds the `nth` packet that has `step` in it, on the way to any of `servers`, until it is released or dropped.

    Packets count only while `is_armed` says so.
    """

    def __init__(self, servers, step, nth=1, is_armed=lambda: True):
        self.is_armed = is_armed
        self.step, self.left, self.pattern = step, nth, re.compile(step.pattern, re.IGNORECASE)
        self.lock, self.decided = threading.Lock(), threading.Event()
        self.holder, self.passes = None, True
        for server in servers:
            server.relay.trap = self

    def catches(self, chunk):
        with self.lock:
            found = self.left > 0 and self.pattern.search(chunk) and self.is_armed()
            self.left -= bool(found)
            return found and self.left == 0

    def hold(self, relay):
        self.holder = relay
        self.decided.wait()
        return self.passes

    def springs(self, run):
        """Waits for the step. False if `run` ended without it."""
        wait_for(lambda: self.holder or not run.is_running, f"the step {self.step}", 90)
        if not self.holder:
            self.release()
        return bool(self.holder)

    def wait(self, run):
        assert self.springs(run), f"the run ended before the step {self.step}: {run.said}"

    def release(self):
        self.left = 0
        self.decided.set()

    def drop(self):
        """As if it had never been sent. Its connection ends."""
        self.passes = False
        self.release()
