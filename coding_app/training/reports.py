"""Judging a version on held-out charts, beside the active model."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.jobs.models import Job
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import enqueue
from coding_app.registry.loading import scorer_for
from coding_app.registry.models import ModelVersion, TrainedOn
from coding_app.registry.services import active_version
from coding_app.terminology import load_code_system
from coding_app.training.corpus import (
    LEAST_HELD_OUT_PATIENTS,
    Corpus,
    count_patients,
    load_cases,
    load_corpus,
    only_demo_is_coded,
)
from coding_app.training.models import Report

REPORT_JOB = "training.report"
MOST_CHARTS = 1000  # Each is scored six times, and more would barely narrow the intervals.


@transaction.atomic
def queue_report(version: ModelVersion) -> Report:
    """If the same comparison is already on its way, that one serves."""
    active = active_version()
    against = active if active != version else None
    unfinished = version.reports.filter(against=against, job__state__in=[Job.State.PENDING, Job.State.RUNNING])
    if report := unfinished.first():
        return report
    report = Report.objects.create(version=version, against=against, is_demo=only_demo_is_coded())
    report.job = enqueue(REPORT_JOB, report_id=report.pk)
    report.save()
    return report


def unseen_cases(corpus: Corpus, training: list[Case], versions: list[ModelVersion]) -> list[Case]:
    """The held-out charts, less any that a version or a baseline could know: by chart, by patient or by its text."""
    learned = list(TrainedOn.objects.filter(version__in=versions).values_list("chart_id", "patient_id"))
    charts, patients = {chart for chart, _ in learned}, {patient for _, patient in learned if patient}
    members = [each for each in corpus.held_out if each.chart_id not in charts and each.patient_id not in patients]
    members = sorted(members, key=lambda member: member.place)[:MOST_CHARTS]
    cases, texts = load_cases(members), {case.text for case in training}
    members = [each for each in members if each.chart_id in cases and cases[each.chart_id].text not in texts]
    if count_patients(members) < LEAST_HELD_OUT_PATIENTS or not training:
        raise InputError(
            f"A comparison needs coded charts of {LEAST_HELD_OUT_PATIENTS} held-out patients whom neither model has "
            f"seen, and other charts for the baselines. There are {count_patients(members)} such patients."
        )
    return [cases[member.chart_id] for member in members]


def write_report(job: RunningJob, *, report_id: int) -> None:
    from coding_app.engine.evaluation import ACTIVE, CANDIDATE, compare

    report = Report.objects.select_related("version", "against").get(pk=report_id)
    if report.figures:
        return
    versions = {CANDIDATE: report.version} | ({ACTIVE: report.against} if report.against else {})
    corpus = load_corpus(is_demo=report.is_demo)
    training = list(load_cases(corpus.training, lambda _: job.progress(0)).values())
    held_out = unseen_cases(corpus, training, list(versions.values()))
    models = {name: (scorer_for(version), version.thresholds) for name, version in versions.items()}
    figures = compare(models, training, held_out, load_code_system(settings.CODE_SYSTEM), job.progress)
    Report.objects.filter(pk=report_id).update(figures=figures, verdict=figures["verdict"])


def activation_warning(version: ModelVersion) -> str:
    """Why an admin should think twice before replacing the active model with this one, or nothing."""
    active = active_version()
    if active != version and version.holds_erased_data:
        return f"{version} learned from a patient who has since been deleted, and still holds words from their notes."
    if active is None or active == version:
        return ""
    either_way = Q(version=version, against=active) | Q(version=active, against=version)
    reports = Report.objects.filter(either_way, is_demo=only_demo_is_coded()).exclude(verdict="")
    report = reports.defer("figures").first()
    if report and report.verdict == ("worse" if report.version_id == version.pk else "better"):
        return f"{version} did worse than the active model on held-out charts."
    if version.is_demo and not only_demo_is_coded():
        return f"{version} learned from synthetic charts and is not fit for real ones."
    return "" if report else f"{version} has not been compared with the active model."
