"""Each pool command at the wrong time: too early, twice, with a stale plan, or after the clients have switched."""

import json
import subprocess

import pytest
import traps
from pools import Pool, grown, replaced, topology
from runs import kill_at, restart
from traps import after


@pytest.fixture
def pool(servers, cli, flavour):
    return grown(servers, cli, flavour, count=30)


def write_as_a_client_of(pool, topology):
    """Deletes, changes and creates keys that move. Gives the first."""
    keys = pool.moving_keys(b"string")
    pool.delete(keys[::2], topology)
    pool.put(dict.fromkeys([*keys[1::2], pool.unused(b"fresh")[0]], b"newer"), topology)
    return keys[0]


def test_cleanup_before_any_copy_is_refused(pool):
    pool.changes_nothing("cleanup")
    pool.changes_nothing("cleanup", "--discard-changes")
    pool.changes_nothing("cleanup", "--abandon", statuses=[0, 2])
    pool.assert_untouched()


def test_an_unfinished_copy_can_be_abandoned_but_not_cleaned_up(pool):
    run, trap = pool.hold(after(traps.RESTORE), "--bandwidth", "20kB/s")
    kill_at(trap, run)
    pool.changes_nothing("cleanup")
    pool.changes_nothing("cleanup", "--discard-changes")
    pool.cleanup("--abandon")
    pool.assert_untouched()


def test_cleanup_needs_consent_and_its_dry_run_changes_nothing(pool, cli):
    pool.migrate()
    cli("cleanup", pool.plan, status=2, stdin=subprocess.DEVNULL)
    cli("cleanup", pool.plan, "--dry-run")
    cli("cleanup", pool.plan, "--dry-run", "--abandon")
    pool.assert_copied()
    assert json.loads(pool.cleanup("--json").stdout)["keys"] == len(pool.moving_keys(b""))
    pool.assert_moved()


def test_a_second_copy_changes_nothing(pool):
    pool.migrate()
    pool.changes_nothing("migrate", statuses=[0])
    pool.changes_nothing("migrate", "--cache")
    pool.assert_copied()


def test_copying_again_from_the_source_carries_its_deletions(pool):
    pool.migrate("--copy")
    write_as_a_client_of(pool, pool.before)
    pool.migrate("--copy", "--on-conflict", "source")
    pool.assert_copied()
    pool.cleanup()
    pool.assert_moved()


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_plain_rerun_lists_what_clients_changed_and_undoes_none_of_it(pool, side):
    pool.migrate("--copy")
    write_as_a_client_of(pool, getattr(pool, side))
    assert "string:" in pool.changes_nothing("migrate", statuses=[3])


def test_keys_deleted_after_the_switch_stay_deleted_whatever_is_run(pool):
    pool.migrate("--copy")
    write_as_a_client_of(pool, pool.after)
    pool.changes_nothing("migrate", "--on-conflict", "target", statuses=[0, 2, 3])
    pool.changes_nothing("migrate", "--cache")
    pool.changes_nothing("cleanup", "--abandon")
    pool.cleanup()
    pool.assert_moved()


@pytest.mark.parametrize("cleaned_up", [False, True], ids=["copied", "cleaned-up"])
def test_shrinking_back_brings_no_deleted_key_back(pool, cleaned_up):
    pool.migrate("--copy")
    write_as_a_client_of(pool, pool.after)
    back = pool.reversed()
    back.changes_nothing("cleanup")
    if cleaned_up:
        pool.cleanup()
    back.migrate()
    back.cleanup()
    back.assert_moved()


def test_nothing_that_is_run_after_cleanup_changes_a_key(pool):
    pool.migrate()
    pool.cleanup()
    write_as_a_client_of(pool, pool.after)
    pool.changes_nothing("cleanup", statuses=[0])
    for options in [], ["--on-conflict", "source"], ["--on-conflict", "source"], ["--cache"]:
        pool.changes_nothing("migrate", *options, statuses=[0, 2, 3])
        pool.changes_nothing("cleanup", "--abandon", statuses=[0, 2])
    pool.assert_holds(pool.placed_by(pool.after))


@pytest.mark.parametrize("write", ["change", "create", "delete", "expire"])
def test_cleanup_is_refused_if_a_client_has_not_switched(pool, write):
    pool.migrate()
    key, old, _ = pool.unused(b"fresh") if write == "create" else pool.moving(b"string")
    {"delete": old.delete, "expire": lambda key: old.expire(key, 50_000)}.get(write, lambda key: old.set(key, "x"))(key)
    assert "--discard-changes" in pool.changes_nothing("cleanup")
    pool.cleanup("--discard-changes")
    pool.assert_moved()


