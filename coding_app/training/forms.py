from dataclasses import asdict

from django import forms
from django.http import QueryDict

from coding_app.common.errors import InputError
from coding_app.engine.results import Thresholds
from coding_app.engine.settings import METHODS, TrainingSettings

METHOD_LABELS = {
    "full": "HSLDA with evidence from the note (recommended)",
    "hslda": "HSLDA alone",
    "slda": "Supervised LDA, without the tree",
    "lda-regression": "LDA, then regression",
}


class RetrainingForm(forms.Form):
    """An empty field takes its default."""

    method = forms.ChoiceField(choices=[(name, METHOD_LABELS[name]) for name in METHODS], required=False)
    absent_labels = forms.ChoiceField(
        label="A code that a chart lacks",
        choices=[("negative", "Does not apply (right for finished charts)"), ("unobserved", "Is unknown (the paper)")],
        required=False,
    )
    topics = forms.IntegerField(required=False, help_text="More are finer and slower.")
    sweeps = forms.IntegerField(required=False, help_text="Passes over the notes.")
    mu = forms.FloatField(label="µ", required=False, help_text="Prior mean of the weights.")
    sigma = forms.FloatField(label="σ", required=False, help_text="Their prior variance.")
    seed = forms.IntegerField(required=False, help_text="Fixes the random draws.")

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data, initial=asdict(TrainingSettings()))

    def clean(self) -> None:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        try:
            self.training_settings = TrainingSettings(**given)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class ScheduleForm(forms.Form):
    after_charts = forms.IntegerField(
        label="Retrain after this many newly finished charts", min_value=1, max_value=1_000_000, required=False
    )


class ThresholdsForm(forms.Form):
    """In percent."""

    missing = forms.FloatField(min_value=0.5, max_value=99.5)
    unsupported = forms.FloatField(min_value=0.5, max_value=99.5)

    def thresholds(self) -> Thresholds:
        return Thresholds(**{name: percent / 100 for name, percent in self.cleaned_data.items()})
