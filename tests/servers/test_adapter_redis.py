"""`ShardedRedis` and `AsyncShardedRedis` on real servers. Most tests run on both, through `Blocking`."""

import asyncio
import inspect
import signal
import threading
import time

import pytest
import redis
from processes import Servers, wait_for
from redis.backoff import NoBackoff

from adapters import key_on, random_script, router_of
from shardroute import CommandTable, Error, Router
from shardroute.redis import AsyncShardedRedis, RoutingError, ShardedRedis

KEYS = [f"user:{number}" for number in range(300)]


class Blocking:
    """An asyncio client, or what it returns, behind blocking calls."""

    def __init__(self, target, runner):
        vars(self).update(target=target, runner=runner)

    def __setattr__(self, name, value):
        setattr(self.target, name, value)

    def __getattr__(self, name):
        return self.settle(getattr(self.target, name))

    def __call__(self, *args, **options):
        options = {name: value.target if isinstance(value, Blocking) else value for name, value in options.items()}
        return self.settle(self.target(*args, **options))

    def settle(self, result):
        async def collect():
            return [item async for item in result]

        if inspect.iscoroutine(result):
            return self.runner.run(result)
        if inspect.isasyncgen(result):
            return self.runner.run(collect())
        is_async = isinstance(result, redis.asyncio.Redis | redis.asyncio.lock.Lock | redis.asyncio.client.PubSub)
        return Blocking(result, self.runner) if is_async or callable(result) else result


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    clients = []
    is_async = request.param == "asyncio"
    with asyncio.Runner() as runner:

        def connect(router, retries=0, **options):
            options["retry"] = (redis.asyncio if is_async else redis).retry.Retry(NoBackoff(), retries)
            client = (AsyncShardedRedis if is_async else ShardedRedis)(router, **options)
            clients.append(Blocking(client, runner) if is_async else client)
            return clients[-1]

        yield connect
        for client in clients:
            client.aclose() if is_async else client.close()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("pool")) as servers:
        yield servers.redis(5)


@pytest.fixture
def plain(running):
    for server in running:
        server.call("FLUSHALL")
        server.call("SCRIPT", "FLUSH")
    return running[4]


@pytest.fixture
def pool(running, plain):
    return running[:4]


@pytest.fixture
def client(connect, pool):
    return connect(router_of(pool), decode_responses=True)


def stored(pool, db=0):
    found = {}
    for server in pool:
        with server.client(db=db) as client:
            found |= dict.fromkeys(client.keys(), server.addr)
    return found


def owners(router, keys):
    return {key.encode(): router.route(key).addr for key in keys}


def comparable(reply):
    if isinstance(reply, list):
        return list(map(comparable, reply))
    return (type(reply), reply.args if isinstance(reply, Exception) else reply)


def play(client, kind, commands, raise_on_error):
    try:
        if kind == "command":
            return comparable(client.execute_command(*commands[0]))
        pipeline = client.pipeline(transaction=kind == "transaction")
        for command in commands:
            pipeline.execute_command(*command)
        return comparable(pipeline.execute(raise_on_error))
    except redis.ResponseError as error:
        return "raised", comparable(error)


@pytest.mark.parametrize(
    "options",
    [{}, {"protocol": 2, "decode_responses": True}, {"protocol": 3, "encoding": "latin-1"}],
    ids=str,
)
def test_random_commands_get_the_replies_of_one_plain_server(connect, pool, plain, rng, options):
    router = router_of(pool)
    client = connect(router, **options)
    with redis.Redis(plain.host, plain.port, **options) as reference:
        for kind, commands in random_script(rng, 600):
            raise_on_error = rng.random() < 0.5
            expected = play(reference, kind, commands, raise_on_error)
            assert play(client, kind, commands, raise_on_error) == expected, (kind, commands)
    assert stored(pool) == {key: router.route(key).addr for key in stored([plain])}
    assert len(set(stored(pool).values())) > 1


def test_a_slot_scheme_sends_several_parts_to_one_node(connect, pool):
    nodes = [{"addr": server.addr, "slots": [[256 * at, 256 * at + 255]]} for at, server in enumerate(pool)]
    client = connect(Router({"scheme": "codis", "nodes": nodes}), decode_responses=True)
    assert client.mset({key: key for key in KEYS})
    assert client.mget(KEYS[::-1]) == KEYS[::-1]
    assert stored(pool) == owners(client.router, KEYS)


