import pyotp
import segno
from django.contrib import messages
from django.contrib.auth import authenticate, update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from coding_app.accounts import services, tokens, totp
from coding_app.accounts.forms import CodeForm, NewPasswordForm, TokenForm
from coding_app.accounts.models import ApiToken
from coding_app.accounts.once import one_time_secret
from coding_app.accounts.roles import current_user
from coding_app.common.errors import InputError


def profile(request: HttpRequest) -> HttpResponse:
    user, secret = current_user(request), None
    form = TokenForm(request.POST or None)
    if form.is_valid():
        # Shown in this response alone: a redirect would have to keep it in the session, and so in the database.
        random_part = one_time_secret(request, tokens.RANDOM_CHARACTERS)
        secret = tokens.create_token(actor=user, owner=user, name=form.cleaned_data["name"], random_part=random_part)
        form = TokenForm()
    return render(request, "accounts/profile.html", {"form": form, "secret": secret, "tokens": user.tokens.all()})


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user, token = current_user(request), get_object_or_404(ApiToken, pk=pk)
    tokens.revoke_token(actor=user, token=token)
    messages.success(request, f"The token “{token.name}” is revoked.")
    return redirect("accounts:profile") if token.user == user else redirect("accounts:user", token.user_id)


def change_password(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form = NewPasswordForm(user, request.POST or None)
    if form.is_valid():
        services.change_password(user=user, password=form.cleaned_data["new_password1"])
        update_session_auth_hash(request, user)
        messages.success(request, "Your password is changed, and your other sessions have ended.")
        return redirect("/")
    return render(request, "accounts/password.html", {"form": form})


def enable_totp(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    if user.totp_secret:
        return redirect("accounts:profile")
    secret = request.session.setdefault("new_totp_secret", pyotp.random_base32())
    form = CodeForm(request.POST or None)
    if form.is_valid():
        try:
            totp.enable(user=user, secret=secret, code=form.cleaned_data["code"])
        except InputError as error:
            form.add_error("code", str(error))
        else:
            del request.session["new_totp_secret"]
            messages.success(request, "Two-step sign-in is on.")
            return redirect("accounts:profile")
    address = pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name="HSLDA Coder")
    image = segno.make(address).svg_data_uri(scale=5, light="white")
    return render(request, "accounts/totp.html", {"form": form, "secret": secret, "image": image})


@require_POST
def disable_totp(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    if authenticate(request, username=user.username, password=request.POST.get("password", "")):
        totp.disable(actor=user, user=user)
        messages.success(request, "Two-step sign-in is off.")
    else:
        messages.error(request, "That password is wrong, so two-step sign-in is still on.")
    return redirect("accounts:profile")
