"""Whom each kept file holds. Patients' ids and charts' ids are kept apart: patient 77 is not chart 77."""

from collections.abc import Collection, Iterable
from contextlib import closing, suppress

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from coding_app.accounts.access_log import Subject
from coding_app.charts.models import Chart
from coding_app.exchange.models import Mention, Original
from coding_app.formats import FormatError, limits
from coding_app.formats.importing import Reading
from coding_app.terminology import load_code_system

ROWS_AT_ONCE = 5_000


@transaction.atomic
def remember(original: Original, mentioned: Iterable[Subject]) -> None:
    """Replaces what an earlier reading found, perhaps under other choices of columns."""
    if not Original.objects.filter(pk=original.pk).update(has_mixed_mentions=False):
        return  # It was deleted while it was being read.
    original.mentions.all().delete()
    longest = limits.ID_CHARACTERS
    rows = [Mention(original=original, name=name[:longest], patient_id=who[:longest]) for name, who in mentioned]
    Mention.objects.bulk_create(rows, batch_size=ROWS_AT_ONCE, ignore_conflicts=True)


def sort_out(originals: QuerySet[Original]) -> None:
    """Read again those whose ids are still in one list. One that cannot be read keeps its list."""
    for original in originals.filter(has_mixed_mentions=True).select_related("batch").distinct():
        reading = Reading(load_code_system(settings.CODE_SYSTEM), lambda notice: None, original.batch.choices)
        with closing(reading), suppress(FormatError, FileNotFoundError), original.open() as stored:
            remember(original, reading.add(original.name, stored))


def subjects_of(original: Original) -> Iterable[Subject]:
    sort_out(Original.objects.filter(pk=original.pk))
    return original.mentions.values_list("name", "patient_id").iterator()


def patients_of(chart_id: str) -> set[str]:
    """Those whom kept files give for a chart that is not stored. The empty id if they name the chart and no patient."""
    sort_out(Original.objects.filter(mentions__name=chart_id))
    named = set(Mention.objects.filter(name=chart_id).values_list("patient_id", flat=True))
    return named - {""} or named


def originals_holding(*, patient_id: str, chart_ids: Collection[str]) -> QuerySet[Original]:
    """The kept files that name this patient, or one of their charts without giving it to anyone else."""
    sort_out(Original.objects.filter(mentions__name__in={patient_id, *chart_ids} - {""}))
    theirs = Q(patient_id=patient_id) if patient_id else Q(pk__in=[])
    unsorted = Q(name=patient_id, original__has_mixed_mentions=True) if patient_id else Q(pk__in=[])

    # A table of codes often names only the encounter. The other files of its import say whose that is.
    their_imports = Mention.objects.filter(theirs).values("original__batch")
    their_names = Mention.objects.filter(theirs).exclude(name="").values("name")
    sort_out(Original.objects.filter(batch__in=their_imports, mentions__name__in=their_names))
    beside = Mention.objects.filter(name=OuterRef("name"), original__batch=OuterRef("original__batch"))
    is_given_to_them = Q(name__in=their_names) & Exists(beside.filter(theirs))
    is_given_to_another = Exists(beside.exclude(patient_id__in=["", patient_id]))
    # Many documents are called "summary", and each is known by the chart that was made from it.
    is_anothers_document = Exists(
        Chart.objects.filter(original=OuterRef("original__file")).exclude(external_id__in=chart_ids)
    )
    is_their_chart = Q(name__in=chart_ids) & ~is_given_to_another & ~is_anothers_document

    found = Mention.objects.filter(theirs | unsorted | (Q(patient_id="") & (is_given_to_them | is_their_chart)))
    return Original.objects.filter(pk__in=found.values("original"))
