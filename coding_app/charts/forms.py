from typing import Any

from django import forms
from django.conf import settings

from coding_app.encounter import OLDEST_AGE
from coding_app.formats import limits
from coding_app.terminology import load_code_system
from coding_app.terminology.parsing import ParsedCodes, parse_codes


class NewChartForm(forms.Form):
    text = forms.CharField(label="Discharge summary", widget=forms.Textarea({"rows": 11}), strip=False, required=False)
    file = forms.FileField(
        label="Or upload it",
        help_text="Text, PDF, Word, RTF, C-CDA, FHIR or HL7 v2.",
        required=False,
        allow_empty_file=True,  # The reader says more about an empty file than the form would.
    )
    codes = forms.CharField(
        label="Codes already assigned",
        help_text="Optional. Principal diagnosis first, with or without dots. They are checked against the summary.",
        widget=forms.Textarea({"rows": 2}),
        max_length=100_000,
        required=False,
    )
    external_id = forms.CharField(label="Chart id", max_length=limits.ID_CHARACTERS, required=False)
    patient_id = forms.CharField(max_length=limits.ID_CHARACTERS, required=False)
    age = forms.IntegerField(min_value=0, max_value=OLDEST_AGE, required=False)
    sex = forms.ChoiceField(choices=[("", "Unknown"), ("F", "Female"), ("M", "Male")], required=False)
    discharge_date = forms.DateField(widget=forms.DateInput({"type": "date"}), required=False)

    def clean_codes(self) -> ParsedCodes:
        parsed = parse_codes(self.cleaned_data["codes"], load_code_system(settings.CODE_SYSTEM))
        if parsed.left_out:
            raise forms.ValidationError([*parsed.left_out, "Correct the list, then send the chart again."])
        return parsed

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        pasted, file = values.get("text", "").strip(), values.get("file")
        if pasted and file:
            self.add_error("text", "Paste a summary or upload one, but not both.")
        elif not (pasted or file or self.errors.keys() & {"text", "file"}):
            self.add_error("text", "The summary is empty. Paste its text, or choose a file.")
        return values
