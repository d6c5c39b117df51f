"""Clients that count, delete, expire and read back, and judge each reply by what was acknowledged before it.

A key belongs to one client, so its history is a sequence. An unanswered write may or may not have happened, so a key
has a set of possible states. A reply that none of them explains is a lost write, a stale read or a key that came back.
"""

import contextlib
import errno
import os
import random
import threading
import time
from collections import deque

import data
import redis
from redis.exceptions import AskError, BusyLoadingError, ClusterDownError, MovedError, ReadOnlyError, TryAgainError

PREFIX = b"client:"
# A state is a value, and whether it has a time to live.
ABSENT = (None, False)
# As job queues do, it declares one key and writes to another of the same slot.
SCRIPT = "return redis.call('INCRBY', ARGV[1], ARGV[2])"
# A copy may outlive its original by the time that it spent on the way.
EXPIRY_MARGIN = 0.5
# What twemproxy answers when it has lost its connection to a server.
PROXY_ERRORS = {"unknown", *map(os.strerror, [0, *errno.errorcode])}
UNANSWERED, NOT_SENT = object(), object()


def contents_apart_from_clients(client):
    """All that a server holds but the keys of these clients, which come and go while it is read."""
    keys = [key for key in client.scan_iter(count=5000) if not key.startswith(PREFIX)]
    pipeline = client.pipeline(transaction=False)
    for key in keys:
        pipeline.type(key)
    return data.read(client, dict(zip(keys, pipeline.execute(), strict=True)))


def outcome(state, command, argument=None):
    """The reply that a server owes, and the key's next state."""
    value, expires = state
    exists = value is not None
    match command:
        case "INCRBY":
            return (value or 0) + argument, ((value or 0) + argument, expires)
        # A key that is given milliseconds to live is left alone until they have passed.
        case "DEL" | "PEXPIRE":
            return int(exists), ABSENT
        case "EXPIRE":
            return int(exists), (value, exists)
        case "GET":
            return value, state
        case "TTL":
            return (1 if expires else -1) if exists else -2, state


class Key:
    def __init__(self, name):
        self.name, self.states, self.log = name, {ABSENT}, deque(maxlen=6)
        self.alone_until, self.server = 0, None

    def record(self, request, reply, server):
        """False if no possible state explains the reply."""
        shown = "unanswered" if reply is UNANSWERED else reply
        self.log.append(f"{time.strftime('%X')}.{int(time.time() % 1 * 1000):03} {server.addr} {request} -> {shown}")
        outcomes = [outcome(state, *request) for state in self.states]
        if reply is UNANSWERED:
            self.states |= {state for _, state in outcomes}
        else:
            self.states = {state for owed, state in outcomes if owed == reply}
        if request[0] == "PEXPIRE":
            self.alone_until = time.monotonic() + request[1] / 1000 + EXPIRY_MARGIN
        return bool(self.states)


class Connections(dict):
    """One client's, by server. A reply is awaited for as long as it takes, so no write can land late."""

    def send(self, server, words, asking):
        if server not in self:
            self[server] = server.client(socket_timeout=None).connection_pool.make_connection()
        connection = self[server]
        try:
            connection.connect()
            if asking:
                connection.send_command("ASKING")
                connection.read_response()
        except redis.ConnectionError:
            return NOT_SENT
        try:
            connection.send_command(*words)
            return connection.read_response()
        except BusyLoadingError:
            return NOT_SENT
        except redis.ConnectionError:
            return UNANSWERED
        except redis.ResponseError as error:
            if str(error) in PROXY_ERRORS:
                return UNANSWERED
            raise

    def close(self):
        for connection in self.values():
            connection.disconnect()


