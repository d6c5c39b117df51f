"""A few random schedules of faults. tests/release has two hundred for each server."""

import pytest
from schedules import play, schedules


@pytest.mark.parametrize(("make_of", "kind", "number"), list(schedules(4)))
def test_a_random_mix_of_faults_loses_nothing(servers, cli, make_of, kind, number):
    play(servers, cli, make_of, kind, number)
