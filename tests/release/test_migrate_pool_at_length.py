"""The long forms of the pool migration's tests."""

import time

from test_migrate_pool import Pool, through_nutcracker_into_a_cluster, topology


def test_a_key_of_a_million_fields_goes_through_nutcracker_and_into_a_cluster(servers, cli, tmp_path, flavour):
    through_nutcracker_into_a_cluster(servers, cli, tmp_path, flavour, big=1_000_000)


def test_twenty_kills_at_random_moments_lose_nothing(servers, cli, tmp_path, flavour, rng):
    *nodes, scratch = servers.redis(5, flavour=flavour)
    pool = Pool(cli, tmp_path, nodes, topology("modulo", nodes[:3]), topology("jump", nodes[3:])).fill(scratch, 8000)
    for _ in range(20):
        process = pool.start(bandwidth="unlimited")
        time.sleep(rng.uniform(0, 0.01))
        assert process.poll() is None
        process.kill()
        process.communicate()
    pool.migrate()
    assert pool.held() == pool.placed_by(pool.after)