class Clients:
    """They run for as long as a `with` block lasts, and every key is read back at its end.

    In a cluster they follow redirects among `servers`. In a pool, `owners` gives each key's server. Unless `crashes`,
    every request must be answered. They send no reads to a server while it is in the list `stale`.
    """

    def __init__(self, servers, names, rng, *, owners=None, crashes=False, scripted=False, count=4, stale=()):
        self.servers, self.owners, self.crashes, self.scripted, self.count = servers, owners, crashes, scripted, count
        self.keys, self.rng = [Key(name) for name in names], random.Random(rng.random())
        self.done, self.doomed, self.stale = threading.Event(), None, stale
        self.faults, self.answers, self.longest_wait = [], [0] * count, 0

    def __enter__(self):
        self.write_each()
        self.threads = [
            threading.Thread(target=self.run, args=(index, random.Random(self.rng.random())), daemon=True)
            for index in range(self.count)
        ]
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.wait_for_answers()
        finally:
            self.done.set()
            for thread in self.threads:
                thread.join(1 if failure else 30)
        # What the clients saw matters more than whatever else went wrong.
        self.assert_no_fault()
        if not failure:
            self.done.clear()
            self.read_back()

    def assert_no_fault(self):
        assert not self.faults, f"{len(self.faults)} broken histories:\n" + "\n".join(self.faults[:4])

    def wait_for_answers(self, count=5, seconds=20):
        """Every client must be answered `count` more times."""
        wanted, deadline = [answers + count for answers in self.answers], time.monotonic() + seconds
        while any(answers < least for answers, least in zip(self.answers, wanted, strict=True)):
            self.assert_no_fault()
            assert time.monotonic() < deadline, f"a client has had no answer for {seconds} s"
            time.sleep(0.01)

    @contextlib.contextmanager
    def avoiding(self, server):
        """For a server that is about to lose its last writes. What it answers meanwhile counts as unanswered."""
        self.doomed = server
        try:
            yield
        finally:
            self.doomed = None

    def write_each(self):
        self.to_each(lambda: ("INCRBY", self.rng.randrange(1, 1000)))

    def change_each(self):
        self.to_each(lambda: self.choose(self.rng))

    def wait_for_expiries(self):
        time.sleep(max(0, *(key.alone_until - time.monotonic() for key in self.keys)))

    def read_back(self):
        self.wait_for_expiries()
        self.to_each(lambda: ("GET",))
        self.to_each(lambda: ("TTL",))

    def to_each(self, request):
        with contextlib.closing(Connections()) as connections:
            for key in filter(self.is_free, self.keys):
                deadline = time.monotonic() + 20
                assert self.ask(connections, key, request(), deadline), f"no server answers for {key.name}"
        self.assert_no_fault()

    def is_free(self, key):
        return key.states and key.alone_until <= time.monotonic()

    def choose(self, rng):
        requests = [("INCRBY", rng.randrange(1, 1000)), ("GET",), ("TTL",), ("DEL",), ("EXPIRE", 100_000)]
        return rng.choices([*requests, ("PEXPIRE", rng.randrange(20, 400))], [50, 20, 5, 15, 6, 2])[0]

    def run(self, index, rng):
        keys = self.keys[index :: self.count]
        try:
            with contextlib.closing(Connections()) as connections:
                while not self.done.wait(0.008):
                    if self.is_free(key := rng.choice(keys)):
                        self.answers[index] += self.ask(connections, key, self.choose(rng))
        except Exception as error:
            self.faults.append(f"a client stopped: {type(error).__name__}: {error}")

    def ask(self, connections, key, request, deadline=float("inf")):
        """Tries until some server runs the request, or may have. False if none did."""
        words = [request[0], key.name, *request[1:]]
        if self.scripted and request[0] == "INCRBY":
            words = ["EVAL", SCRIPT, 1, key.name + os.urandom(4).hex().encode(), *words[1:]]
        started, redirect, tries = time.monotonic(), None, 0
        while not self.done.wait(0.02 if tries > 2 else 0) and time.monotonic() < deadline:
            server = self.owners[key.name] if self.owners else redirect or key.server or random.choice(self.servers)
            asking, redirect, tries = bool(redirect), None, tries + 1
            is_avoided = server is self.doomed or (request[0] in ("GET", "TTL") and server in self.stale)
            try:
                reply = NOT_SENT if is_avoided else connections.send(server, words, asking)
            except MovedError as moved:
                key.server = self.at(moved.port)
                continue
            except AskError as ask:
                redirect = self.at(ask.port)
                continue
            except (ClusterDownError, TryAgainError, ReadOnlyError):
                reply = NOT_SENT
            if reply is NOT_SENT:
                key.server = None
                continue
            self.longest_wait = max(self.longest_wait, time.monotonic() - started)
            self.judge(key, request, UNANSWERED if server is self.doomed else reply, server)
            return True
        return False

    def at(self, port):
        return next(server for server in self.servers if server.port == port)

    def judge(self, key, request, reply, server):
        if reply is UNANSWERED:
            if not self.crashes:
                self.faults.append(f"{key.name}: {server.addr} dropped the connection")
        elif reply is not None:
            reply = min(int(reply), 1) if request[0] == "TTL" else int(reply)
        possible = set(key.states)
        if not key.record(request, reply, server):
            self.faults.append("\n    ".join([f"{key.name} should have been one of {possible}", *key.log]))
