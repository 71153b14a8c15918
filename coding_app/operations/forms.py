from django import forms


class ErasureForm(forms.Form):
    patient_id = forms.CharField(required=False, max_length=200, widget=forms.TextInput({"autocomplete": "off"}))
    chart_id = forms.CharField(required=False, max_length=200, label="Or the id of one of their charts")
