import pickle

import pytest
from django_redis.hash_ring import HashRing

from shardroute import Error, Router, diff, plan

TRAFFIC = {"qps": "100k", "hit_rate": "99%", "db_capacity": 5000}


def pool(scheme, count):
    return Router({"scheme": scheme, "nodes": [f"n{number}:1" for number in range(count)]})


def test_a_plan_in_steps_gives_routers_that_each_fit():
    before, after = pool("python-memcached", 4), pool("jump", 5)
    steps = [Router(step) for step in plan(before, after, **TRAFFIC)["steps"]]
    assert len(steps) == diff(before, after, **TRAFFIC)["database"]["steps"]
    assert steps[-1].fingerprint == after.fingerprint
    assert diff(steps[0], steps[1])["moved"] == pytest.approx(diff(before, after)["moved"] / len(steps), rel=0.05)
    assert len(plan(before, after, steps=3)["steps"]) == 3


def test_a_django_password_is_read_from_the_environment_and_kept_nowhere(monkeypatch):
    locations = [f"redis://:${{CACHE_PASSWORD}}@n{number}:6379/1" for number in range(5)]
    nodes = [{"addr": f"n{number}:6379", "name": location} for number, location in enumerate(locations)]
    with pytest.raises(Error, match="CACHE_PASSWORD is not set"):
        Router({"scheme": "django-redis", "nodes": nodes})

    monkeypatch.setenv("CACHE_PASSWORD", "hunter2")
    router = Router({"scheme": "django-redis", "nodes": nodes})
    real = [location.replace("${CACHE_PASSWORD}", "hunter2") for location in locations]
    ring, keys = HashRing(real), [f":1:key{number}" for number in range(500)]
    assert [real[node.index] for node in router.route_many(keys)] == [ring.get_node(key) for key in keys]
    assert "hunter2" not in f"{router.to_dict()} {router._repr_html_()} {router.explain('a')} {pickle.dumps(router)}"
