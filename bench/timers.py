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


def time_on_cpu(work: Work) -> float:
    work()
    stamps = [time.perf_counter()]
    for _ in range(11):
        work()
        stamps.append(time.perf_counter())
    return 1e3 * statistics.median(end - start for start, end in pairwise(stamps))


def time_on_gpu(work: Work, new_event: Callable[[], Any], elapsed: Callable[..., float]) -> float:
    """Queues all runs before waiting, so that Python's own time hides behind the GPU's."""
    events = [new_event() for _ in range(16)]
    for event in events:
        work()
        event.record()
    events[-1].synchronize()
    return statistics.median(elapsed(start, end) for start, end in pairwise(events))
