"""Each fault at each step of a resharding. tests/servers has the steps that are most at risk."""

import pytest
import traps
from cluster_faults import (
    HAND_OVER_STEPS,
    Move,
    fail_a_master_over_at,
    kill_the_run_at,
    lose_a_master_at,
    stall_the_target_as_it_takes_a_job,
    suspend_the_run_at,
)
from resharding import by_atomic_jobs, by_hand_over
from traps import after

at_each_step = pytest.mark.parametrize(
    ("step", "sent_to"), HAND_OVER_STEPS, ids=[str(step) for step, _ in HAND_OVER_STEPS]
)
at_each_step_of_a_job = pytest.mark.parametrize("step", [after(traps.START_JOB), traps.RUN_JOB, traps.END_JOB], ids=str)
at_each_end = pytest.mark.parametrize("end", ["source", "target"])
to_the_run = pytest.mark.parametrize("fault", [kill_the_run_at, suspend_the_run_at])
to_a_master = pytest.mark.parametrize("fault", [lose_a_master_at, fail_a_master_over_at])


@by_hand_over
@at_each_step
@to_the_run
def test_a_hand_over_survives_its_run(servers, cli, make_of, protocol, rng, fault, step, sent_to):
    fault(Move(servers, cli, make_of, protocol, replicas=1), rng, step, sent_to)


@by_hand_over
@at_each_step
@at_each_end
@to_a_master
def test_a_hand_over_survives_a_master(servers, cli, make_of, protocol, rng, fault, end, step, sent_to):
    fault(Move(servers, cli, make_of, protocol, replicas=1), rng, end, step, sent_to)


@by_atomic_jobs
@at_each_step_of_a_job
@at_each_end
def test_a_job_survives_the_death_of_a_master(servers, cli, make_of, protocol, rng, end, step):
    lose_a_master_at(Move(servers, cli, make_of, protocol, replicas=1), rng, end, step, None)


@by_atomic_jobs
def test_writes_survive_a_target_that_stalls_for_over_a_minute(servers, cli, make_of, protocol, rng):
    stall_the_target_as_it_takes_a_job(Move(servers, cli, make_of, protocol, node_timeout=200_000), rng, 70)
