from typing import Any

from django import forms
from django.contrib.auth.forms import PasswordChangeForm
from django.db.models import Q, QuerySet

from coding_app.accounts.access_log import about_chart, about_patient
from coding_app.accounts.models import AccessRecord, Action, Role, User

ROLE_HELP = "Coders review charts. Auditors also audit and export. Admins also manage models, users and the server."
ACTIVE_HELP = "Deactivating ends their sessions and tokens for good, and puts their open charts back in the queue."


class CodeForm(forms.Form):
    code = forms.CharField(
        label="Six-digit code from your authenticator app",
        max_length=10,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}),
    )


class NewPasswordForm(PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["old_password"].label = "Current password"
        self.fields["new_password1"].help_text = "At least 12 characters. A few unrelated words make a good one."
        self.fields["new_password2"].help_text = ""

    def clean_new_password1(self) -> str:
        password = self.cleaned_data["new_password1"]
        if password == self.cleaned_data.get("old_password"):
            raise forms.ValidationError("Choose a password that differs from the current one.")
        return password


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


class NewUserForm(forms.Form):
    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=Role.choices)
    no_password = forms.BooleanField(required=False, label="No password: for API tokens or single sign-on only")


class UserForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, help_text=ROLE_HELP)
    is_active = forms.BooleanField(required=False, label="Active", help_text=ACTIVE_HELP)
    standing = forms.CharField(widget=forms.HiddenInput, required=False)


class AccessLogFilter(forms.Form):
    user = forms.CharField(required=False)
    action = forms.ChoiceField(required=False, choices=[("", "Any"), *Action.choices])
    patient = forms.CharField(required=False, label="Patient id", widget=forms.TextInput({"autocomplete": "off"}))
    target = forms.CharField(required=False, label="Chart id, or a name such as model 3")
    since = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}), label="From")
    until = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}), label="To")

    def records(self) -> QuerySet[AccessRecord]:
        if not self.is_valid():
            return AccessRecord.objects.none()
        asked = self.cleaned_data
        lookups = {"action": asked["action"], "at__date__gte": asked["since"], "at__date__lte": asked["until"]}
        wanted = Q(**{lookup: value for lookup, value in lookups.items() if value})
        if name := asked["user"]:
            user = User.objects.named(name)
            wanted &= Q(username=user.username if user else name)
        if target := asked["target"]:
            wanted &= Q(target=target) | about_chart(target) | about_chart(target.removeprefix("chart "))
        if asked["patient"]:
            wanted &= about_patient(asked["patient"])
        return AccessRecord.objects.filter(wanted)
