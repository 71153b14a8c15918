"""Prometheus metrics. Those of jobs are read from the database, so they cover the workers on every machine."""

import os
import shutil
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from django.conf import settings
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from coding_app.jobs.models import Job
from coding_app.operations.health import queue_states

LATENCY_WINDOW = timedelta(minutes=5)

REQUEST_SECONDS = Histogram("coder_request_seconds", "Time to answer a request.", ["route", "status"], registry=None)


class InstallationCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        workers = GaugeMetricFamily("coder_workers", "Live workers.", labels=["queue"])
        depth = GaugeMetricFamily("coder_queue_depth", "Jobs waiting to start.", labels=["queue"])
        failed = GaugeMetricFamily("coder_failed_jobs", "Jobs that were set aside.", labels=["queue"])
        age = GaugeMetricFamily("coder_oldest_job_age_seconds", "Age of the oldest waiting job.", labels=["queue"])
        latency = GaugeMetricFamily(
            "coder_job_latency_seconds", "From enqueued to done, over the last 5 minutes.", labels=["queue", "quantile"]
        )
        for queue in queue_states():
            workers.add_metric([queue.name], queue.workers)
            depth.add_metric([queue.name], queue.pending)
            failed.add_metric([queue.name], queue.failed)
            age.add_metric([queue.name], max((now - (queue.oldest_pending or now)).total_seconds(), 0))
            done = Job.objects.filter(queue=queue.name, state=Job.State.DONE, finished_at__gte=now - LATENCY_WINDOW)
            if seconds := [
                (end - start).total_seconds() for start, end in done.values_list("created_at", "finished_at") if end
            ]:
                for quantile in (0.5, 0.95):
                    latency.add_metric([queue.name, str(quantile)], float(np.quantile(seconds, quantile)))
        yield from (workers, depth, failed, age, latency)
        free = shutil.disk_usage(settings.DATA_DIR).free
        yield GaugeMetricFamily("coder_disk_free_bytes", "Free space for the data folder.", value=free)


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(InstallationCollector())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # Set by `serve`, whose web processes add up their timings there.
        MultiProcessCollector(registry)
    else:
        registry.register(REQUEST_SECONDS)
    return generate_latest(registry)
