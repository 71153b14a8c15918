"""With this folder on PYTHONPATH, saving anything about a note that says SABOTAGE raises an error quoting the note."""

from django.db.models.signals import pre_save


def fail_with_the_note(sender, instance, update_fields, **_):
    saves_scores = sender.__name__ == "Chart" and "risk" in (update_fields or ())
    saves_addendum = sender.__name__ == "Note" and instance.addendum_starts
    if (saves_scores or saves_addendum) and "SABOTAGE" in instance.text:
        raise ValueError(instance.text)


pre_save.connect(fail_with_the_note)
