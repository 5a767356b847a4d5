"""The `lockstep` command, which the package carries as a program of its own."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Becomes the command, so that signals and the exit status are its own."""
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "lockstep")
    os.execv(program, ["lockstep", *sys.argv[1:]])


if __name__ == "__main__":
    main()
