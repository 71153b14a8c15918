"""The experiments of the HSLDA paper."""

from coding_app.engine.experiments.fits import collect, prepare, run_fit, run_fits
from coding_app.engine.experiments.report import summary, write_report

__all__ = ["collect", "prepare", "run_fit", "run_fits", "summary", "write_report"]