def test_arguments_are_what_redis_py_takes(client):
    assert client.mget([]) == []
    assert client.mset({1: 1.5, b"two": bytearray(b"2"), memoryview(b"three"): "3"})
    assert client.mget("1", "two", "three") == ["1.5", "2", "3"]
    assert client.pipeline().mget([]).get(1).execute() == [[], "1.5"]
    assert client.pipeline(transaction=False).mget([]).get(1).execute() == [[], "1.5"]
    assert client.pipeline().execute() == []
    assert client.pipeline().mget([]).execute() == [[]]
    assert client.object("encoding", "two") == "int"
    assert client.memory_usage("two") > 0
    assert client.blpop(["{a}1", "{a}2"], 0.01) is None
    with pytest.raises(redis.DataError, match="NoneType"):
        client.mset({**dict.fromkeys(KEYS, 1), "last": None})
    with pytest.raises(redis.ResponseError, match="got 0 arguments"):
        client.delete()
    assert client.dbsize() == 3


def test_commands_without_a_key_cover_every_node(client, pool):
    client.mset(dict.fromkeys(KEYS, 1))
    assert client.dbsize() == len(KEYS)
    assert sorted(client.keys("user:*")) == sorted(client.scan_iter(count=20)) == sorted(KEYS)
    assert sorted(client.scan_iter("user:29?", _type="string")) == KEYS[290:]
    sha = client.script_load("return 1")
    assert client.script_exists(sha, "0" * 40) == [True, False]
    pool[2].call("SCRIPT", "FLUSH")
    assert client.script_exists(sha) == [False]
    assert client.pipeline(transaction=False).set("k", 1).wait(0, 1).ping().execute() == [True, 0, True]
    assert client.flushdb()
    assert not stored(pool)


def test_a_server_that_is_listed_twice_counts_once(connect, pool):
    client = connect(router_of([pool[0], pool[1], pool[0]]))
    client.mset(dict.fromkeys(KEYS, 1))
    assert client.dbsize() == len(list(client.scan_iter())) == len(KEYS)


def test_a_scan_stops_if_the_servers_change_under_it(client, pool):
    client.mset(dict.fromkeys(KEYS, 1))
    cursor, _ = client.scan(count=1)
    client.router = router_of(pool[:3])
    with pytest.raises(RoutingError, match="start again from 0"):
        client.scan(cursor)


@pytest.mark.parametrize(
    ("attempt", "code", "message"),
    [
        (lambda client, a, b: client.pipeline().set(a, 1).set(b, 1).execute(), "cross_slot", "transaction=False"),
        (lambda client, a, b: client.pipeline().mset({a: 1, b: 1}).execute(), "cross_slot", "MSET has"),
        (lambda client, a, b: client.pipeline().set(a, 1).flushdb().execute(), "invalid_command", "every master"),
        (lambda client, a, b: client.pipeline().time().execute(), "unsupported", "no key"),
        (lambda client, a, b: client.pipeline(False).set(a, 1).rename(a, b).execute(), "cross_slot", "Command # 2"),
        (lambda client, a, b: client.eval("redis.call('SET', KEYS[1], 1)", 2, a, b), "cross_slot", "on one node"),
        (lambda client, a, b: client.eval("redis.call('SET', 'k', 1)", 0), "unsupported", "EVAL is about one server"),
        (lambda client, a, b: client.msetnx({a: 1, b: 1}), "cross_slot", "on one node"),
        (lambda client, a, b: client.blpop([a, b]), "cross_slot", "on one node"),
        (lambda client, a, b: client.sort(a, by="weight:*"), "cross_slot", "may be on other nodes"),
        (lambda client, a, b: client.select(1), "unsupported", "one of `clients`"),
        (lambda client, a, b: client.info(), "unsupported", "one of `clients`"),
        (lambda client, a, b: client.publish("news", 1), "unsupported", "use SPUBLISH"),
        (lambda client, a, b: client.pubsub().subscribe("news"), "unsupported", "client_for"),
        (lambda client, a, b: client.execute_command("JSON.GET", a), "unknown_command", "extend the table"),
    ],
)
def test_what_one_node_cannot_do_is_refused_before_anything_is_sent(client, pool, attempt, code, message):
    with pytest.raises(RoutingError, match=message) as raised:
        attempt(client, key_on(client.router, pool[0]), key_on(client.router, pool[1]))
    assert raised.value.code == code
    assert not stored(pool)


