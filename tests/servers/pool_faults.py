"""The faults that any command on a pool can meet, each at a step that a trap holds."""

import time

from runs import frozen, restart


class PoolFaults:
    """A schedule sets `victim`, a server, and `chance`, from 0 to 1, before each fault."""

    longest_suspension = 1

    def kill(self, run, trap):
        run.kill()
        trap.drop() if self.chance < 0.5 else trap.release()
        time.sleep(0.1)

    def suspend(self, run, trap):
        with frozen(run):
            time.sleep(self.chance * self.longest_suspension)
        trap.release()

    def interrupt(self, run, trap):
        run.interrupt()
        trap.release()

    def freeze(self, _, trap):
        with frozen(self.victim):
            trap.release()
            time.sleep(self.chance)

    def unpause(self, _, trap):
        self.victim.call("CLIENT", "UNPAUSE")
        trap.release()

    def crash(self, _, trap):
        self.victim.kill()
        trap.release()
        restart(self.victim)
