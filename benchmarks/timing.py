"""Time a job in a process of its own, so that one that hangs or crashes costs only its limit."""

import multiprocessing
import os
import resource
import signal
import subprocess
import time

MEMORY = 16 * 2**30
REPEATS, ENOUGH_SECONDS = 5, 2.0


def fastest(job, limit=0.0, fresh=lambda: None):
    """The least time of a few runs, and the last result. `fresh` makes the job's input, untimed."""
    times = []
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        given = fresh()
        signal.setitimer(signal.ITIMER_REAL, limit)
        began = time.perf_counter()
        result = job(given)
        times.append(time.perf_counter() - began)
        signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times), result


def isolated(job):
    """The job's result from a forked process, or None if it died."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sender.send(job())

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        child.join()


def command_seconds(*arguments, fresh=lambda: None):
    """`fresh` may give the environment for each run."""
    words = [str(argument) for argument in arguments]
    return fastest(lambda env: subprocess.run(words, check=True, capture_output=True, env=env), fresh=fresh)[0]


def print_row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