def test_a_pipeline_that_does_not_raise_has_a_refusal_in_its_place(client):
    first, refused, last = client.pipeline(transaction=False).set("a", 1).time().get("a").execute(raise_on_error=False)
    assert (first, type(refused), last) == (True, RoutingError, "1")


def test_watch_guards_a_transaction_and_reads_may_go_anywhere(client, pool):
    here, there = (key_on(client.router, server) for server in pool[:2])
    client.mset({here: 1, there: 2})
    pipeline = client.pipeline()

    def begin(key=here):
        pipeline.watch(here)
        total = sum(map(int, [pipeline.get(here), pipeline.get(there), *pipeline.mget(here, there)]))
        pipeline.multi()
        pipeline.set(key, total)

    begin()
    assert pipeline.execute() == [True]
    begin()
    client.incr(here)
    with pytest.raises(redis.WatchError):
        pipeline.execute()
    begin(there)
    with pytest.raises(RoutingError, match="on one node"):
        pipeline.execute()
    begin()
    client.router = router_of(pool[::-1])
    with pytest.raises(redis.WatchError, match="new owner"):
        pipeline.execute()
    client.router = router_of(pool)
    assert client.mget(here, there) == ["7", "2"]


def test_the_transaction_helper_starts_again_on_a_watched_keys_new_owner(pool):
    routers = [router_of(pool[::-1]), router_of(pool)]
    with ShardedRedis(routers.pop()) as client:

        def write(pipeline):
            if routers:
                client.router = routers.pop()
            pipeline.watch("{a}2")
            pipeline.multi()
            pipeline.incr("{a}1")

        assert client.transaction(write, "{a}1") == [1]
        assert stored(pool) == owners(client.router, ["{a}1"])


def test_a_pipeline_that_stops_watching_may_move_to_another_node(client, pool):
    here, there = (key_on(client.router, server) for server in pool[:2])
    pipeline = client.pipeline()
    pipeline.watch(here)
    with pytest.raises(RoutingError, match="on one node"):
        pipeline.watch(there)
    pipeline.unwatch()
    assert pipeline.set(there, 1).execute() == [True]
    assert stored(pool) == owners(client.router, [there])


@pytest.mark.parametrize("transaction", [False, True])
def test_a_script_loads_itself_in_a_pipeline(client, transaction):
    script = client.register_script("return redis.call('INCRBY', KEYS[1], ARGV[1])")
    keys = [f"{{one}}{key}" if transaction else key for key in KEYS[:30]]
    pipeline = client.pipeline(transaction)
    for number, key in enumerate(keys):
        script(keys=[key], args=[number], client=pipeline)
    assert pipeline.execute() == list(range(30))


def test_sharded_pub_sub_meets_on_the_channels_node(client):
    with ShardedRedis(client.router) as other, other.client_for("news").pubsub() as subscriber:
        subscriber.ssubscribe("news")
        assert subscriber.get_message(timeout=10)["type"] == "ssubscribe"
        assert client.spublish("news", "hello") == 1
        assert subscriber.get_message(timeout=10)["data"] == b"hello"


def test_a_table_and_a_callback_add_a_command(connect, servers):
    pool = servers.redis(2, "--rename-command", "STRLEN", "M.LEN")
    client = connect(router_of(pool), table=CommandTable([["M.LEN", 2, ["readonly"], 1, 1, 1]]))
    client.set_response_callback("M.LEN", str)
    client.mset({key: key for key in KEYS})
    assert [client.execute_command("M.LEN", key) for key in KEYS] == [str(len(key)) for key in KEYS]


def test_nodes_work_at_the_same_time(client, pool):
    """The first node's reply waits for the last node to get its command."""
    first, *_, last = sorted(pool, key=lambda server: server.addr)
    queue, flag = key_on(client.router, first), key_on(client.router, last)

    def release():
        wait_for(lambda: last.call("EXISTS", flag), "the last node's command", seconds=3)
        first.call("RPUSH", queue, "go")

    thread = threading.Thread(target=release)
    thread.start()
    popped, _ = client.pipeline(transaction=False).blpop(queue, 4).set(flag, 1).execute()
    thread.join()
    assert list(popped) == [queue, "go"]


