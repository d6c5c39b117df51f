from pathlib import Path

import pytest

from shardroute import Router


@pytest.fixture
def samples():
    return Path(__file__).parents[2] / "tests" / "samples"


@pytest.fixture
def document():
    nodes = [{"addr": f"10.0.0.{number}:6379", "name": f"s{number}", "weight": 1} for number in range(4)]
    return {"scheme": "twemproxy", "hash": "md5", "distribution": "ketama", "auto_eject_hosts": True, "nodes": nodes}


@pytest.fixture
def router(document):
    return Router(document)


@pytest.fixture
def half_cluster():
    """Owns "bar" (slot 5061) but not "foo" (slot 12182)."""
    return Router({"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "replicas": ["b:1"], "slots": [[0, 8191]]}]})


@pytest.fixture
def keys():
    return [f"user:{number}" for number in range(2500)]
