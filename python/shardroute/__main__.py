"""The `shardroute` command."""

import signal
import sys

from ._native import run_cli


def main() -> int:
    """Run the command line and return its exit status."""
    # Python's own handlers would wait for the native call to return: Ctrl-C and `| head` must end it at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return run_cli(["shardroute", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
