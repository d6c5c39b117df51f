"""What happens on the servers while a pool's command waits for its question to be answered."""

import contextlib
import os
import time

from pools import replaced
from processes import SHARDROUTE, wait_for
from runs import Run


@contextlib.contextmanager
def asking(pool, command, *options):
    """The block runs between the question and a yes."""
    keyboard, terminal = os.openpty()
    try:
        run = Run(pool.servers, [*SHARDROUTE, command, pool.plan, *options], stdin=terminal)
        wait_for(lambda: "Go ahead" in run.said or not run.is_running, "the question")
        assert run.is_running, run.said
        yield run
        os.write(keyboard, b"y\n")
        run.finish()
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_cleanup_without_tracking_keeps_a_write_made_while_it_asks(servers, cli):
    pool = replaced(servers, cli)
    pool.migrate()
    with asking(pool, "cleanup", "--skip-tracking") as run:
        pool.put({b"string:1": b"late"})
    assert pool.source.call("GET", "string:1") == "late"
    assert run.process.returncode in (2, 3)


def test_busy_new_clients_do_not_stop_a_cleanup_that_is_asking(servers, cli):
    pool = replaced(servers, cli)
    pool.migrate()
    with asking(pool, "cleanup") as run:
        # More invalidations than a tracking connection may have waiting.
        for _ in range(50):
            pool.target.client().mset({b"client:%01000d" % n: 1 for n in range(1000)})
    assert run.process.returncode == 0
    pool.assert_moved()


def test_a_slow_answer_outlasts_the_servers_idle_timeout(servers, cli):
    pool = replaced(servers, cli, None, "--timeout", 1)
    with asking(pool, "migrate") as run:
        time.sleep(3)
    assert run.process.returncode == 0
    pool.assert_copied()
