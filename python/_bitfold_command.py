"""The wheel's `bitfold` command. It stands outside the package so as to start without importing NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bitfold", "bin", "bitfold"), ["bitfold", *sys.argv[1:]])
