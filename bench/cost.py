"""What some work costs in this process."""

import resource
import sys
import time
from collections.abc import Callable


def cost_of(work: Callable[[], object]) -> dict[str, float]:
    """Python's start and its imports are not counted."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return {
        "wallMs": 1000 * (time.perf_counter() - wall),
        "cpuMs": 1000 * (time.process_time() - cpu),
        "peakRssBytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }
