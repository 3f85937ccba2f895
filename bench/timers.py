"""Median times in milliseconds."""

import os
import statistics
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

# One run of a workload, on data that is already in place.
Work = Callable[[], object]

THREADS = len(os.sched_getaffinity(0))
ENOUGH_MS = 1000  # Slow work is run fewer times.


def time_on_cpu(work: Work) -> float:
    work()
    stamps = [time.perf_counter()]
    while len(stamps) < 4 or (len(stamps) < 12 and stamps[-1] - stamps[0] < ENOUGH_MS / 1e3):
        work()
        stamps.append(time.perf_counter())
    return 1e3 * statistics.median(end - start for start, end in pairwise(stamps))


def time_on_gpu(work: Work, new_event: Callable[[], Any], elapsed: Callable[..., float]) -> float:
    """Queues all runs before waiting, so that Python's own time hides behind the GPU's.

    The work must have run before.
    """
    events = [new_event() for _ in range(16)]
    events[0].record()
    work()
    events[1].record()
    events[1].synchronize()
    if (once := elapsed(*events[:2])) > ENOUGH_MS / 4:
        return once
    for event in events:
        work()
        event.record()
    events[-1].synchronize()
    return statistics.median(elapsed(start, end) for start, end in pairwise(events))
