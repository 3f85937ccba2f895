"""The `gaso` command."""

import os
import signal
import sys

from gaso import _native


def main() -> int:
    # Python's own handler would only set a flag, which the command never looks at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command([b"gaso", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
