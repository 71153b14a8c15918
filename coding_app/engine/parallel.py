"""Long pieces of work side by side, on threads. It helps where the work releases the GIL, as the sampler does."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Event

Progress = Callable[[float, float | None], object]  # The fraction done, and the log-likelihood if there is one.


def run_side_by_side(
    names: Iterable[str], work: Callable[[str, Progress], object], threads: int, report: Progress
) -> None:
    """Call `work` for each name, and report their mean progress. Ctrl-C or a failure stops all at their next step."""
    done, stopping = dict.fromkeys(names, 0.0), Event()

    def run(name: str) -> None:
        def advance(fraction: float, log_likelihood: float | None) -> None:
            if stopping.is_set():
                raise InterruptedError
            done[name] = fraction
            report(sum(done.values()) / len(done), log_likelihood)

        advance(0.0, None)
        work(name, advance)
        advance(1.0, None)

    with ThreadPoolExecutor(threads) as pool:
        try:
            for finished in wait([pool.submit(run, name) for name in done], return_when=FIRST_EXCEPTION).done:
                finished.result()
        finally:
            stopping.set()
