"""Plain threads for kernels that release the GIL. numba's own thread pools are not safe in forked workers."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def even_cuts(size: int, n_pieces: int) -> list[int]:
    return np.linspace(0, size, n_pieces + 1).astype(int).tolist()


class Threads:
    """The calling thread, number 0, and `count` − 1 others."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._others = ThreadPoolExecutor(max(count - 1, 1), thread_name_prefix="sampler")

    def share(self, n_pieces: int, work: Callable[[int, int], None]) -> None:
        """Call work(thread, piece) for every piece; each thread takes the next piece as it comes free."""
        pieces = iter(range(n_pieces))

        def drain(thread: int) -> None:
            for piece in pieces:
                work(thread, piece)

        others = [self._others.submit(drain, thread) for thread in range(1, min(self.count, n_pieces))]
        try:
            drain(0)
        finally:
            wait(others)
        for other in others:
            other.result()

    def close(self) -> None:
        self._others.shutdown()
