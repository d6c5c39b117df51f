"""One fault at one step of a resharding, under clients. Each of these ends with the plan carried out and judged."""

import contextlib
import time

import traps
from relay import Relayed
from resharding import Resharding
from runs import catch_up, frozen, kill_at
from traps import Trap, after

# The longest that a migration may hold a source's writes, and some slack for a busy machine.
MAX_PAUSE = 3
SLACK = 2.5

# Each step of a hand-over, and which end is sent it.
HAND_OVER_STEPS = [
    (after(traps.MARK), "target"),
    (after(traps.RESTORE), "target"),
    (after(traps.PAUSE), "source"),
    (traps.GIVE, "source"),
    (traps.ASSIGN, "target"),
    (after(traps.ASSIGN), "target"),
    (traps.DELETE, "source"),
]


class Move(Resharding):
    """Three masters behind relays, and a plan to move a hundred full slots from the first to the second."""

    def __init__(self, servers, cli, flavour, protocol, *, options=(), node_timeout=5000, **more):
        # A frozen master that is failed over takes writes as it wakes, and loses them with or without a migration.
        options = ["--cluster-replica-no-failover", "yes", *options]
        super().__init__(Relayed(servers), cli, flavour, keys=300, node_timeout=node_timeout, options=options, **more)
        # Small windows, so that a fault can fall between two of them.
        self.protocol, self.slots, self.heirs = [*protocol, "--window", 40], range(100), {}
        self.source, self.target = self.masters[:2]
        self.moving = self.fill(self.source, self.slots)
        self.plan_moves((self.slots, self.source, self.target))

    def hold(self, step, end=None, *options):
        """Starts a run, and holds it at a step on the way to the source, the target or any node."""
        run, trap = self.set_trap([getattr(self, end)] if end else self.running, step, 1, *options)
        trap.wait(run)
        return run, trap

    def set_trap(self, nodes, step, nth, *options):
        runs = []
        # The checks try the same commands, to see whether they are allowed.
        trap = Trap(nodes, step, nth, lambda: runs and "This will" in runs[0].said)
        runs.append(self.begin(*self.protocol, *options))
        return runs[0], trap

    def kill_run_at(self, step, end=None):
        run, trap = self.hold(step, end)
        kill_at(trap, run)

    @contextlib.contextmanager
    def losing(self, master, clients, *, lagging=True):
        """The master dies at the end of the block, and its replica takes over.

        That replica has every write that the clients count on. If `lagging`, it has nothing from during the block.
        """
        heir = self.replica_of(master)
        with clients.avoiding(master):
            catch_up(heir, master)
            if lagging:
                master.relay.replicating.clear()
            yield
            master.kill()
            self.promote(heir, "FORCE")
        self.heirs[master] = heir


def lose_a_master_at(cluster, rng, end, step, step_end):
    with cluster.clients(rng, cluster.slots, crashes=True) as clients:
        run, trap = cluster.hold(step, step_end)
        with cluster.losing(getattr(cluster, end), clients, lagging=False):
            time.sleep(0.1)
        # Clients find the new master before the held command arrives.
        time.sleep(0.3)
        trap.release()
        cluster.see_through(run, *cluster.protocol)
    cluster.verify(cluster.heirs)


def fail_a_master_over_at(cluster, rng, end, step, step_end):
    master = getattr(cluster, end)
    with cluster.clients(rng, cluster.slots, crashes=True):
        run, trap = cluster.hold(step, step_end)
        heir = cluster.fail_over(master)
        time.sleep(0.3)
        trap.release()
        cluster.see_through(run, *cluster.protocol)
    cluster.verify({master: heir})


def kill_the_run_at(cluster, rng, step, end):
    with cluster.clients(rng, cluster.slots):
        cluster.kill_run_at(step, end)
        outlast_a_pause(cluster.source)
        cluster.migrate(*cluster.protocol)
    cluster.verify()


def suspend_the_run_at(cluster, rng, step, end):
    """It wakes after its pause has lapsed and clients have written, and the held command is delivered only then."""
    with cluster.clients(rng, cluster.slots):
        run, trap = cluster.hold(step, end)
        with frozen(run):
            outlast_a_pause(cluster.source)
        trap.release()
        cluster.see_through(run, *cluster.protocol)
    cluster.verify()


def stall_the_target_as_it_takes_a_job(cluster, rng, seconds):
    with cluster.clients(rng, cluster.slots):
        run, trap = cluster.hold(traps.END_JOB)
        with frozen(cluster.target):
            trap.release()
            time.sleep(seconds)
        cluster.see_through(run)
    cluster.verify()


def outlast_a_pause(source):
    """Its writes must flow again by themselves. The servers then have time to act on whatever they were left with."""
    held = seconds_to_write(source)
    assert held < MAX_PAUSE + SLACK, f"writes were held for {held:.1f} s"
    time.sleep(max(MAX_PAUSE - held, 0) + 0.7)


def seconds_to_write(master):
    """How long a write is held. This one changes nothing, and has no slot to be redirected for."""
    started = time.monotonic()
    with master.client(socket_timeout=MAX_PAUSE + 2 * SLACK) as client:
        client.publish("anyone", "there?")
    return time.monotonic() - started
