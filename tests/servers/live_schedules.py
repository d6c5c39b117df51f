"""A random mix of faults in a live move and in the way back, under clients that check every reply."""

import signal

import traps
from live_pools import Fleet, Proxied, Switch
from pool_faults import PoolFaults
from pools import grown
from runs import frozen
from traps import after

FAULTS = ["kill", "suspend", "interrupt", "run_twice", "freeze", "unpause", "crash", "disconnect", "fail_switch"]
STEPS = [traps.SCAN, traps.DUMP, traps.RESTORE, traps.RESTORE, traps.PAUSE, traps.PAUSE]


class LiveSchedule(PoolFaults):
    """Half of them go through a real twemproxy. The rest have a modulo pool, whose servers both give and take."""

    # Long enough for its pauses to lapse.
    longest_suspension = 4

    def __init__(self, servers, cli, flavour, _, rng, journal):
        self.rng, self.journal = rng, journal
        # With an append-only file, a killed process has lost nothing that it acknowledged.
        durable = ["--appendonly", "yes", "--appendfsync", "no"]
        if rng.random() < 0.5:
            self.site = Proxied(servers, cli, flavour, rng, *durable)
        else:
            self.site = Fleet(grown(servers, cli, flavour, *durable, count=30), rng)
        self.pool = self.site.pool
        journal.append(type(self.site).__name__)

    def play(self):
        site, pool = self.site, self.pool
        with site.clients:
            self.carry_out(site.switch)
            pool.assert_serves(pool.after)
            site.clients.wait_for_answers(20)
            self.carry_out(site.switch_back, "--back")
            site.clients.wait_for_answers(20)
            pool.cleanup("--abandon")
        pool.assert_untouched()

    def carry_out(self, action, *options):
        """Up to three runs meet a fault each, before their switch. If none switches, one more must."""
        pool, rng = self.pool, self.rng
        self.switch = Switch(pool.servers, action)
        self.options = [*self.switch.options, *options]
        for _ in range(3):
            fault, step = rng.choice(FAULTS), rng.choice(STEPS)
            nth = 1 if step is traps.PAUSE else rng.randint(1, 3)
            step = after(step) if rng.random() < 0.5 else step
            self.chance, self.victim = rng.random(), rng.choice(pool.nodes)
            self.journal.append(f"{options}: {fault} at {step} #{nth} ({self.victim.addr}, {self.chance:.2f})")
            self.switch.action = action
            run, trap = pool.set_trap(step, *self.options, nth=nth, command="migrate")
            if trap.springs(run):
                getattr(self, fault)(run, trap)
            self.journal.append(f"exit {run.finish(0, 2, 3, -signal.SIGKILL, -signal.SIGINT)}")
            if run.process.returncode == 0:
                return
        self.switch.action = action
        pool.migrate(*self.options)

    def run_twice(self, run, trap):
        with frozen(run):
            self.pool.begin(*self.rng.choice([self.options, ["--back"], []])).finish(2)
        trap.release()

    def disconnect(self, _, trap):
        self.victim.call("CLIENT", "KILL", "TYPE", "pubsub" if self.chance < 0.5 else "normal")
        trap.release()

    def fail_switch(self, _, trap):
        self.switch.action = lambda: 1 / 0
        trap.release()
