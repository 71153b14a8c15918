from typing import Any

from django import forms

from coding_app.charts.models import Purpose
from coding_app.exchange.models import Import
from coding_app.formats.exporting import EXPORT_FORMATS
from coding_app.formats.tables import Role
from coding_app.formats.values import DateOrder
from coding_app.review.filters import QueueFilterForm

PURPOSES = [
    (Purpose.CODE, "To be coded: each chart gets suggestions and joins the queue"),
    (Purpose.CHECK, "To be checked: its codes are tested for missing and doubtful ones"),
    (Purpose.HISTORY, "Coded history: the model may learn from it, and it stays out of the queue"),
]
_ROLES = [
    (Role.IGNORED, "Not read"),
    (Role.ID, "Chart id"),
    (Role.ENCOUNTER, "Encounter"),
    (Role.TEXT, "Note text"),
    (Role.CODES, "Diagnosis codes"),
    (Role.ORDER, "Sequence number"),
    (Role.CODE_SYSTEM, "ICD version"),
    (Role.PATIENT, "Patient id"),
    (Role.AGE, "Age"),
    (Role.SEX, "Sex"),
    (Role.BIRTH_DATE, "Birth date"),
    (Role.DISCHARGE_DATE, "Discharge date"),
    (Role.TEXT_CONTINUED, "Note text, continued"),
]
_DATE_ORDERS = [
    ("", "Not chosen"),
    (DateOrder.MONTH_FIRST, "Month first: 12/25/2014"),
    (DateOrder.DAY_FIRST, "Day first: 25/12/2014"),
]


class UploadForm(forms.Form):
    purpose = forms.ChoiceField(
        label="What are these charts for?", choices=PURPOSES, initial=Purpose.CODE, widget=forms.RadioSelect
    )


class PreviewForm(UploadForm):
    """The purpose, the order of dates, and one choice of role for each column that the preview found."""

    date_order = forms.ChoiceField(label="Order of day and month", choices=_DATE_ORDERS, required=False)

    def __init__(self, batch: Import, data: Any = None) -> None:
        super().__init__(data, initial={"purpose": batch.purpose, "date_order": batch.date_order})
        self.layouts = []
        for number, layout in enumerate(batch.findings.get("layouts", [])):
            columns = []
            for position, column in enumerate(layout["columns"]):
                name = f"column-{number}-{position}"
                self.fields[name] = forms.ChoiceField(choices=_ROLES, initial=column["role"], required=False)
                columns.append(column | {"field": self[name]})
            self.layouts.append(layout | {"columns": columns})

    def corrected_columns(self) -> dict[str, dict[str, str]]:
        corrected: dict[str, dict[str, str]] = {}
        for layout in self.layouts:
            chosen = {column["name"]: self.cleaned_data[column["field"].name] for column in layout["columns"]}
            found = {column["name"]: column["role"] for column in layout["columns"]}
            if changes := {name: role for name, role in chosen.items() if role and role != found[name]}:
                corrected |= dict.fromkeys(layout["tables"], changes)
        return corrected


class SelectionForm(QueueFilterForm):
    demo = forms.ChoiceField(
        label="Data",
        choices=[("", "Real, if there is any"), ("real", "Real"), ("demo", "Synthetic")],
        required=False,
    )


class FormatForm(forms.Form):
    format = forms.ChoiceField(
        choices=[(name, export_format.label) for name, export_format in EXPORT_FORMATS.items()],
        initial="xlsx",
        widget=forms.RadioSelect,
    )
    with_text = forms.BooleanField(label="Include the text of the notes", required=False)
