"""Seeded schedules of faults. A seed fixes the faults and the steps that they fall on, but not the threads' timing."""

import itertools
import os
import random

import pytest
from cluster_schedules import ClusterSchedule
from live_schedules import LiveSchedule
from pool_schedules import PoolSchedule
from processes import FLAVOURS

SEED = int(os.environ.get("SHARDROUTE_SEED") or random.randrange(1 << 32))


def schedules(count):
    """That many for each server, shared among the kinds of migration that it has."""
    for flavour in FLAVOURS:
        kinds = ["hand-over", "pool", "hand-over" if flavour.name == "redis7" else "atomic", "live"]
        for number, kind in zip(range(count), itertools.cycle(kinds)):
            yield pytest.param(flavour, kind, number, id=f"{flavour.name}-{kind}-{number}")


def play(servers, cli, flavour, kind, number):
    """Each schedule has servers of its own, so that it can be repeated alone."""
    rng, journal = random.Random(f"{SEED} {flavour.name} {number}"), []
    try:
        schedule = {"pool": PoolSchedule, "live": LiveSchedule}.get(kind, ClusterSchedule)
        schedule(servers, cli, flavour, kind, rng, journal).play()
    except BaseException as error:
        heading = f"SHARDROUTE_SEED={SEED} repeats this schedule. The servers' logs are in {servers.folder}"
        error.add_note("\n  ".join([heading, *journal]))
        raise
