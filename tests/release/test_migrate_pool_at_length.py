"""The long forms of the pool migration's tests."""

import time

import traps
from pools import grown, through_nutcracker_into_a_cluster


def test_a_key_of_a_million_fields_goes_through_nutcracker_and_into_a_cluster(servers, cli, flavour):
    through_nutcracker_into_a_cluster(servers, cli, flavour, big=1_000_000)


def test_twenty_kills_at_random_moments_lose_nothing(servers, cli, flavour, rng):
    pool = grown(servers, cli, flavour, count=8000)
    for command, step in ("migrate", traps.RESTORE), ("cleanup", traps.DELETE):
        for _ in range(10):
            run, trap = pool.hold(step, command=command)
            # It is held at one server, and goes on at the others for a random time.
            time.sleep(rng.uniform(0, 0.002))
            run.kill()
            trap.release()
            time.sleep(0.1)
        pool.command(command)
        pool.assert_serves(pool.after)
    pool.assert_moved()