def test_a_dead_node_is_named_and_its_writes_go_nowhere_else(connect, servers):
    pool = servers.redis(3, password="hunter2")
    router = Router({"scheme": "modulo", "nodes": [server.url for server in pool]})
    client = connect(router)
    assert client.ping()
    dead = pool.pop(1)
    dead.kill()
    lost = next(key for key in KEYS if router.route(key).index == 1)
    for attempt in [
        lambda: client.set(lost, 1),
        lambda: client.mset(dict.fromkeys(KEYS, 1)),
        lambda: client.pipeline().set(lost, 1).execute(),
        lambda: client.pipeline().watch(lost),
        lambda: client.pipeline(transaction=False).set(lost, 1).execute(raise_on_error=False),
        lambda: client.dbsize(),
    ]:
        with pytest.raises(redis.ConnectionError, match=rf"\(node {dead.addr}\)$") as raised:
            attempt()
        assert raised.value.node == dead.addr
        assert "hunter2" not in f"{raised.value} {client.__repr__()}"
    kept = [key for key in KEYS if router.route(key).index != 1]
    assert stored(pool).keys() == set(map(str.encode, kept))

    # Releasing a lock needs a script, which its own node does not have yet.
    lock = client.lock(f"{kept[0]}", timeout=10)
    client.delete(kept[0])
    assert lock.acquire(blocking=False)
    lock.release()
    assert not client.exists(kept[0])


def test_a_servers_error_keeps_its_words_and_names_its_node(client, pool):
    pool[1].call("CONFIG", "SET", "maxmemory", 1)
    try:
        with pytest.raises(
            redis.exceptions.OutOfMemoryError, match=f"^command not allowed.*\nfrom node {pool[1].addr}"
        ):
            client.mset(dict.fromkeys(KEYS, 1))
    finally:
        pool[1].call("CONFIG", "SET", "maxmemory", 0)


def test_a_reply_that_came_too_late_is_never_read_as_another(connect, pool):
    client = connect(router_of(pool), socket_timeout=0.5, decode_responses=True)
    client.mset({key: key for key in KEYS})
    pool[0].process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(redis.TimeoutError, match=f"node {pool[0].addr}"):
            client.mget(KEYS)
    finally:
        pool[0].process.send_signal(signal.SIGCONT)
    assert client.mget(KEYS[::-1]) == KEYS[::-1]


def test_a_retry_repeats_only_the_part_that_failed(connect, pool):
    client = connect(router_of(pool), retries=1)
    queue, counter = (key_on(client.router, server) for server in pool[:2])

    def cut():
        blocked = wait_for(lambda: [c for c in pool[0].call("CLIENT", "LIST").split("\n") if "flags=b" in c], "BLPOP")
        pool[0].call("CLIENT", "KILL", "ID", blocked[0].split()[0].removeprefix("id="))
        pool[0].call("RPUSH", queue, "go")

    thread = threading.Thread(target=cut)
    thread.start()
    popped, count = client.pipeline(transaction=False).blpop(queue, 4).incr(counter).execute()
    thread.join()
    assert (popped[1], count) == (b"go", 1)


def connections(server, name):
    return [line.split()[0] for line in server.call("CLIENT", "LIST").split("\n") if f" name={name} " in line]


def test_a_new_router_keeps_the_connections_of_the_nodes_that_stay(connect, running, pool):
    client = connect(router_of(pool), client_name="swapped")
    client.ping()
    before = [connections(server, "swapped") for server in pool]
    client.router = router_of(running[:0:-1])
    client.mset(dict.fromkeys(KEYS, 1))
    assert stored(running) == owners(client.router, KEYS)
    assert [connections(server, "swapped") for server in pool[1:]] == before[1:]
    assert all(before)
    wait_for(lambda: not connections(pool[0], "swapped"), "the removed node's connection to close")


