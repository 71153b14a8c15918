"""With this folder on PYTHONPATH, saving anything about a note that says SABOTAGE raises an error quoting the note."""

from django.db.models.signals import pre_save


def fail_with_the_note(sender, instance, **_):
    saves_work = sender.__name__ == "Scoring" or (sender.__name__ == "Note" and instance.addendum_starts)
    if saves_work and "SABOTAGE" in instance.chart.text:
        raise ValueError(instance.chart.text)


pre_save.connect(fail_with_the_note)
