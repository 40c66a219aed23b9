"""The `spvopt` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler only sets a flag, which nothing would look at until the program is done.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main([sys.executable, "-m", "spvopt"], sys.argv)


if __name__ == "__main__":
    sys.argv[0] = "spvopt"
    sys.exit(main())