def test_each_step_of_a_ramp_loses_only_its_share_of_a_cache(connect, running, pool):
    sides = {"before": router_of(pool, redis_db=2).to_dict(), "after": router_of(running, redis_db=2).to_dict()}
    client = connect(Router(sides["before"]), client_name="ramped")
    client.mset(dict.fromkeys(KEYS, 1))
    before = [connections(server, "ramped") for server in pool]
    missed = []
    for step in range(5):
        client.router = Router({"scheme": "ramp", "step": step, "steps": 4, **sides})
        missed.append([key for key, value in zip(KEYS, client.mget(KEYS), strict=True) if value is None])
        for key in missed[-1]:
            client.set(key, 1)
    assert [bool(keys) for keys in missed] == [False, True, True, True, True]
    client.router = Router(sides["after"])
    assert client.exists(*KEYS) == len(KEYS)
    assert sorted(key.encode() for keys in missed for key in keys) == sorted(stored(running[4:], db=2))
    assert [connections(server, "ramped") for server in pool] == before


def test_threads_share_a_client_while_its_router_changes(pool):
    routers = [router_of(pool[:3]), router_of(pool[1:])]
    for server in pool:
        server.call("MSET", *(word for key in KEYS for word in (key, key)))
    replies = []
    with ShardedRedis(routers[0], decode_responses=True, retry=None) as client:
        threads = [
            threading.Thread(target=lambda: replies.extend(client.mget(KEYS) for _ in range(50))) for _ in "abcd"
        ]
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in threads):
            routers.reverse()
            client.router = routers[0]
            time.sleep(0.002)
    assert replies == [KEYS] * 200


def test_a_cancelled_call_leaves_no_reply_behind(pool):
    async def main():
        async with AsyncShardedRedis(router_of(pool), decode_responses=True) as client:
            await client.mset({key: key for key in KEYS})
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.pipeline(False).blpop("empty", 1).mget(KEYS).execute(), 0.1)
            assert await asyncio.gather(client.mget(KEYS[::-1]), client.mget(KEYS)) == [KEYS[::-1], KEYS]

    asyncio.run(main())


def test_the_database_comes_from_the_topology_or_else_from_the_caller(connect, pool):
    connect(router_of(pool, redis_db=2)).set("a", 1)
    connect(Router({"scheme": "modulo", "nodes": [pool[0].addr]}), db=3).set("b", 1)
    connect(Router({"scheme": "modulo", "nodes": [f"{pool[0].url}/4"]}), db=3).set("c", 1)
    assert [list(stored(pool, db)) for db in (0, 2, 3, 4)] == [[], [b"a"], [b"b"], [b"c"]]
    with pytest.raises(Error, match="db: got 1, and the topology keeps its keys in database 2"):
        connect(router_of(pool, redis_db=2), db=1)


def test_addresses_may_be_sockets_and_tls_urls(connect, servers):
    tls = servers.certificates()
    [secured] = servers.redis(1, tls=tls)
    [local] = servers.redis(1, "--unixsocket", "s")
    options = {name: value for name, value in tls.client_options().items() if name != "ssl"}
    client = connect(Router({"scheme": "modulo", "nodes": [secured.url, str(local.folder / "s")]}), **options)
    client.mset(dict.fromkeys(KEYS, 1))
    assert 0 < local.call("DBSIZE") == len(KEYS) - secured.call("DBSIZE") < len(KEYS)


def test_what_cannot_be_connected_to_is_an_error_at_once():
    def over(*nodes, **options):
        return ShardedRedis(Router({"scheme": "modulo", "nodes": nodes}), **options)

    assert list(over("a", "::1:7", "[::2]:7", "redis://:pw@b:1/2").clients) == ["::1:7", "::2:7", "a:6379", "b:1/2"]
    with pytest.raises(Error, match=r"nodes\[1\].addr: got .tcp://.*expected host:port"):
        over("a:1", "tcp://b:1?database=2")
    with pytest.raises(TypeError, match="host is an option for one server"):
        over("a:1", host="b")
    with pytest.raises(TypeError, match="got str, expected a Router"):
        ShardedRedis("topology.json")
    with pytest.raises(TypeError, match=r"call ShardedRedis\(Router"):
        ShardedRedis.from_url("redis://a:1")
    with pytest.raises(TypeError, match=r"call AsyncShardedRedis\(Router"):
        AsyncShardedRedis.from_pool(redis.asyncio.ConnectionPool())
