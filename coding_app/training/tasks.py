from coding_app.jobs.kinds import Queue, job_kind, periodic
from coding_app.training.corpus_audit import AUDIT_JOB, audit_charts
from coding_app.training.experiments import FIT_JOB, run_fit_job
from coding_app.training.pipeline import STEP_JOB, on_step_failure, remove_stale_workspaces, run_step
from coding_app.training.reports import REPORT_JOB, write_report
from coding_app.training.schedule import retrain_if_due
from coding_app.training.topics import COHERENCE_JOB, measure_coherence

# A step runs long enough to meet several restarts, and loses little in each.
job_kind(STEP_JOB, queue=Queue.TRAINING, max_attempts=5, on_failure=on_step_failure)(run_step)
job_kind(REPORT_JOB, queue=Queue.TRAINING)(write_report)
job_kind(AUDIT_JOB, queue=Queue.TRAINING)(audit_charts)
job_kind(FIT_JOB, queue=Queue.TRAINING)(run_fit_job)
job_kind(COHERENCE_JOB, queue=Queue.TRAINING)(measure_coherence)

periodic("training.schedule", seconds=60)(retrain_if_due)
periodic("training.workspaces", seconds=60)(remove_stale_workspaces)