def test_a_client_that_writes_to_an_old_copy_during_cleanup_keeps_its_write(pool):
    pool.migrate()
    key, old, _ = pool.moving(b"string")
    run, trap = pool.hold(traps.DELETE, command="cleanup")
    old.set(key, "newer")
    trap.release()
    run.finish(3)
    assert old.get(key) == b"newer"


def test_abandoning_keeps_what_new_clients_wrote_unless_told_not_to(pool):
    pool.migrate()
    key, _, new = pool.moving(b"string")
    new.set(key, "newer")
    assert "--discard-changes" in pool.changes_nothing("cleanup", "--abandon")
    pool.cleanup("--abandon", "--discard-changes")
    pool.assert_untouched()
    pool.changes_nothing("cleanup")


def test_a_target_that_lost_its_data_blocks_cleanup_and_is_copied_to_again(pool):
    pool.migrate()
    restart(pool.nodes[3])
    pool.changes_nothing("cleanup")
    pool.changes_nothing("cleanup", "--discard-changes")
    pool.migrate()
    pool.assert_copied()
    pool.cleanup()
    pool.assert_moved()


def test_a_source_that_lost_its_data_does_not_empty_the_target(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    pool.migrate()
    restart(pool.source)
    pool.changes_nothing("migrate", "--on-conflict", "source", statuses=[0, 2, 3])
    pool.changes_nothing("cleanup", "--abandon")
    pool.assert_serves(pool.after)


def test_losing_every_record_leads_to_refusals(pool):
    pool.migrate()
    write_as_a_client_of(pool, pool.after)
    for node, db, key in pool.own_keys():
        node.client(db=db).delete(key)
    pool.changes_nothing("cleanup")
    pool.changes_nothing("cleanup", "--abandon")


@pytest.mark.parametrize("cleaned_up", [False, True], ids=["copied", "cleaned-up"])
def test_an_older_plan_is_refused_once_the_pool_has_grown(servers, cli, flavour, cleaned_up):
    nodes = servers.redis(3, flavour=flavour)
    one, two, three = (topology("modulo", nodes[:count]) for count in (1, 2, 3))
    pool = Pool(cli, servers, nodes, one, two).fill()
    pool.migrate()
    if cleaned_up:
        pool.cleanup()
    older = pool.with_plan(one, three)
    older.changes_nothing("migrate")
    older.changes_nothing("cleanup")


def test_a_plan_with_the_wrong_hash_is_refused(pool):
    wrong = pool.with_plan(topology("jump", pool.nodes[:3]), topology("jump", pool.nodes))
    assert "--allow-strays" in wrong.changes_nothing("migrate")
    pool.assert_untouched()


def test_copying_again_after_the_switch_needs_the_new_writes_to_be_given_up(pool):
    pool.migrate("--on-conflict", "source")
    as_copied = dict(pool.expected)
    write_as_a_client_of(pool, pool.after)
    assert "--discard-changes" in pool.changes_nothing("migrate", "--on-conflict", "source")
    pool.migrate("--on-conflict", "source", "--discard-changes")
    pool.expected = as_copied
    pool.assert_copied()


def test_a_target_that_has_most_keys_already_is_still_sent_the_rest(servers, cli):
    pool = replaced(servers, cli, count=0)
    pool.put({b"key:%d" % n: b"%d" % n for n in range(200)})
    pool.put({b"key:%d" % n: b"%d" % n for n in range(160)}, pool.after)
    # With nothing to tell these from keys that new clients deleted, it may stop and ask. It may not drop them.
    if pool.begin("--on-conflict", "target").finish(0, 2, 3) != 0:
        pool.changes_nothing("cleanup")
        pool.migrate("--on-conflict", "source")
    pool.cleanup()
    pool.assert_moved()


def test_letting_the_target_win_does_not_give_up_a_key_that_only_the_source_has(pool):
    pool.migrate("--on-conflict", "target")
    key, old, _ = pool.unused(b"fresh")
    old.set(key, 1)
    assert key.decode() in pool.changes_nothing("migrate", "--on-conflict", "target", statuses=[3])
    pool.changes_nothing("cleanup")


def test_abandoning_does_not_undo_a_new_clients_deletion(pool):
    pool.migrate()
    pool.delete(pool.moving_keys(b"string")[:1], pool.after)
    assert "--discard-changes" in pool.changes_nothing("cleanup", "--abandon")


def test_a_plan_whose_new_server_has_died_can_be_abandoned_for_another(servers, cli):
    pool = replaced(servers, cli)
    pool.migrate()
    pool.target.kill()
    pool.nodes[1:] = servers.redis(1)
    other = pool.with_plan(topology("jump", pool.nodes[:1]), topology("jump", pool.nodes[1:]))
    other.changes_nothing("migrate")
    pool.cleanup("--abandon")
    other.migrate()
    other.cleanup()
    other.assert_moved()
