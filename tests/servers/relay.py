"""Servers that are known by the address of a relay, so that a test can stop a migration at an exact command.

The test's own clients go straight to the server. `shardroute`, replicas and other servers go through the relay.
"""

import contextlib
import socket
import threading

import redis
from processes import Server, Servers, free_port


def in_background(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Link:
    """One connection through a relay."""

    def __init__(self, relay, client, server):
        self.relay, self.client, self.server = relay, client, server
        self.feeds_a_replica = False
        self.awaiting_reply = None

    def run(self):
        for end in self.client, self.server:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self.client, self.server:
            requests = in_background(self.pump, self.client, self.server, self.passes_request)
            self.pump(self.server, self.client, self.passes_reply)
            with contextlib.suppress(OSError):
                self.client.shutdown(socket.SHUT_RD)
            requests.join()

    def pump(self, sender, receiver, passes):
        with contextlib.suppress(OSError):
            while (chunk := sender.recv(1 << 18)) and passes(chunk):
                # What a dead receiver had sent may still be on its way in the other direction.
                with contextlib.suppress(OSError):
                    receiver.sendall(chunk)
        with contextlib.suppress(OSError):
            receiver.shutdown(socket.SHUT_WR)

    def passes_request(self, chunk):
        self.feeds_a_replica |= b"\r\nPSYNC\r\n" in chunk[:20]
        trap = self.relay.trap
        if not trap or not trap.catches(chunk):
            return True
        if trap.step.answered:
            self.awaiting_reply = trap
            return True
        return trap.hold(self.relay)

    def passes_reply(self, chunk):
        if self.feeds_a_replica:
            self.relay.replicating.wait()
            return not self.relay.lost_its_backlog
        if trap := self.awaiting_reply:
            self.awaiting_reply = None
            return trap.hold(self.relay)
        trap = self.relay.trap
        return trap.hold(self.relay) if trap and trap.step.either_way and trap.catches(chunk) else True


class Relay:
    """Listens for as long as one server process lives."""

    def __init__(self, host, port, server_port):
        self.trap, self.lost_its_backlog = None, False
        # Cleared, the replicas still have a link but are sent nothing.
        self.replicating = threading.Event()
        self.replicating.set()
        self.listener = socket.create_server((host, port))
        in_background(self.accept, (host, server_port))

    def accept(self, address):
        with contextlib.suppress(OSError):
            while True:
                in_background(self.serve, self.listener.accept()[0], address)

    def serve(self, client, address):
        with client, contextlib.suppress(OSError):
            Link(self, client, socket.create_connection(address)).run()

    def close(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.lost_its_backlog |= not self.replicating.is_set()
        self.replicating.set()
        if self.trap and self.trap.holder is self:
            self.trap.drop()


class RelayedServer(Server):
    def __init__(self, command, host, own_port, folder):
        self.own_port, port = own_port, free_port()
        announce = ["--cluster-announce-port", port, "--replica-announce-port", port]
        super().__init__([*command, *announce], host, port, folder)

    def start(self):
        self.relay = Relay(self.host, self.port, self.own_port)
        super().start()

    def kill(self):
        super().kill()
        self.relay.close()

    def is_listening(self):
        assert self.is_running, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.own_port)) == 0

    def client(self, **options):
        defaults = {"protocol": 2, "driver_info": None, "retry": None, **self.client_options()}
        return redis.Redis(self.host, self.own_port, **{**defaults, **options})


class Relayed(Servers):
    """Starts each server behind a relay. They are stopped with those of `servers`."""

    def __init__(self, servers):
        self.folder, self.started = servers.folder, servers.started

    def start(self, command, host="127.0.0.1"):
        port = free_port()
        folder = self.folder / str(port)
        folder.mkdir()
        self.started.append(RelayedServer(command(port, folder), host, port, folder))
        return self.started[-1]
