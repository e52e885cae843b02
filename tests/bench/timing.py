import time
import tracemalloc
from statistics import median


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def in_turns(measures, rounds):
    """The median of each measure. They take turns, so that a busy machine slows them alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
