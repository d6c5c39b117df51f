"""A random mix of faults in a resharding, under clients. No fault here loses a write when nothing is migrating."""

import time

import traps
from cluster_faults import MAX_PAUSE, Move
from processes import wait_for
from resharding import VALKEY9
from runs import frozen, remove_import_marks, restart
from traps import after

STEPS = {
    "hand-over": [
        traps.MARK,
        traps.DUMP,
        traps.RESTORE,
        traps.PAUSE,
        traps.GIVE,
        traps.ASSIGN,
        traps.UNPAUSE,
        traps.DELETE,
    ],
    "atomic": [traps.START_JOB, traps.RUN_JOB, traps.END_JOB],
}
FAULTS = ["kill", "suspend", "interrupt", "run_twice", "freeze", "unpause", "fail_over", "crash", "crash_and_promote"]


class ClusterSchedule:
    """Each fault has a plan of its own, and falls on one of its steps. The plan is then seen through.

    The plans pass the same slots round, so that whatever one leaves hidden is met by a later one.
    """

    def __init__(self, servers, cli, flavour, kind, rng, journal):
        self.kind, self.rng, self.journal = kind, rng, journal
        # With an append-only file, a killed process has lost nothing that it acknowledged.
        options = ["--appendonly", "yes", "--appendfsync", "no"]
        protocol = ["--classic"] if kind == "hand-over" else []
        self.cluster = Move(servers, cli, flavour, protocol, replicas=1, options=options, node_timeout=8000)
        self.shards = [[master, self.cluster.replica_of(master)] for master in self.cluster.masters]
        self.owner, self.elected = self.shards[0], []

    def play(self, faults=3):
        cluster = self.cluster
        with cluster.clients(self.rng, cluster.slots, crashes=True) as self.clients:
            for _ in range(faults):
                self.move_with(self.rng.choice(FAULTS))
                self.clients.wait_for_answers()
        # A lagging replica may have been promoted without the last run's deletions. Running it again has to redo those.
        cluster.heal()
        cluster.migrate(*cluster.protocol)
        promoted = [self.master(shard) for shard in self.elected]
        heirs = {node: self.master(shard) for shard in self.shards for node in shard}
        # The same goes for an earlier plan's job, whose labelled copies stay hidden until a plan meets them.
        cluster.verify(heirs, may_hide_copies=promoted if self.kind == "atomic" else [])

    def master(self, shard):
        return next(filter(self.cluster.is_master, shard))

    def move_with(self, fault):
        cluster, rng = self.cluster, self.rng
        taker = rng.choice([shard for shard in self.shards if shard is not self.owner])
        self.ends = {"source": self.owner, "target": taker}
        cluster.heal()
        cluster.settle()
        cluster.plan_moves((cluster.slots, self.master(self.owner), self.master(taker)))
        step, self.end = rng.choice(STEPS[self.kind]), rng.choice(list(self.ends))
        step = after(step) if rng.random() < 0.5 and not step.either_way else step
        nth, self.chance = rng.choice([1, 1, 2, 3]), rng.random()
        # A second election in one shard has to wait for several node timeouts.
        if fault in ("fail_over", "crash_and_promote") and self.ends[self.end] in self.elected:
            fault = "crash"
        # If the source of a job is failed over by hand, Redis 8.8 fails an assertion of its own. Valkey may grant the
        # switch before it has heard, which loses writes, as the manual says.
        if (fault, self.end, self.kind) == ("fail_over", "source", "atomic"):
            fault = "crash"
        addrs = " to ".join(self.master(shard).addr for shard in self.ends.values())
        self.journal.append(f"{addrs}: {fault} at {step} #{nth} (the {self.end}, {self.chance:.2f})")

        run, trap = cluster.set_trap(cluster.running, step, nth)
        if trap.springs(run):
            getattr(self, fault)(run, trap)
        else:
            self.journal.append("the run had too few such steps, so the fault comes in the way back")
            run.finish(0)
            self.owner, taker = taker, self.owner
            self.ends = {"source": self.owner, "target": taker}
            cluster.plan_moves((cluster.slots, self.master(self.owner), self.master(taker)))
            run, trap = cluster.hold(traps.COPY)
            getattr(self, fault)(run, trap)
        cluster.see_through(run, *cluster.protocol)
        self.journal.append(f"exit {run.process.returncode}")
        self.owner = taker

    def stall(self):
        """Often past the end of a pause."""
        time.sleep(MAX_PAUSE + 0.5 if self.chance < 0.3 else self.chance / 2)

    def kill(self, run, trap):
        run.kill()
        # A job's commands are sent by the servers, and are not lost with the run.
        if self.chance < 0.5 and self.kind == "hand-over":
            trap.drop()
        else:
            trap.release()
        time.sleep(0.2)

    def suspend(self, run, trap):
        with frozen(run):
            if self.kind == "atomic":
                trap.release()
            self.stall()
        trap.release()

    def interrupt(self, run, trap):
        run.interrupt()
        trap.release()

    def run_twice(self, run, trap):
        with frozen(run):
            second = self.cluster.begin(*self.cluster.protocol)
            second.finish(2)
            assert "another run" in second.said, second.said
        trap.release()

    def freeze(self, _, trap):
        with frozen(self.rng.choice(self.ends[self.end])):
            trap.release()
            self.stall()

    def unpause(self, _, trap):
        for shard in self.ends.values():
            self.master(shard).call("CLIENT", "UNPAUSE")
        time.sleep(self.chance / 4)
        trap.release()

    def fail_over(self, _, trap):
        self.elected.append(shard := self.ends[self.end])
        master = self.master(shard)
        # A source that is failed over in the instant of a hand-over's switch can lose writes, as the manual says.
        if self.kind == "atomic" or (self.chance < 0.5 and self.end == "target"):
            trap.release()
        self.cluster.fail_over(master)
        time.sleep(0.3)
        trap.release()

    def crash(self, _, trap):
        shard = self.ends[self.end]
        victim = (
            self.master(shard) if self.rng.random() < 0.7 else next(n for n in shard if n is not self.master(shard))
        )
        self.journal.append(f"{victim.addr} crashes")
        if self.chance < 0.5:
            trap.release()
            time.sleep(self.chance / 20)
        victim.kill()
        trap.release()
        restart(victim)

    def crash_and_promote(self, run, trap):
        self.elected.append(shard := self.ends[self.end])
        master = self.master(shard)
        # A job's keys can be lost with a target whose replica lags, which has a test of its own.
        with self.cluster.losing(master, self.clients, lagging=(self.kind, self.end) != ("atomic", "target")):
            trap.release()
            # Its replica also has to hear of a job's slots. tests/release kills a target at each step of a job.
            time.sleep(0.6 if (self.kind, self.end) == ("atomic", "target") else self.chance / 5)
        if (self.cluster.flavour, self.kind) == (VALKEY9, "hand-over"):
            run.finish(0, 3)
            remove_import_marks(master)
        heir = next(node for node in shard if node is not master)
        restart(master)
        wait_for(lambda: not self.cluster.is_master(master), "the old master to follow")
        # If it had saved a claim to slots that their source took back, it may follow that source.
        if self.cluster.line(master)[3] != heir.id:
            wait_for(lambda: "master" in self.cluster.view(master)[heir.id][2], "the old master to hear of its heir")
            master.call("CLUSTER", "REPLICATE", heir.id)
