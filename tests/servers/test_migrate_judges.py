"""The clients that judge a migration must themselves notice each kind of harm."""

import pytest
import redis
from history import UNANSWERED, Clients
from resharding import Resharding, Writer

HARM = {
    "lost-write": lambda client, key: client.decr(key),
    "lost-key": lambda client, key: client.delete(key),
    "gained-ttl": lambda client, key: client.expire(key, 1000),
}


@pytest.fixture
def server(servers):
    return servers.redis(1)[0]


@pytest.fixture
def clients(server, rng):
    names = [b"client:%d" % n for n in range(40)]
    return Clients([server], names, rng)


@pytest.mark.parametrize("harm", HARM)
def test_a_key_that_changes_behind_its_clients_back_is_noticed(server, clients, harm):
    clients.write_each()
    clients.read_back()
    HARM[harm](server.client(), "client:7")
    with pytest.raises(AssertionError, match="client:7"):
        clients.read_back()


def test_a_deleted_key_that_comes_back_is_noticed(server, clients):
    clients.write_each()
    value = server.call("GET", "client:7")
    clients.to_each(lambda: ("DEL",))
    server.call("SET", "client:7", value)
    with pytest.raises(AssertionError, match="client:7"):
        clients.read_back()


def test_an_unanswered_write_may_have_happened_once_or_not_at_all(server, clients):
    clients.crashes = True
    clients.write_each()
    for key, times in zip(clients.keys, range(3), strict=False):
        clients.judge(key, ("INCRBY", 5), UNANSWERED, server)
        server.call("INCRBY", key.name, 5 * times)
    with pytest.raises(AssertionError, match=r"^1 broken histories:\nb'client:2'"):
        clients.read_back()


def test_the_writer_fails_on_an_error(servers, cli):
    cluster = Resharding(servers, cli, masters=1, keys=0)
    with pytest.raises(redis.ResponseError, match="no permissions"), Writer(cluster):
        cluster.masters[0].call("ACL", "SETUSER", "default", "-set")
