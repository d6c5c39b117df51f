"""A random mix of faults in the whole life of a pool's plan: copy, switch and cleanup."""

import signal

import history
import traps
from pool_faults import PoolFaults
from pools import grown
from runs import frozen, restart
from traps import after

COPY_FAULTS = ["kill", "suspend", "interrupt", "run_twice", "freeze", "unpause", "crash", "wipe", "write"]
CLEANUP_FAULTS = ["kill", "suspend", "interrupt", "run_twice", "freeze", "crash"]


class PoolSchedule(PoolFaults):
    """Clients of the keys that stay work throughout. Those of keys that move rest from the copy until the switch."""

    def __init__(self, servers, cli, flavour, _, rng, journal):
        self.rng, self.journal, self.options = rng, journal, []
        # With an append-only file, a killed process has lost nothing that it acknowledged.
        self.pool = pool = grown(servers, cli, flavour, "--appendonly", "yes", "--appendfsync", "no", count=30)
        names = [b"%s%d" % (history.PREFIX, n) for n in range(100)]
        owners, moves = pool.owners(pool.before, names), pool.moves(names)
        staying = [name for name in names if name not in moves]
        self.staying = history.Clients(pool.nodes, staying, rng, owners=owners, crashes=True, count=2)
        self.moving = history.Clients(pool.nodes, moves, rng, owners=owners, crashes=True, count=2)
        self.new_owners = pool.owners(pool.after, names)

    def play(self):
        pool, rng = self.pool, self.rng
        with self.staying:
            self.moving.write_each()
            self.moving.change_each()
            self.carry_out("migrate", COPY_FAULTS, [traps.SCAN, traps.DUMP, traps.RESTORE, traps.RESTORE])
            pool.assert_copied()
            self.moving.read_back()

            self.journal.append("the clients switch")
            self.moving.owners, self.options = self.new_owners, []
            self.moving.read_back()
            with self.moving:
                self.moving.wait_for_answers(10)
                command, *options = rng.choice([["migrate"], ["migrate", "--cache"], ["cleanup", "--abandon"]])
                self.journal.append(f"{command} {options} by mistake")
                pool.begin(*options, command=command).finish(2, 3)
                self.carry_out("cleanup", CLEANUP_FAULTS, [traps.SCAN, traps.DELETE, traps.DELETE])
        pool.assert_moved()
        assert pool.verify(of=pool.after) == {}

    def carry_out(self, command, faults, steps):
        """Up to three runs meet a fault each. If they all stop, one more must finish."""
        pool, rng = self.pool, self.rng
        for attempt in range(3):
            fault, step, nth = rng.choice(faults), rng.choice(steps), rng.randint(1, 3) if attempt else 1
            # A write is certain to be seen only once keys are being copied.
            step = traps.RESTORE if fault == "write" else step
            step = after(step) if rng.random() < 0.5 else step
            self.chance, self.victim = rng.random(), rng.choice(pool.nodes)
            self.journal.append(f"{command}: {fault} at {step} #{nth} ({self.victim.addr}, {self.chance:.2f})")
            run, trap = pool.set_trap(step, *self.options, nth=nth, command=command)
            if attempt == 0:
                trap.wait(run)
            if trap.springs(run):
                getattr(self, fault)(run, trap)
            else:
                self.journal.append("the run had too few such steps")
                run.finish(0)
            # Ctrl-C during the checks ends it at once, as a kill does.
            self.journal.append(f"exit {run.finish(0, 2, 3, -signal.SIGKILL, -signal.SIGINT)}")
            pool.assert_serves(pool.before if command == "migrate" else pool.after)
            if run.process.returncode == 0:
                return
        pool.command(command, *self.options)

    def run_twice(self, run, trap):
        with frozen(run):
            command, *options = self.rng.choice(
                [["migrate"], ["migrate", "--cache"], ["cleanup"], ["cleanup", "--abandon"]]
            )
            self.journal.append(f"the second run is {command} {options}")
            self.pool.begin(*options, command=command).finish(2)
        trap.release()

    def wipe(self, _, trap):
        """The new server comes back empty. It has nothing but copies."""
        new = self.pool.nodes[-1]
        new.kill()
        for file in (new.folder / "appendonlydir").iterdir():
            file.unlink()
        trap.release()
        restart(new)

    def write(self, run, trap):
        """Old clients that should have stopped. Their writes are the ones to keep."""
        self.moving.change_each()
        trap.release()
        run.finish(3)
        # A key that expires during the next run, before its new deadline has been copied, would stop that run too.
        self.moving.wait_for_expiries()
        self.options = ["--on-conflict", "source"]
