from collections.abc import Callable

from coding_app.exchange import runs, services
from coding_app.exchange.models import Import
from coding_app.jobs.kinds import Queue, job_kind, periodic
from coding_app.jobs.models import Job
from coding_app.jobs.running import RunningJob


def _failed(job: Job) -> None:
    services.mark_failed(import_id=job.arguments["import_id"], job_id=job.pk, error=job.error)


def _declare(kind: str, run: Callable[[Import, runs.Progress], None]) -> None:
    @job_kind(kind, queue=Queue.IMPORTS, on_failure=_failed)
    def task(job: RunningJob, *, import_id: int) -> None:
        batch = Import.objects.filter(pk=import_id, job=job.id).first()
        if batch and batch.is_working:
            run(batch, job.progress)


_declare("exchange.preview", runs.preview)
_declare("exchange.import", runs.carry_out)
_declare("exchange.undo", runs.undo)
periodic("exchange.discard_abandoned", seconds=3600)(services.discard_abandoned)
