"""Runs the command line in a copy of this process, which can be killed and need not import torch again."""

import multiprocessing
import signal
import sys
import time

import torch

from whyword.cli import main


def forked(arguments, log, prepare=lambda: None):
    """Starts the command, with both of its streams going to the file `log`."""

    def command():
        torch.set_num_threads(1)  # the threads of OpenMP do not survive a fork
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore Ctrl-C
        sys.argv = ["whyword", *map(str, arguments)]
        sys.stdout = sys.stderr = log.open("w", buffering=1)
        prepare()
        main()

    process = multiprocessing.get_context("fork").Process(target=command)
    process.start()
    return process


def wait_until(has_happened, process):
    while not has_happened():
        assert process.is_alive()
        time.sleep(0.002)


def status_of(process):
    process.join(timeout=120)
    status = process.exitcode
    process.kill()
    return status
